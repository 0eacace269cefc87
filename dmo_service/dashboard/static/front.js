/** The live front, with the earlier ones fading behind it. */

import { axis, colour, extent, plain, plot, plotNothing, shareOf, shortened } from "./charts.js";
import { find } from "./dom.js";
import { BRIEF, counted, digitsFor, number, sentence } from "./words.js";

// Narrower than this, three panels go one above the other.
const SIDE_BY_SIDE_PIXELS = 600;

/** How many earlier fronts fade behind the live one. Curves stay apart, but clouds and lines do not. */
export const trailOf = ({ objectives }) => (objectives.length > 2 ? 3 : 8);

export function drawFront(view) {
  const { objectives } = view.description;
  const chart = find("#front .chart");
  const layers = layersOf(view, trailOf(view.description));
  const { size, points, reason } = view.front;
  const drawn = points.length < size ? `, of which ${points.length} are drawn` : "";
  // As for a client that only reports, or after an upgrade, which keeps the front and not all results.
  const missing = view.prediction.points.length ? "" : " · no results on record for the prediction";
  find("#front .note").textContent = size ? counted(size, "point") + drawn + missing : `Empty: ${reason}`;
  const isStacked = objectives.length === 3 && chart.clientWidth < SIDE_BY_SIDE_PIXELS;
  chart.classList.toggle("stacked", isStacked);
  if (!layers.length) return plotNothing(chart, sentence(reason));
  if (objectives.length === 1) plot(chart, ...bestValues(objectives[0], view, layers));
  else if (objectives.length <= 3) plot(chart, ...pairs(objectives, layers, isStacked));
  else plot(chart, ...parallel(objectives, layers, chart.clientWidth));
}

/** The sets of points to draw, from back to front. */
function layersOf({ front, earlier, prediction, recommendation }, trail) {
  const { environment } = front;
  const recent = earlier.filter((each) => each.points.length && each.environment >= environment - trail);
  const faded = recent.map((each) => ({
    role: "earlier",
    name: "Earlier",
    label: `Environment ${each.environment}`,
    points: each.points,
    opacity: 0.55 * (1 - (environment - each.environment - 1) / trail) ** 1.5 + 0.05,
    showlegend: each === recent.at(-1),
  }));
  const isCurrent = recommendation.environment === environment && recommendation.objectives.length;
  return [
    ...faded,
    {
      role: "predicted",
      name: "Predicted",
      label: "Predicted, then evaluated",
      points: prediction.points,
      opacity: 0.75,
    },
    { role: "front", name: "Now", points: front.points },
    { role: "chosen", name: "Recommended", points: isCurrent ? [recommendation.objectives] : [] },
  ].filter(({ points }) => points.length);
}

function marker({ role, opacity }) {
  const shapes = {
    earlier: { size: 4 },
    predicted: { size: 7, symbol: "circle-open" },
    front: { size: 6 },
    chosen: { size: 15, symbol: "diamond", line: { width: 2, color: colour("card") } },
  };
  return { color: colour(role, opacity), ...shapes[role] };
}

function trace(layer, more) {
  const { role, name, showlegend = true } = layer;
  const legendrank = ["front", "earlier", "predicted", "chosen"].indexOf(role);
  return {
    name,
    showlegend,
    legendgroup: role,
    legendrank,
    mode: "markers",
    marker: marker(layer),
    ...more,
  };
}

/** Each objective's range over the fronts. A predictor's wild guesses would squeeze those into a corner. */
function ranges(objectives, layers) {
  const fronts = layers.filter(({ role }) => role !== "predicted");
  const points = (fronts.length ? fronts : layers).flatMap((layer) => layer.points);
  return objectives.map((_, column) => extent(points.map((point) => point[column])));
}

function padded([low, high]) {
  const margin = 0.07 * high - 0.07 * low || 0.05 * Math.abs(low) || 1;
  return { minallowed: low - margin, maxallowed: high + margin };
}

const goalTitle = ({ name, maximize }, length) =>
  `${shortened(name, length)} (${maximize ? "higher" : "lower"} is better)`;

/** Plotly fills in `field` for the one point under the pointer, which saves formatting all the others. */
function hoverLine({ name }, field, [low, high]) {
  return `${plain(name)}: %{${field}:,.${digitsFor(Math.max(-low, high), high - low)}~g}`;
}

const hover = (...lines) => `${lines.join("<br>")}<extra></extra>`;

