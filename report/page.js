// Titles and names go into the page as text nodes only. Plotly reads markup in labels, so it gets
// none of them.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const [BLUE, TEAL, AMBER, RED, GREY] = ["#2f5fb3", "#3aa69a", "#eba83a", "#d1495b", "#a3abb9"];
const DAY = 86400000;
const count = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const minute = (time) => `${time.slice(0, 16).replace("T", " ")} UTC`;
const sum = (rows, column) => rows.reduce((total, row) => total + row[column], 0);

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(1)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function fill(id, ...children) {
  document.getElementById(id).append(...children);
}

function table(id, rows) {
  fill(id, ...rows.map((cells) => element("tr", ...cells.map((cell) => element("td", cell)))));
}

function chart(id, traces, layout) {
  const common = {
    height: 250,
    margin: { l: 44, r: 8, t: 8, b: 40 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#5b6475" },
    legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" },
    hovermode: "x unified",
    barmode: "stack",
  };
  Plotly.newPlot(id, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true });
}

function overTime(id, rows, traces, yaxis = {}) {
  const half = (data.by === "day" ? 0.5 : 15.5) * DAY;
  const open = new Set(rows.filter((row) => !row.is_final).map((row) => Date.parse(row.period)));
  const tint = { type: "rect", layer: "below", yref: "paper", y0: 0, y1: 1, line: { width: 0 } };
  const shapes = [...open].map((period) => {
    const [x0, x1] = [period - half, period + half].map((time) => new Date(time).toJSON());
    return { ...tint, x0, x1, fillcolor: "#fdf3dc" };
  });
  chart(id, traces, { shapes, xaxis: { type: "date" }, yaxis: { rangemode: "tozero", ...yaxis } });
}

function bars(name, color, rows, value) {
  return { type: "bar", name, marker: { color }, x: rows.map((r) => r.period), y: rows.map(value) };
}

function showFigures() {
  const { edits, "revert-rate": reverts } = data.metrics;
  const total = sum(edits, "edits");
  const figures = [
    [count(total), edits.length ? `edits since ${edits[0].period}` : "edits"],
    [percent(sum(edits, "by_bots") / (total || 1)), "by bots"],
    [percent(sum(reverts, "reverted") / (sum(reverts, "non_bot_edits") || 1)), "reverted in 48 h"],
    [Object.keys(data.calendar).at(-1), "last day shown"],
  ];
  for (const [value, label] of figures) {
    fill("figures", element("div", element("strong", value), element("span", label)));
  }
}

function showCalendar() {
  const states = {
    reconciled: [BLUE, "Reconciled: from a monthly snapshot"],
    complete: [TEAL, "Complete: all events are in"],
    fresh: [AMBER, "Fresh: events are still coming"],
    gap: [RED, "Gap: events are missing"],
  };
  const weekday = (day) => (new Date(day).getUTCDay() + 6) % 7;
  const traces = Object.entries(states).map(([state, [color, label]]) => {
    const swatch = element("i");
    swatch.style.background = color;
    fill("legend", swatch, label);
    const days = Object.keys(data.calendar).filter((day) => data.calendar[day] === state);
    return {
      mode: "markers",
      marker: { symbol: "square", color, size: Math.min(14, window.innerWidth / 80) },
      x: days.map((day) => new Date(Date.parse(day) - weekday(day) * DAY).toJSON()),
      y: days.map(weekday),
      text: days.map((day) => `${day}: ${state}`),
      hoverinfo: "text",
    };
  });
  const plain = { showgrid: false, zeroline: false, fixedrange: true };
  const weekdays = { tickvals: [0, 2, 4, 6], ticktext: ["Mon", "Wed", "Fri", "Sun"] };
  const [first, last] = [0, -1].map((end) => Date.parse(Object.keys(data.calendar).at(end)));
  chart("calendar", traces, {
    height: 175,
    showlegend: false,
    hovermode: "closest",
    xaxis: { ...plain, type: "date", range: [first - 12 * DAY, last + 5 * DAY] },
    yaxis: { ...plain, ...weekdays, range: [6.6, -0.6] },
  });
}

