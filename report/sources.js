// The two folded parts: where the figures come from, and the health of the table.

const minute = (time) => `${time.slice(0, 16).replace("T", " ")} UTC`;

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

// A row for each baseline, with the wikis that have it.
function baselineRows(baselines) {
  return [...new Set(Object.values(baselines))].sort().map((baseline) => {
    const wikis = Object.keys(baselines).filter((wiki) => baselines[wiki] === baseline);
    return [`Baseline of ${wikis.length > 3 ? counted(wikis.length, "wiki") : listed(wikis)}`, baseline];
  });
}

function showProvenance() {
  const { table: name, snapshot, committed, baselines, release } = data.provenance;
  const code = (text) => element("code", {}, text);
  byId("provenance").append(
    table(null, [
      ["Table", name],
      ["Snapshot", snapshot ? `${snapshot}, of ${minute(committed)}` : "none"],
      ...baselineRows(baselines),
      ["Made", `${minute(data.made)}, by mwhist ${release}`],
    ]),
    element("p", { class: "quiet definition" },
      `A baseline is the last full copy of a wiki's history. Later figures rest on the wiki's events,
      and the next baseline may correct them.`),
    element("h3", {}, "Metrics"),
    element("p", { class: "quiet" }, code("mwhist metric NAME --show-sql"), " prints each exact definition."),
    table(null, [
      ...MEASURES.map(({ title, metrics }) => [title, code(metrics.join(", "))]),
      ...RANKINGS.map(({ title, id }) => [title, code(id)]),
    ]));
}

// A square for each day, and a column for each week.
function calendar() {
  const labels = {
    reconciled: "Reconciled: in the baseline",
    complete: "Complete: all events are in",
    fresh: "Fresh: events are still coming",
    gap: "Gap: events are missing",
  };
  const days = Object.entries(data.calendar);
  const firstWeekday = (new Date(days[0][0]).getUTCDay() + 6) % 7;
  const marks = days.flatMap(([day, state], at) => {
    const [x, y] = [14 * Math.floor((firstWeekday + at) / 7), 16 + 14 * ((firstWeekday + at) % 7)];
    return [
      shape("rect", { class: state, x, y, width: 12, height: 12, rx: 2 }, shape("title", {}, `${day}: ${state}`)),
      day.endsWith("-01") && shape("text", { x, y: 11 }, monthOf(day).slice(0, 3)),
    ];
  });
  const key = Object.entries(labels).map(([state, label]) =>
    legendItem(state, `${label} (${total(days, ([, found]) => found === state)})`));
  return [
    element("h3", {}, `The days of the year to ${dayName(data.to)}`),
    shape("svg", { class: "calendar", viewBox: "0 0 756 114", "aria-hidden": true }, ...marks),
    element("ul", { class: "legend" }, ...key),
  ];
}

function drift(found) {
  const note = (text) => element("p", { class: "quiet" }, text);
  if (!found) return [note("No reconcile has replaced events rows yet.")];
  if (!found.entities) {
    return [note(`The drift of ${found.snapshot} was measured together with that of other wikis, so it is
      left out here.`)];
  }
  const entities = Object.entries(found.entities);
  const verdicts = ["identical", "different", "only_in_events", "only_in_snapshot"];
  const columns = entities
    .flatMap(([name, entity]) => Object.entries(entity.columns).map(([column, rows]) => [`${name}: ${column}`, rows]))
    .sort((one, other) => other[1] - one[1]);
  const wikis = found.wikis.length > 3 ? counted(found.wikis.length, "wiki") : listed(found.wikis);
  return [
    note(`How the events rows of ${wikis} compared with the snapshot of ${found.snapshot}.`),
    table(["Rows", ...verdicts.map((verdict) => capitalised(verdict.replaceAll("_", " ")))],
      entities.map(([name, entity]) => [capitalised(name), ...verdicts.map((verdict) => count(entity[verdict]))])),
    ...(columns.length ? [table(["Column that differs", "Rows"],
      columns.slice(0, 5).map(([name, rows]) => [name, count(rows)]))] : []),
  ];
}

function showHealth() {
  const { health } = data;
  const run = health.last_run;
  byId("health").append(
    table(null, [
      ["Rows", `${count(health.rows)}, of which ${count(health.events_rows)} from events`],
      ["Files that may hold them",
        `${counted(health.data_files, "data file")}, ${counted(health.delete_files, "delete file")}, ${size(health.bytes)}`],
      ...(run ? [["Patch log", size(health.log_bytes)], ["Last run", `${run.job}, ${minute(run.finished)}`]] : []),
      ...(health.holes.length ? health.holes : ["nothing"]).map((hole) => ["Missing", hole]),
    ]),
    ...calendar(),
    element("h3", {}, "Drift"),
    ...drift(health.drift));
}
