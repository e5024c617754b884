// Puts the page together.

function showHeading() {
  const { wikis, sites } = data;
  const url = wikis.length === 1 && pageUrl(wikis[0], "");
  const names = wikis.map((wiki) => (wikis.length === 1 && sites[wiki].name) || wiki);
  const name = names.length > 3 ? counted(names.length, "wiki") : listed(names) || "No wikis";
  document.title = `${name}: community report`;
  byId("heading").append(element("bdi", {}, name));
  if (url) byId("kicker").append(" · ", linked(url, url.split("/")[2]));
  byId("kicker").append(" · ", element("span", {}, `${dayName(data.from)} to ${dayName(data.to)}`));
}

// The counts of the last period whose edits are whole, and a warning of what cannot be trusted.
function showSummary(all) {
  const { period, caveats } = all.find(({ measure }) => measure.id === "edits").latest ?? {};
  const counts = all
    .filter(({ measure, latest }) => measure.noun && latest && latest.period === period)
    .map(({ measure, latest }) => counted(latest.value, measure.noun));
  const subject = data.wikis.length === 1 ? "the wiki" : "these wikis";
  const proviso = caveats?.includes("not reconciled") ? " These figures may still be corrected." : "";
  say("summary", period && `${capitalised(during(period))} ${subject} had ${listed(counts)}.${proviso}`);
  const lacking = all
    .filter(({ points }) => points.some((point) => stateOf(point.caveats) === "doubtful"))
    .map(({ measure }) => measure.title.toLowerCase());
  say("warning", lacking.length > 0 && `Data is missing for some ${data.by}s, so parts of these charts
    are doubtful or unknown: ${listed(lacking)}.`);
}

function showKey(all) {
  const has = (test) => all.some(({ points }) => points.some(test));
  const states = { unfinished: "Unfinished", doubtful: "Doubtful", unknown: "Unknown, not zero" };
  const items = Object.entries(states).filter(([state]) => has((point) => point.state === state));
  if (has((point) => point.trend !== null)) {
    items.unshift(["trend", `Average of ${UNIT.smoothing} ${data.by}s`]);
  }
  byId("key").append(...items.map(([style, label]) => legendItem(style, label)));
}

// The buttons that choose how many years the charts show, if there is a choice.
function showCharts(all) {
  const cards = all.map(cardOf);
  byId("measures").append(...cards.map(({ card }) => card));
  const lengthOf = (years) => years * UNIT.perYear + 1;
  const spans = [2, 5, 10].filter((years) =>
    lengthOf(years) > 5 && 1.2 * lengthOf(years) < all[0].points.length);
  const buttons = [...spans, Infinity].map((years) => {
    const button = element("button", {}, years === Infinity ? "All" : `${years} years`);
    button.onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      cards.forEach(({ chart }, at) => chart.show(all[at].points.slice(-lengthOf(years))));
    };
    return button;
  });
  if (spans.length) byId("spans").append(...buttons);
  buttons.at(-1).onclick();
}

const allSeries = MEASURES.map(seriesOf);
showHeading();
showSummary(allSeries);
showKey(allSeries);
showCharts(allSeries);
showRankings();
showProvenance();
showHealth();
document.body.dataset.drawn = "yes";
