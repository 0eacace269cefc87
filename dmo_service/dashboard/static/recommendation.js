/** The point that the service recommends for the reader's weights and limits. */

import { shareOf } from "./charts.js";
import { cell, element, find, nameIn, refill, setBadge } from "./dom.js";
import { Pager } from "./pager.js";
import { number, sentence, valueOf } from "./words.js";

// Beside one chart, or beside two when the front needs the full width.
const [SHORT_PAGE, LONG_PAGE] = [7, 12];
const STATUSES = {
  evaluated: { label: "Evaluated", tone: "good" },
  predicted: { label: "Predicted", tone: "warning" },
  infeasible: { label: "No feasible point", tone: "bad" },
  refused: { label: "None" },
};

/** Weights and limits live in the page's address, so that a view can be bookmarked. */
export function preference() {
  return [...new URLSearchParams(location.search)].filter(([key]) => /^(weight|limit)\./.test(key));
}

function prefer(entries) {
  const name = new URLSearchParams(location.search).get("name");
  const query = new URLSearchParams([["name", name], ...entries]);
  history.replaceState(null, "", `?${query}`);
}

export class Recommendation {
  #pager;

  constructor({ objectives }, redraw, refetch) {
    const given = new Map(preference());
    const inputs = [];
    const store = () => prefer(inputs.filter(({ value }) => value).map(({ name, value }) => [name, value]));
    const field = (kind, goal, more) => {
      const name = `${kind}.${goal.name}`;
      const [ariaLabel, value] = [`${kind} of ${goal.name}`, given.get(name) ?? ""];
      inputs.push(element("input", { type: "number", step: "any", name, ariaLabel, value, ...more }));
      return cell("number", inputs.at(-1));
    };
    const rows = objectives.map((goal) => {
      const limit = field("limit", goal, { placeholder: goal.maximize ? "≥" : "≤" });
      return element(
        "tr",
        {},
        nameIn("td", goal.name),
        cell("number value"),
        field("weight", goal, { min: 0 }),
        limit,
      );
    });
    find("#preference tbody").replaceChildren(...rows);
    find("#preference").oninput = () => {
      store();
      refetch();
    };
    this.#pager = new Pager("a variable", objectives.length > 2 ? LONG_PAGE : SHORT_PAGE, redraw);
    find("#recommendation .pager").replaceWith(this.#pager.node);
  }

  draw({ description, front, recommendation }) {
    const { status, x, objectives } = recommendation;
    setBadge(find("#recommendation .badge"), STATUSES[status]);
    find("#recommendation p").textContent = explanation(recommendation, description);
    const [least, , most] = front.objectives;
    document.querySelectorAll("#preference .value").forEach((node, column) => {
      node.textContent = number(objectives[column], most?.[column] - least?.[column]);
    });
    const narrowed = new Map(front.bounds);
    const shown = this.#pager.select(description.variables);
    refill(
      find("#values tbody"),
      shown.map((each) => row(each, x[each.column], narrowed.get(each.name))),
    );
  }
}

function explanation({ status, reason }, { objectives }) {
  if (reason) return sentence(reason);
  if (status === "predicted") return "Not evaluated yet, so it may break constraints and limits.";
  if (objectives.length === 1) return "The best point found.";
  return preference().length
    ? "For the weights and limits below."
    : "The knee of the front. Set weights or limits to see another point.";
}

function row(variable, value, narrowed) {
  const [low, high] = narrowed ?? [variable.low, variable.high];
  const gauge = element("div", {
    className: "gauge",
    hidden: value === undefined || Boolean(variable.options),
  });
  gauge.style.setProperty("--share", shareOf(value, low, high));
  const bound = (limit) => (variable.options && !narrowed ? "" : valueOf(variable, limit));
  return element(
    "tr",
    { className: narrowed ? "narrowed" : "" },
    nameIn("td", variable.name),
    Object.assign(nameIn("td", valueOf(variable, value)), { className: "name number value" }),
    cell("note number", bound(low)),
    cell("", gauge),
    cell("note", bound(high)),
  );
}
