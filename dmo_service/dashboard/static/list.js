/** The page of all trackers. */

import { cell, element, find, nameIn, refill, setBadge } from "./dom.js";
import { Pager } from "./pager.js";
import { get, keepFresh } from "./poll.js";
import { NONE, number, percent, STATES } from "./words.js";

const [PAGE_SIZE, PAUSE_MS] = [50, 2_000];
const byName = new Intl.Collator("en", { numeric: true }).compare;

// Healthy trackers pass from predicted to tracking with every change, and must not jump about for that.
const urgency = ({ state }) => (STATES[state].tone === "bad" ? Object.keys(STATES).indexOf(state) : Infinity);
const figure = (title, value, format = number) => ({
  title,
  className: "number",
  value,
  cell: (row) => cell("number", format(value(row))),
});
const link = ({ name }) => element("a", { href: `tracker?${new URLSearchParams({ name })}` }, name);
const badge = ({ state }) => setBadge(element("span", { title: STATES[state].meaning }), STATES[state]);
const COLUMNS = [
  { title: "Tracker", value: (row) => row.name, cell: (row) => nameIn("td", row.name, link(row)) },
  { title: "State", value: urgency, cell: (row) => cell("", badge(row)) },
  figure("Environment", (row) => row.environment),
  figure("Evaluations", (row) => row.evaluations),
  figure("Feasible", (row) => row.feasible / row.evaluations, percent),
  figure("Failed", (row) => row.failed / row.evaluations, percent),
  figure("Prediction error", (row) => row.predictionError, percent),
  {
    title: "Leading forecast",
    value: (row) => row.leadingForecast,
    cell: (row) => cell("", row.leadingForecast || NONE),
  },
  figure("Variables", (row) => row.variables),
  figure("Objectives", (row) => row.objectives),
];

let trackers = [];
let onlyState = "";
let order = { column: COLUMNS[1], sign: 1 };
const pager = new Pager("a tracker", PAGE_SIZE, draw);

function compare(first, second) {
  const [a, b] = [first, second].map(order.column.value);
  const [lacksA, lacksB] = [a, b].map(
    (value) => value === null || value === undefined || Number.isNaN(value),
  );
  if (lacksA || lacksB) return lacksA - lacksB;
  return order.sign * (typeof a === "string" ? byName(a, b) : (a > b) - (a < b));
}

function heading(column) {
  const onclick = () => {
    const firstSign = column.className ? -1 : 1; // of figures, the largest are the interesting ones
    order = { column, sign: order.column === column ? -order.sign : firstSign };
    draw();
  };
  return element("th", { className: column.className ?? "" }, element("button", { onclick }, column.title));
}

function stateButton(state, { label, tone }) {
  const count = trackers.filter((row) => !state || row.state === state).length;
  const onclick = () => {
    onlyState = state;
    draw();
  };
  const hidden = !count && state !== onlyState;
  const button = element("button", { onclick, hidden, ariaPressed: state === onlyState });
  return setBadge(button, { label: `${label} ${number(count)}`, tone });
}

function draw() {
  const states = [["", { label: "All" }], ...Object.entries(STATES)];
  refill(
    find("#states"),
    states.map((entry) => stateButton(...entry)),
  );
  COLUMNS.forEach((column, index) => {
    const direction = order.sign > 0 ? "ascending" : "descending";
    find("#trackers thead tr").children[index].ariaSort = column === order.column ? direction : null;
  });
  const shown = pager.select(trackers.filter((row) => !onlyState || row.state === onlyState).sort(compare));
  refill(
    find("#trackers tbody"),
    shown.map((row) => element("tr", {}, ...COLUMNS.map((column) => column.cell(row)))),
  );
  const nothing = trackers.length
    ? "No tracker matches."
    : "No trackers yet. One appears here when a client opens it.";
  find("#nothing").textContent = shown.length ? "" : nothing;
}

find("#pager").replaceWith(pager.node);
find("#trackers thead tr").append(...COLUMNS.map(heading));
keepFresh(async () => {
  const listing = await get("trackers");
  trackers = listing.trackers.sort((a, b) => byName(a.name, b.name));
  find("main").hidden = false;
  draw();
  return { age: listing.age };
}, PAUSE_MS);
