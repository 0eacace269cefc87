/** Where the predictor put each variable, against where evaluation found the front. */

import { axis, colour, plain, plot, plotNothing, shareOf, shortened } from "./charts.js";
import { find } from "./dom.js";
import { valueOf } from "./words.js";

const MOST_BOXES = 16;
const MEDIAN = 2;

export function drawPrediction({ description, prediction: { predicted, found } }) {
  const chart = find("#prediction .chart");
  // Options have no order, so they have no place along an axis.
  const variables = description.variables.filter(({ kind }) => kind !== "choice");
  const isFew = variables.length <= MOST_BOXES;
  find("#prediction .note").textContent = isFew ? "range and quartiles" : "a dot for each variable";
  if (!variables.length) return plotNothing(chart, "All variables are choices.");
  if (!predicted.length) return plotNothing(chart, "Nothing is predicted yet.");
  const sets = [summary("Predicted", "predicted", predicted, variables)];
  if (found.length) sets.push(summary("On the front", "front", found, variables));
  plot(chart, ...(isFew ? boxes(variables, sets) : medians(variables, ...sets)));
}

function summary(name, role, quartiles, variables) {
  const shares = quartiles.map((row) =>
    variables.map(({ column, low, high }) => shareOf(row[column], low, high)),
  );
  const text = variables.map((variable) => {
    const [least, middle, most] = [0, MEDIAN, 4].map((row) =>
      valueOf(variable, quartiles[row][variable.column]),
    );
    return `${name}: ${middle} (${least} to ${most})`;
  });
  return { name, role, shares, text };
}

const shareAxis = (title) => axis({ title, tickformat: ".0%", range: [-0.03, 1.03] });

function boxes(variables, sets) {
  const traces = sets.flatMap(({ name, role, shares, text }, index) => {
    const [lowerfence, q1, median, q3, upperfence] = shares;
    const common = {
      name,
      legendgroup: role,
      x: variables.map((_, place) => place + (index ? 0.18 : -0.18)),
    };
    const style = { line: { color: colour(role), width: 1.5 }, fillcolor: colour(role, 0.22), width: 0.28 };
    return [
      { ...common, ...style, type: "box", lowerfence, q1, median, q3, upperfence, hoverinfo: "skip" },
      // A box's own hover label would give shares, not the user's units.
      {
        ...common,
        y: median,
        text: text.map((line, place) => `${plain(variables[place].name)}<br>${line}`),
        hoverinfo: "text",
        mode: "markers",
        marker: { color: colour(role), size: 5 },
        showlegend: false,
      },
    ];
  });
  const xaxis = axis({
    tickvals: [...variables.keys()],
    ticktext: variables.map(({ name }) => shortened(name, 14)),
    range: [-0.5, variables.length - 0.5],
    showgrid: false,
  });
  return [traces, { xaxis, yaxis: shareAxis("share of the bounds") }];
}

/** A variable that was predicted well lies on the diagonal. */
function medians(variables, predicted, found) {
  const diagonal = {
    x: [0, 1],
    y: [0, 1],
    name: "As predicted",
    mode: "lines",
    line: { color: colour("predicted"), width: 1.5 },
    hoverinfo: "skip",
  };
  const dots = found && {
    x: predicted.shares[MEDIAN],
    y: found.shares[MEDIAN],
    text: variables.map(({ name }, place) =>
      [plain(name), predicted.text[place], found.text[place]].join("<br>"),
    ),
    name: "Median of a variable",
    hoverinfo: "text",
    mode: "markers",
    marker: { color: colour("front", 0.6), size: variables.length > 200 ? 4 : 7 },
  };
  const layout = {
    xaxis: shareAxis("predicted, as a share of the bounds"),
    yaxis: shareAxis("on the front"),
  };
  return [dots ? [diagonal, dots] : [diagonal], layout];
}
