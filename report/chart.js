// A series as SVG: stacked bars for a count, dots for a rate, and a line for the trend. It is drawn
// in pixels, and again when its width changes, so that its text keeps its size on a phone.

const CHART = { height: 168, left: 38, top: 8, bottom: 22 };

// Round values from 0 to at least `highest`.
function valueTicks(highest, leastStep) {
  const rough = Math.max(highest / 4, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size >= rough);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, at) => at * step);
}

// One revert of a young wiki's two edits must not flatten all later years, so a rate of far fewer
// cases than usual may go off the scale.
function highestOf(measure, points) {
  const cases = (point) => (measure.rate ? point.row[measure.rate[1]] : 1);
  const least = total(points, cases) / points.length / 10;
  return Math.max(0, ...points.filter((point) => cases(point) >= least)
    .map((point) => Math.max(point.value, point.trend)));
}

function scalesOf(measure, points, width) {
  const ticks = valueTicks(highestOf(measure, points), measure.rate ? 0.01 : 1);
  const slot = (width - CHART.left) / points.length;
  const floor = CHART.height - CHART.bottom;
  const x = (at) => CHART.left + at * slot;
  const y = (value) => floor - (floor - CHART.top) * Math.min(1, value / ticks.at(-1));
  const gap = slot < 5 ? 0 : Math.max(1, slot / 6, slot - 48);
  const box = (at, top, bottom, inset = gap / 2) =>
    `M${x(at) + inset} ${top}H${x(at + 1) - inset}V${bottom}H${x(at) + inset}Z`;
  return { width, ticks, slot, floor, x, y, box };
}

function axes(measure, points, { width, ticks, slot, floor, x, y }) {
  const style = measure.rate ? { style: "percent" } : { notation: "compact" };
  const values = ticks.flatMap((value) => [
    shape("path", { class: "grid", d: `M${CHART.left} ${y(value)}H${width}` }),
    shape("text", { x: CHART.left - 6, y: y(value) + 4, "text-anchor": "end" },
      value.toLocaleString("en", { ...style, maximumFractionDigits: 1 })),
  ]);
  const dates = dateTicks(points.map((point) => point.period), width / 58).flatMap(([at, text]) => {
    const middle = x(at) + slot / 2;
    return [
      shape("path", { class: "grid", d: `M${middle} ${floor}v4` }),
      shape("text", { x: Math.min(middle, width - 3.3 * text.length), y: floor + 17, "text-anchor": "middle" }, text),
    ];
  });
  return [...values, ...dates];
}

// One path, of what `outline` gives for each point that is in one of the states.
function pathOf(style, points, states, outline) {
  const d = points.map((point, at) => (states.includes(point.state) ? outline(point, at) : "")).join("");
  return d && shape("path", { class: style, d });
}

function bars(measure, points, { y, box }) {
  const parts = Object.values(measure.parts);
  const below = (point, level) => total(parts.slice(0, level), (part) => part(point.row));
  const stacks = parts.map((_, level) =>
    pathOf(`part-${level}`, points, ["whole", "unfinished", "doubtful"],
      (point, at) => box(at, y(below(point, level + 1)), y(below(point, level)))));
  const stripes = pathOf("striped", points, ["unfinished", "doubtful"],
    (point, at) => box(at, y(point.value), y(0)));
  return [...stacks, stripes];
}

// A value that is off the scale is an arrowhead at the top.
function dots(points, { ticks, slot, x, y }) {
  const dot = (radius) => (point, at) => {
    if (point.value === null) return "";
    if (point.value > ticks.at(-1)) return `M${x(at + 0.5)} 0l3 6h-6Z`;
    return `M${x(at + 0.5) - radius} ${y(point.value)}a${radius} ${radius} 0 1 0 0 -0.01Z`;
  };
  const radius = Math.min(4, Math.max(1.8, slot / 3));
  return [
    pathOf("part-0", points, ["whole"], dot(radius)),
    pathOf("hollow", points, ["unfinished", "doubtful"], dot(radius + 0.5)),
  ];
}

function drawing(measure, points, scales) {
  const { x, y, box, floor } = scales;
  const grounds = ["unfinished", "doubtful", "unknown"].map((state) =>
    pathOf(state, points, [state], (_, at) => box(at, CHART.top, floor, 0)));
  const trend = pathOf("trend", points, ["whole"], (point, at) => (point.trend === null ? "" :
    `${at > 0 && points[at - 1].trend !== null ? "L" : "M"}${x(at + 0.5)} ${y(point.trend)}`));
  const marks = measure.rate ? dots(points, scales) : bars(measure, points, scales);
  return [...grounds, ...axes(measure, points, scales), ...marks, trend].filter(Boolean);
}

// Pointing at a period, or moving to it with the arrow keys, shows what `describe` says of it.
class Chart {
  #measure;
  #describe;
  #points;
  #scales;
  #chosen = null;
  #svg = shape("svg", { height: CHART.height, "aria-hidden": true });
  #cursor = shape("path", { class: "cursor" });
  #tip = element("div", { class: "tip", role: "status" });

  constructor(measure, describe) {
    this.#measure = measure;
    this.#describe = describe;
    const label = `Chart of ${measure.title.toLowerCase()}. The arrow keys read out each ${data.by}.`;
    this.node = element("div", { class: "chart", tabindex: 0, role: "group", "aria-label": label },
      this.#svg, this.#tip);
    this.node.onpointermove = this.node.onpointerdown = (event) => {
      const x = event.clientX - this.node.getBoundingClientRect().left;
      this.#choose(Math.floor((x - CHART.left) / this.#scales.slot));
    };
    // A finger leaves as soon as it is lifted.
    this.node.onpointerleave = (event) => event.pointerType === "mouse" && this.#choose(null);
    this.node.onblur = () => this.#choose(null);
    this.node.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
      if (event.key === "Escape") this.#choose(null);
      if (!step) return;
      event.preventDefault();
      this.#choose((this.#chosen ?? this.#points.length) + step);
    };
    new ResizeObserver(() => {
      if (this.node.clientWidth !== this.#scales.width) this.show(this.#points);
    }).observe(this.node);
  }

  // Requires the node to be in the page.
  show(points) {
    if (points !== this.#points) this.#choose(null);
    this.#points = points;
    this.#scales = scalesOf(this.#measure, points, this.node.clientWidth);
    this.#svg.setAttribute("viewBox", `0 0 ${this.#scales.width} ${CHART.height}`);
    this.#svg.replaceChildren(...drawing(this.#measure, points, this.#scales), this.#cursor);
    this.#placeCursor();
  }

  #placeCursor() {
    const { x, floor } = this.#scales;
    const line = this.#chosen === null ? "" : `M${x(this.#chosen + 0.5)} ${CHART.top}V${floor}`;
    this.#cursor.setAttribute("d", line);
  }

  #choose(position) {
    const at = position === null ? null : Math.max(0, Math.min(this.#points.length - 1, position));
    if (at === this.#chosen) return;
    this.#chosen = at;
    this.#placeCursor();
    this.#tip.replaceChildren(...(at === null ? [] : this.#describe(this.#points[at])));
    this.#tip.classList.toggle("left", at >= this.#points.length / 2);
  }
}
