/** The row of figures that says how tracking is going. */

import { element, find, refill } from "./dom.js";
import { duration, number, percent, STATES } from "./words.js";

function tile(title, value, note, tone = "") {
  return element(
    "div",
    { className: `card ${tone}` },
    element("dt", { className: "note" }, title),
    element("dd", { className: "value" }, value),
    element("dd", { className: "note name", title: note }, note),
  );
}

/** The service keeps no clock, so the page can only say what it has seen itself. */
function age({ changedAt, openedAt }) {
  const since = duration((Date.now() - (changedAt ?? openedAt)) / 1000);
  return changedAt ? `began ${since} ago` : `no change seen for ${since}`;
}

export function drawHealth(view) {
  const { state, environment, evaluations, feasible, failed, ...more } = view.health;
  const { label, meaning, tone } = STATES[state];
  const share = (count) => [percent(count / evaluations), `${number(count)} of ${number(evaluations)}`];
  refill(find("#health"), [
    tile("State", label, meaning, tone),
    tile("Environment", number(environment), age(view)),
    tile("Evaluations", number(evaluations), `${number(more.totalEvaluations)} in all environments`),
    tile("Feasible", ...share(feasible), evaluations && !feasible ? "warning" : ""),
    tile("Failed", ...share(failed), failed ? "warning" : ""),
    tile(
      "Prediction error",
      percent(more.predictionError),
      more.leadingForecast ? `forecast: ${more.leadingForecast}` : "of the bounds",
    ),
  ]);
}