/** With one objective a front is one point, and its story is how that moved. */
function bestValues(goal, { front, earlier }, layers) {
  const past = [...earlier, front].filter(({ size }) => size);
  const line = { role: "earlier", name: "Earlier", points: past.map((each) => each.objectives[1]) };
  const all = [line, ...layers.filter(({ role }) => role !== "earlier")].filter(
    ({ points }) => points.length,
  );
  const [range] = ranges([goal], all);
  const traces = all.map((layer) => {
    const x = layer.points.map((_, row) => (layer === line ? past[row] : front).environment);
    const y = layer.points.map(([value]) => value);
    const hovertemplate = hover("Environment %{x}", hoverLine(goal, "y", range));
    return trace(layer, { x, y, hovertemplate, mode: layer === line ? "lines+markers" : "markers" });
  });
  const xaxis = axis({ title: "environment", dtick: past.length < 8 ? 1 : undefined });
  return [traces, { xaxis, yaxis: axis({ title: goalTitle(goal, 40), autorangeoptions: padded(range) }) }];
}

/** One panel for each pair of objectives. */
function pairs(objectives, layers, isStacked) {
  const panels =
    objectives.length === 2
      ? [[0, 1]]
      : [
          [0, 1],
          [0, 2],
          [1, 2],
        ];
  const spans = ranges(objectives, layers);
  const goalAxis = (column) =>
    axis({ title: goalTitle(objectives[column], 30), autorangeoptions: padded(spans[column]) });
  const [rows, columns] = isStacked ? [panels.length, 1] : [1, panels.length];
  const layout = { grid: { rows, columns, pattern: "independent", xgap: 0.28, ygap: 0.3 } };
  const suffix = (panel) => (panel ? panel + 1 : "");
  panels.forEach(([across, up], panel) => {
    layout[`xaxis${suffix(panel)}`] = goalAxis(across);
    layout[`yaxis${suffix(panel)}`] = goalAxis(up);
  });
  const traces = layers.flatMap((layer) => {
    const lines = objectives.map((goal, column) => hoverLine(goal, `customdata[${column}]`, spans[column]));
    const hovertemplate = hover(layer.label ?? layer.name, ...lines);
    return panels.map(([across, up], panel) =>
      trace(layer, {
        x: layer.points.map((point) => point[across]),
        y: layer.points.map((point) => point[up]),
        customdata: layer.points,
        hovertemplate,
        xaxis: `x${suffix(panel)}`,
        yaxis: `y${suffix(panel)}`,
        ...(panel && { showlegend: false }),
      }),
    );
  });
  return [traces, layout];
}

/** One line for each point, across one axis for each objective. Better is down on all of them. */
function parallel(objectives, layers, width) {
  const spans = ranges(objectives, layers);
  const height = (value, column) => {
    const share = shareOf(value, ...spans[column]);
    return objectives[column].maximize ? 1 - share : share;
  };
  const strokes = { earlier: [1, 0.35], predicted: [1, 0.3], front: [1.2, 0.55], chosen: [4, 1] };
  const traces = layers.map((layer) => {
    const { role, points, opacity = 1 } = layer;
    const [thickness, strength] = strokes[role];
    const along = (value) => points.flatMap((point) => [...point.map(value), null]);
    const templates = objectives.map((goal, column) =>
      hover(layer.name, hoverLine(goal, "customdata", spans[column])),
    );
    const isLive = role === "front" || role === "chosen";
    return trace(layer, {
      x: along((_, column) => column),
      y: along(height),
      ...(isLive
        ? {
            customdata: along((value) => value),
            hovertemplate: along((_, column) => templates[column]),
          }
        : { hoverinfo: "skip" }),
      mode: "lines",
      line: { width: thickness, color: colour(role, strength * opacity) },
      // Behind a front, as many lines again would hide it. A click on the legend shows them.
      visible: role !== "predicted" || layers.every((other) => other.role !== "front") || "legendonly",
    });
  });
  const room = width / objectives.length;
  const ends = objectives.flatMap((_, column) =>
    spans[column].map((value, end) => {
      const y = Number(Boolean(end) !== objectives[column].maximize);
      const text = number(value, spans[column][1] - spans[column][0], BRIEF);
      const [yanchor, textangle] = [y ? "bottom" : "top", room < 60 ? -90 : 0];
      return { x: column, y, text, yanchor, textangle, showarrow: false, bgcolor: colour("card", 0.8) };
    }),
  );
  const margin = room < 60 ? 0.36 : 0.09;
  const xaxis = axis({
    tickvals: [...objectives.keys()],
    ticktext: objectives.map((goal) => shortened(goal.name, room < 70 ? 14 : Math.floor(room / 7.5))),
    tickangle: room < 70 ? -45 : 0,
    range: [-0.3, objectives.length - 0.7],
    gridcolor: colour("muted", 0.6),
  });
  const yaxis = axis({
    title: "← better",
    range: [-margin, 1 + margin],
    showgrid: false,
    showticklabels: false,
  });
  return [traces, { xaxis, yaxis, annotations: ends }];
}
