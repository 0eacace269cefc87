/** Context, objectives and variables over time: one small chart for each. */

import { axis, band, colour, extent, plain, plot, shortened } from "./charts.js";
import { element, find, nameIn } from "./dom.js";
import { Pager } from "./pager.js";
import { BRIEF, number, timeUnit, valueOf } from "./words.js";

const PAGE_SIZE = 6;
// Times from 2001 to 2286 are taken for Unix time.
const [FIRST_DATE, LAST_DATE] = [1e9, 1e10];
// By milliseconds between ticks. Plotly's own labels add the year, for which there is no room.
const DATE_TICKS = [
  { dtickrange: [1_000, 59_999], value: "%H:%M:%S\n%b %-d" },
  { dtickrange: [60_000, 86_399_999], value: "%H:%M\n%b %-d" },
];
const MOST_OPTION_TICKS = 6;

export class Timelines {
  #groups;

  constructor({ context, objectives, variables }, redraw) {
    const groups = [
      ["Context", "a value", context.map((name, column) => ({ name, column })), contextChart],
      [
        "Objectives",
        "an objective",
        objectives.map(({ name }, column) => ({ name, column })),
        objectiveChart,
      ],
      ["Variables", "a variable", variables, variableChart],
    ];
    this.#groups = groups.filter(([, , items]) => items.length).map((group) => new Group(...group, redraw));
    for (const chart of document.querySelectorAll("#timelines .chart")) Plotly.purge(chart);
    find("#timelines").replaceChildren(...this.#groups.map(({ node }) => node));
  }

  draw(view) {
    const fronts = [...view.earlier, view.front].filter(({ environment }) => environment !== null);
    find("#span").hidden = find("#timelines").hidden = !fronts.length;
    if (fronts.length) for (const group of this.#groups) group.draw(fronts, clock(fronts), view);
  }
}

class Group {
  #items;
  #chart;
  #pager;
  #figures;

  constructor(title, noun, items, chart, redraw) {
    this.#items = items;
    this.#chart = chart;
    this.#pager = new Pager(noun, PAGE_SIZE, redraw);
    this.#figures = items
      .slice(0, PAGE_SIZE)
      .map(() => element("figure", {}, element("figcaption"), element("div", { className: "chart" })));
    this.node = element(
      "section",
      { className: "card", id: title.toLowerCase() },
      element("div", { className: "heading" }, element("h3", { className: "note" }, title), this.#pager.node),
      element("div", { className: "multiples" }, ...this.#figures),
    );
    this.node.style.setProperty("--charts", this.#figures.length);
  }

  draw(fronts, { x, xaxis }, view) {
    const shown = this.#pager.select(this.#items);
    this.#figures.forEach((figure, place) => (figure.hidden = place >= shown.length));
    shown.forEach((item, place) => {
      const [caption, node] = this.#figures[place].children;
      const { now, traces, yaxis, shapes } = this.#chart(item, fronts, x, view);
      caption.replaceChildren(nameIn("span", item.name), element("span", { className: "note number" }, now));
      plot(node, traces, {
        margin: { l: 10, r: 14, t: 6, b: 20 },
        showlegend: false,
        hovermode: "x",
        xaxis: axis({ ...xaxis, nticks: 5, tickangle: 0, showgrid: false, tickfont: { size: 11 } }),
        yaxis: axis({ nticks: 5, fixedrange: true, tickfont: { size: 11 }, ...yaxis }),
        shapes,
        uirevision: item.name,
      });
    });
  }
}

/** Each front's place along the time axis: a date, time since zero, or else the environment's number. */
function clock(fronts) {
  const [first, last] = [fronts[0].time, fronts.at(-1).time];
  if (fronts.some(({ time }) => time === null)) {
    const xaxis = { tickprefix: "#", dtick: fronts.length < 5 ? 1 : undefined };
    return spanning(
      fronts.map(({ environment }) => environment),
      xaxis,
    );
  }
  if (first >= FIRST_DATE && last < LAST_DATE) {
    return spanning(
      fronts.map(({ time }) => localDate(time)),
      { type: "date", tickformatstops: DATE_TICKS },
      (date) => Date.parse(`${date}Z`),
    );
  }
  const [unit, length] = timeUnit(last - first);
  return spanning(
    fronts.map(({ time }) => time / length),
    { ticksuffix: ` ${unit}` },
  );
}

/** Plotly knows no time zones, so it gets the reader's wall clock, and counts milliseconds as if in UTC. */
function localDate(seconds) {
  const offset = 60 * new Date(1000 * seconds).getTimezoneOffset();
  return new Date(1000 * (seconds - offset)).toISOString().slice(0, -1);
}

/** The same range for all charts, whatever each one holds. */
function spanning(x, xaxis, toNumber = Number) {
  const autorangeoptions = x.length > 1 ? { minallowed: toNumber(x[0]), maxallowed: toNumber(x.at(-1)) } : {};
  return { x, xaxis: { ...xaxis, autorangeoptions } };
}

function line(x, y, text, role, shape) {
  // A value with no neighbour makes no line.
  const isAlone = (value, place) => value !== null && (y[place - 1] ?? y[place + 1] ?? null) === null;
  const mode = y.some(isAlone) ? "lines+markers" : "lines";
  return {
    x,
    y,
    text,
    mode,
    hoverinfo: "x+text",
    cliponaxis: false,
    marker: { size: 4 },
    line: { color: colour(role), width: 1.8, shape },
  };
}

function contextChart({ column }, fronts, x) {
  const y = fronts.map(({ context }) => context[column]);
  const [low, high] = extent(y);
  const text = y.map((value) => number(value, high - low));
  return { now: text.at(-1), traces: [line(x, y, text, "context")] };
}

/** The band and the middle line of one column of `part`, which is "objectives" or "variables". */
function spread(fronts, x, part, column, format) {
  const [least, middle, most] = [0, 1, 2].map((row) =>
    fronts.map((front) => front[part][row]?.[column] ?? null),
  );
  const range = (place) => {
    const [low, high] = [least, most].map((ends) => format(ends[place], most[place] - least[place]));
    return low === high ? low : `${low} to ${high}`;
  };
  const text = fronts.map((front, place) => (front.size ? range(place) : "no front"));
  return {
    now: text.at(-1),
    traces: [band(x, least, most, colour("front", 0.18)), line(x, middle, text, "front")],
    yaxis: { visible: fronts.some(({ size }) => size) },
    shapes: outages(fronts, x),
  };
}

/** Marks the stretches of finished environments that had no front. The current one may yet get one. */
function outages(fronts, x) {
  const shapes = [];
  fronts.slice(0, -1).forEach(({ size }, place) => {
    if (size) return;
    if (!place || fronts[place - 1].size) {
      shapes.push({
        x0: x[place],
        yref: "paper",
        y0: 0,
        y1: 1,
        fillcolor: colour("bad", 0.2),
        line: { width: 0 },
      });
    }
    shapes.at(-1).x1 = x[place + 1];
  });
  return shapes;
}

function objectiveChart({ column }, fronts, x) {
  return spread(fronts, x, "objectives", column, (value, span) => number(value, span, BRIEF));
}

function variableChart(variable, fronts, x, { recommendation }) {
  if (variable.options) return choiceChart(variable, fronts, x);
  const chart = spread(fronts, x, "variables", variable.column, (value) => valueOf(variable, value, BRIEF));
  const bounds = fronts.map((front) => front.bounds.find(([name]) => name === variable.name)?.[1]);
  if (bounds.some(Boolean)) {
    const ruledOut = [variable.low, variable.high].map((declared, end) => {
      const [outer, inner] = [
        bounds.map((pair) => (pair ? declared : null)),
        bounds.map((pair) => pair?.[end]),
      ];
      return band(x, outer, inner, colour("muted", 0.16));
    });
    chart.traces.unshift(...ruledOut);
  }
  if (recommendation.x.length) {
    const marker = { color: colour("chosen"), symbol: "diamond", size: 9 };
    chart.traces.push({
      x: x.slice(-1),
      y: [recommendation.x[variable.column]],
      mode: "markers",
      marker,
      cliponaxis: false,
      hoverinfo: "skip",
    });
  }
  return chart;
}

/** The option that most of the front takes. */
function choiceChart({ column, options }, fronts, x) {
  const y = fronts.map((front) => front.variables[1]?.[column] ?? null);
  const taken = [...new Set(y)].filter((index) => index !== null);
  const tickvals =
    options.length <= MOST_OPTION_TICKS ? [...options.keys()] : taken.slice(-MOST_OPTION_TICKS);
  return {
    now: y.at(-1) === null ? "no front" : `mostly ${options[y.at(-1)]}`,
    traces: [
      line(
        x,
        y,
        y.map((index) => plain(options[index] ?? "")),
        "front",
        "hv",
      ),
    ],
    yaxis: {
      tickvals,
      ticktext: tickvals.map((index) => shortened(options[index], 10)),
      range: [-0.5, options.length - 0.5],
    },
    shapes: outages(fronts, x),
  };
}