function showActivity() {
  const { edits, "editors-by-activity": editors, "revert-rate": reverts } = data.metrics;
  overTime("edits", edits, [
    bars("Users", BLUE, edits, (row) => row.by_users),
    bars("Anonymous", TEAL, edits, (row) => row.by_anonymous),
    bars("Bots", GREY, edits, (row) => row.by_bots),
    bars("Hidden", RED, edits, (r) => r.edits - r.by_users - r.by_anonymous - r.by_bots),
  ]);
  const ofType = (type) => editors.filter((row) => row.editor_type === type);
  overTime("editors", editors, [
    bars("Users, 5 or more edits", BLUE, ofType("user"), (row) => row.editors - row.with_1_to_4),
    bars("Users, 1 to 4", "#9db9e8", ofType("user"), (row) => row.with_1_to_4),
    bars("Anonymous", TEAL, ofType("anonymous"), (row) => row.editors),
  ]);
  const rate = bars("Reverted", RED, reverts, (row) => row.revert_rate);
  overTime("reverts", reverts, [{ ...rate, type: "scatter", mode: "lines" }], { tickformat: ".0%" });
}

function showRankings() {
  const ranked = (name) => data.metrics[name].filter((row) => row.rank);
  const [pages, editors] = [ranked("top-pages"), ranked("top-editors")];
  const place = (page) => [
    ...(data.wikis.length === 1 ? [] : [page.wiki_id]),
    ...(page.page_namespace ? [`namespace ${page.page_namespace}`] : []),
  ].join(", ");
  const title = (page) => (page.page_title ?? "").replaceAll("_", " ");
  table("top-pages", pages.map((page) => [
    title(page) + (place(page) && ` (${place(page)})`), count(page.edit_count),
  ]));
  table("top-editors", editors.map((row) => [row.editor, count(row.edit_count)]));
  const month = ` in ${Object.keys(data.calendar).at(-1).slice(0, 7)}`;
  fill("pages-heading", month);
  fill("editors-heading", month);
}

function showDrift() {
  if (!data.drift) return fill("drift-note", "No reconcile has replaced events rows yet.");
  fill("drift-note", `How the events rows compared with the snapshot of ${data.drift.snapshot}.`);
  const entities = Object.entries(data.drift.entities);
  const verdicts = { identical: TEAL, different: AMBER, only_in_snapshot: GREY, only_in_events: RED };
  const traces = Object.entries(verdicts).map(([verdict, color]) => ({
    type: "bar",
    orientation: "h",
    name: verdict.replaceAll("_", " "),
    marker: { color },
    y: entities.map(([name]) => `${name}s `),
    x: entities.map(([, found]) => found[verdict]),
  }));
  chart("drift", traces, {
    height: 150,
    barnorm: "percent",
    hovermode: "y unified",
    xaxis: { ticksuffix: "%" },
    yaxis: { automargin: true },
  });
  const columns = entities.flatMap(([name, found]) =>
    Object.entries(found.columns).map(([column, rows]) => [`${name}: ${column}`, rows]));
  columns.sort((one, other) => other[1] - one[1]);
  table("drift-columns", columns.slice(0, 5).map(([name, rows]) => [name, count(rows)]));
}

function showHealth() {
  const { health } = data;
  const run = health.last_run;
  table("health", [
    ["Rows", count(health.rows)],
    ["Wikis", count(health.wikis)],
    ["Size", size(health.bytes)],
    ["Data files", count(health.data_files)],
    ["Mean file size", size(health.bytes / (health.data_files || 1))],
    ["Delete files", count(health.delete_files)],
    ["Patch log", size(health.log_bytes)],
    ["Last run", run ? `${run.job}, ${minute(run.finished)}` : "none"],
    ...(health.holes.length ? health.holes : ["nothing"]).map((hole) => ["Missing", hole]),
  ]);
}

document.title = `Editing history of ${data.wikis.join(", ") || "all wikis"}`;
fill("heading", document.title);
fill("subheading", `${data.table}, as of ${minute(data.made)}`);
showFigures();
showCalendar();
showActivity();
showRankings();
showDrift();
showHealth();
document.body.dataset.drawn = "yes";
