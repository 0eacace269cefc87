/** The page of one tracker. */

import { element, find } from "./dom.js";
import { drawFront, trailOf } from "./front.js";
import { drawHealth } from "./health.js";
import { History } from "./history.js";
import { get, keepFresh } from "./poll.js";
import { drawPrediction } from "./prediction.js";
import { preference, Recommendation } from "./recommendation.js";
import { Timelines } from "./timelines.js";
import { counted, number } from "./words.js";

const PAUSE_MS = 500;
// On a slow machine the page refreshes less often, and stays responsive.
const REST_PER_DRAW = 2;
const [SPANS, DEFAULT_SPAN] = [[25, 100, 1000], 100];

const name = new URLSearchParams(location.search).get("name") ?? "";
/** All that is known of the tracker, and the parts of the page that were made for its problem. */
let view;
/** The preference that the recommendation in `view` answers. */
let answered;

function begin({ uid, description }) {
  const { variables, objectives, constraints, optimizer, predictor, population, hostedProblem } = description;
  variables.forEach((variable, column) => (variable.column = column));
  find("#settings").textContent = [
    hostedProblem && `hosted problem ${hostedProblem}`,
    `${counted(variables.length, "variable")}, ${counted(objectives.length, "objective")}, ${counted(constraints, "constraint")}`,
    `optimizer ${optimizer}, predictor ${predictor}, population ${number(population)}`,
  ]
    .filter(Boolean)
    .join(" · ");
  find("#now").classList.toggle("wide", objectives.length > 2);
  const fitting = (span) => Math.min(span, description.historyDepth);
  const option = (value) =>
    element("option", { value, selected: value === fitting(DEFAULT_SPAN) }, number(value));
  find("#span select").replaceChildren(...[...new Set(SPANS.map(fitting))].map(option));
  return {
    openedAt: Date.now(),
    history: new History(name, uid, description.historyPage, trailOf(description)),
    panel: new Recommendation(description, draw, hurry),
    timelines: new Timelines(description, draw),
  };
}

async function refresh() {
  const wanted = preference();
  const isAnswered = answered === JSON.stringify(wanted);
  const seen = { uid: view?.uid ?? "", revision: isAnswered ? view.revision : "" };
  const live = await get("live", [...Object.entries({ name, ...seen }), ...wanted]);
  answered = JSON.stringify(wanted);
  if (live.description) view = begin(live);
  else if (live.front && live.front.environment !== view.front.environment) view.changedAt = Date.now();
  Object.assign(view, live);

  const span = Math.min(Number(find("#span select").value), view.retention);
  view.history.follow(view.front.environment ?? 0, span);
  view.isDrawn &&= !live.front && view.history.isComplete;
  await view.history.fetchSome();
  drawHealth(view);
  if (view.isDrawn) return { age: live.age };
  const started = performance.now();
  draw();
  const rest = REST_PER_DRAW * (performance.now() - started);
  return { age: live.age, wait: Math.max(view.history.isComplete ? PAUSE_MS : 0, rest) };
}

function draw() {
  if (!view) return;
  find("main").hidden = false;
  view.earlier = view.history.fronts;
  view.panel.draw(view);
  drawFront(view);
  drawPrediction(view);
  view.timelines.draw(view);
  view.isDrawn = true;
}

document.title = `${name} · dmo`;
find("h1").textContent = name;
find("#span select").onchange = () => {
  view.isDrawn = false;
  hurry();
};
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
const hurry = keepFresh(refresh, PAUSE_MS);
