// A measure's card: its latest whole figure, the change over a year, a chart and the definition.

// A percentage of fewer than this would make much of little.
const LEAST_FOR_PERCENTAGE = 20;

function changeOf(measure, now, then) {
  const size = Math.abs(now - then);
  let amount = count(size);
  if (measure.rate) {
    // Of the rates as they are shown, so that the reader's own subtraction agrees.
    amount = `${Math.abs(parseFloat(percent(now)) - parseFloat(percent(then))).toFixed(1)} points`;
  } else if (then >= LEAST_FOR_PERCENTAGE) {
    amount = percent(size / then);
  }
  if (parseFloat(amount) === 0) return element("b", {}, size ? "Little change" : "No change");
  const direction = now > then ? "up" : "down";
  return element("b", { class: measure.isNeutral ? `${direction} neutral` : direction },
    `${capitalised(direction)} ${amount}`);
}

function comparison({ measure, latest, yearEarlier }) {
  if (!latest) return [`No ${data.by} has a whole figure yet`];
  if (!yearEarlier || latest.value === null) return ["No figure to compare with a year earlier"];
  return [
    changeOf(measure, latest.value, yearEarlier.value),
    ` from ${figureOf(measure, yearEarlier)} a year earlier`,
  ];
}

function headline({ measure, latest }) {
  const isKnown = latest && latest.value !== null;
  const when = latest && during(latest.period);
  let lines = [when, latest && figureOf(measure, latest)];
  if (isKnown) lines = measure.caption?.(latest.row, when) ?? [when, measure.detail?.(latest.row)];
  return element("p", { class: "headline" },
    element("strong", {}, isKnown ? figureOf(measure, latest) : "–"),
    element("span", { class: "quiet" }, ...lines.map((line) => element("span", {}, line))));
}

// The parts that some period has, each with its level in the stack. None if there is only one.
function partsShown({ measure, points }) {
  const parts = Object.entries(measure.parts ?? {}).map(([name, of], level) => ({ name, of, level }));
  return parts.length < 2 ? [] : parts.filter(({ of }) => points.some((point) => of(point.row) > 0));
}

function detailsOf(series, { value, row }) {
  if (value === null) return [];
  const parts = partsShown(series).map(({ name, of }) => `${name}: ${count(of(row))}`);
  return parts.length ? parts : [series.measure.detail?.(row)];
}

function tipOf(series, point) {
  return [
    element("div", {}, capitalised(UNIT.name(point.period))),
    element("b", {}, figureOf(series.measure, point)),
    ...detailsOf(series, point).map((line) => element("div", {}, line)),
    element("em", {}, reasonsFor(point.caveats)),
  ];
}

// Returns the card and its chart, which is still to be shown.
function cardOf(series) {
  const { measure, points } = series;
  const chart = new Chart(measure, (point) => tipOf(series, point));
  const columns = ["period", ...measure.columns, "is_final", "caveats"];
  const legend = partsShown(series).map(({ name, level }) => legendItem(`part-${level}`, name));
  // The page's summary tells of fresh figures, once for all cards.
  const provisos = series.latest?.caveats.filter((caveat) => caveat !== "not reconciled") ?? [];
  const card = element("section", { id: measure.id, class: "card measure" },
    element("div", { class: "bar" },
      element("h2", {}, measure.title),
      csvLink(measure.id, measure.title, columns, points.map((point) => point.row))),
    headline(series),
    element("p", { class: "change" }, ...comparison(series)),
    provisos.length > 0 && element("p", { class: "warning" }, `${capitalised(reasonsFor(provisos))}.`),
    chart.node,
    legend.length > 0 && element("ul", { class: "legend" }, ...legend),
    element("p", { class: "quiet definition" }, measure.definition));
  return { card, chart };
}
