// Elements, numbers and CSV. Titles and names enter the page only through `element`, as text nodes.

const byId = (id) => document.getElementById(id);

// Children that are null, false or empty are left out.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// The first cell of each row is its heading.
function table(headings, rows) {
  const heading = (scope) => (cell) => element("th", { scope }, cell);
  const line = ([first, ...rest]) =>
    element("tr", {}, heading("row")(first), ...rest.map((cell) => element("td", {}, cell)));
  return element("table", {},
    headings && element("thead", {}, element("tr", {}, ...headings.map(heading("col")))),
    element("tbody", {}, ...rows.map(line)));
}

function legendItem(style, label) {
  return element("li", {}, element("i", { class: style }), label);
}

function say(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

const count = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const listed = (items) => new Intl.ListFormat("en-GB").format(items);
const total = (items, value) => items.reduce((sum, item) => sum + value(item), 0);

// Text that a spreadsheet would run as a formula gets a `'` in front. Unknown is an empty cell.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The byte-order mark makes Excel read UTF-8.
function csvLink(name, title, columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
  return element("a", {
    class: "download",
    download: `${data.wikis.length === 1 ? data.wikis[0] : "wikis"}-${name}.csv`,
    href: `data:text/csv;charset=utf-8,${encodeURIComponent(`\uFEFF${text}`)}`,
    "aria-label": `${title} as CSV`,
  }, "CSV");
}
