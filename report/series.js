// A measure's figure for each period, and how far it can be trusted.

// What a metric's caveat makes of a figure, and why. One that is not listed makes it doubtful.
const CAVEATS = {
  "not reconciled": ["whole", "may still be corrected"],
  "derived state": ["whole", "approximate until the next dump is loaded"],
  "unknown redirects": ["whole", "may count some redirects"],
  incomplete: ["unfinished", `the data ends before the ${data.by} does`],
  "open window": ["unfinished", "too early to tell"],
  "cut by the dates": ["unfinished", `only part of the ${data.by}`],
  gap: ["doubtful", "some data is missing"],
  "doubtful snapshot": ["doubtful", "the dump seems to lack rows"],
  "unknown namespaces": ["doubtful", "it is not known which pages are content"],
};

const caveatsIn = (rows) => [...new Set(rows.flatMap((row) => row.caveats.split(", ")))].filter(Boolean);
const meaningOf = (caveat) => CAVEATS[caveat] ?? ["doubtful", caveat];
const reasonsFor = (caveats) => caveats.map((caveat) => meaningOf(caveat)[1]).join("; ");

function stateOf(caveats) {
  const states = caveats.map((caveat) => meaningOf(caveat)[0]);
  return ["doubtful", "unfinished"].find((state) => states.includes(state)) ?? "whole";
}

// `rows` has the period's row of each of the measure's metrics. One with no values had nothing to
// count, which is zero only if no data is missing. A rate of nothing has no value either way.
function pointOf(measure, rows) {
  const caveats = caveatsIn(rows);
  const row = Object.assign({}, ...rows, { is_final: !caveats.length, caveats: caveats.join(", ") });
  const point = { period: row.period, row, caveats, state: stateOf(caveats), value: null };
  const isEmpty = row[measure.columns[0]] === null;
  if (isEmpty && (point.state === "doubtful" || caveats.includes("incomplete"))) {
    return { ...point, state: "unknown" };
  }
  for (const column of measure.columns.slice(0, measure.rate?.length)) row[column] ??= 0;
  if (!measure.rate) return { ...point, value: row[measure.columns[0]] };
  const [part, whole] = measure.rate.map((column) => row[column]);
  return { ...point, value: whole ? part / whole : null };
}

// The metrics must have a row for each period, and the same periods.
function pointsOf(measure, metrics) {
  const tables = measure.metrics.map((name) => metrics[name] ?? []);
  return tables[0].map((_, at) => pointOf(measure, tables.map((rows) => rows[at])));
}

// The average of the last few periods, if all are whole. Rates are pooled, so that a quiet period
// weighs little.
function trendAt(measure, points, at) {
  const last = points.slice(Math.max(0, at + 1 - UNIT.smoothing), at + 1);
  if (last.length !== UNIT.smoothing || last.some((point) => point.state !== "whole")) return null;
  if (!measure.rate) return total(last, (point) => point.value) / last.length;
  const [part, whole] = measure.rate.map((column) => total(last, (point) => point.row[column]));
  return whole ? part / whole : null;
}

// `latest` is the last whole point, and `yearEarlier` its like of a year before, if that is whole.
function seriesOf(measure) {
  const points = pointsOf(measure, data.metrics);
  points.forEach((point, at) => { point.trend = trendAt(measure, points, at); });
  const isWhole = (point) => point.state === "whole";
  const latest = points.findLast(isWhole);
  const then = latest && shifted(latest.period, UNIT.yearBack);
  const yearEarlier = [...points, ...pointsOf(measure, data.year_earlier)]
    .find((point) => point.period === then && isWhole(point) && point.value !== null);
  return { measure, points, latest, yearEarlier };
}

function figureOf(measure, point) {
  if (point.state === "unknown") return "Unknown";
  if (point.value === null) return "None to count";
  return (measure.rate ? percent : count)(point.value);
}
