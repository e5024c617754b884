// The most edited pages and the busiest editors of the last periods, with links to the wiki.

// Null unless the wiki's address is known. Colons and slashes stay, as in the wiki's own links.
function pageUrl(wiki, title) {
  const pattern = data.sites[wiki]?.page_url;
  if (!/^https?:\/\//.test(pattern)) return null;
  const path = encodeURIComponent(title.replaceAll(" ", "_")).replace(/%3A|%2F/g, decodeURIComponent);
  return pattern.replace("$1", () => path);
}

// <bdi> keeps a name in a right-to-left script from reordering what is beside it.
function linked(url, text) {
  const name = element("bdi", {}, text);
  return url ? element("a", { href: url }, name) : name;
}

// A page in a namespace of unknown name is linked by its id. A hidden title gets no link.
function pageEntry(row) {
  if (row.page_title === null) return { name: "(title hidden)" };
  const title = row.page_title.replaceAll("_", " ");
  const space = data.sites[row.wiki_id].namespaces[row.page_namespace];
  if (space === undefined) {
    const name = `${title} (namespace ${row.page_namespace ?? "unknown"})`;
    return { name, url: pageUrl(row.wiki_id, `Special:Redirect/page/${row.page_id}`) };
  }
  const name = space ? `${space}:${title}` : title;
  return { name, url: pageUrl(row.wiki_id, name) };
}

const RANKINGS = [
  {
    id: "top-pages",
    title: "Most edited pages",
    subject: "page",
    entry: pageEntry,
    definition: "Edits by anyone, bots included, under each page's present title.",
  },
  {
    id: "top-editors",
    title: "Busiest editors",
    subject: "editor",
    entry: (row) => ({ name: row.editor, url: pageUrl(row.wiki_id, `User:${row.editor}`) }),
    definition: "People with an account, under their present names. Edits to deleted pages are left out.",
  },
];

function rankingCard({ id, title, subject, entry, definition }, period) {
  const all = data.metrics[id].filter((row) => row.rank).map((row) => {
    const { name, url } = entry(row);
    return { ...row, [subject]: name, url };
  });
  const rows = all.filter((row) => row.period === period);
  const item = (row) => element("li", { style: `--share: ${row.edit_count / rows[0].edit_count}` },
    element("span", {}, linked(row.url, row[subject]),
      subject === "page" && data.wikis.length > 1 && element("small", { class: "quiet" }, ` ${row.wiki_id}`)),
    element("span", {}, counted(row.edit_count, "edit")));
  const columns = ["period", "rank", "wiki_id", subject, "edit_count", "url", "is_final", "caveats"];
  return element("section", { id, class: "card" },
    element("div", { class: "bar" }, element("h3", {}, title), csvLink(id, title, columns, all)),
    rows.length ? element("ol", {}, ...rows.map(item)) : element("p", {}, "None to show."),
    element("p", { class: "quiet definition" }, definition));
}

// It starts on the last whole period that had edits.
function showRankings() {
  const rows = data.metrics["top-pages"];
  const caveatsOf = (period) => caveatsIn(rows.filter((row) => row.period === period));
  const state = (period) => stateOf(caveatsOf(period));
  const periods = [...new Set(rows.map((row) => row.period))].reverse();
  const menu = byId("ranked-period");
  menu.append(...periods.map((period) => element("option", { value: period },
    capitalised(UNIT.name(period)), state(period) !== "whole" && ` (${state(period)})`)));
  const ranked = periods.filter((period) => rows.some((row) => row.rank && row.period === period));
  menu.value = ranked.find((period) => state(period) === "whole") ?? ranked[0] ?? periods[0];
  menu.onchange = () => {
    const period = menu.value;
    say("rankings-note", state(period) === "whole" ? "" :
      `These lists are ${state(period)}: ${reasonsFor(caveatsOf(period))}.`);
    byId("rankings").replaceChildren(...RANKINGS.map((ranking) => rankingCard(ranking, period)));
  };
  menu.onchange();
}
