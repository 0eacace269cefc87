/** What all charts share. They are SVG only: Plotly's WebGL charts need `eval`, and a graphics card. */

const CONFIG = { displayModeBar: false, doubleClick: "autosize", showTips: false };

/** Plotly reads tags, entities and templates in any label. Every name from a user goes through here. */
export const plain = (text) => text.replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export function shortened(text, length) {
  const letters = [...text];
  return plain(letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text);
}

/** A colour of the style sheet. */
export function colour(name, opacity = 1) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const channels = [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
  return `rgba(${channels}, ${opacity})`;
}

export function axis({ title, ...more } = {}) {
  return {
    type: "linear",
    title: { text: title, standoff: 8 },
    gridcolor: colour("line"),
    zeroline: false,
    automargin: true,
    ticklabeloverflow: "allow",
    ticklabelstandoff: 3,
    exponentformat: "e",
    minexponent: 6,
    separatethousands: true,
    ...more,
  };
}

export function extent(values) {
  return values.reduce(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)],
    [Infinity, -Infinity],
  );
}

/** Where `value` lies from `low` to `high`. Halved first, so that the difference cannot overflow. */
export const shareOf = (value, low, high) =>
  high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;

export function plot(node, traces, layout) {
  const base = {
    width: node.clientWidth,
    height: node.clientHeight,
    margin: { l: 10, r: 10, t: 34, b: 10 },
    font: { family: getComputedStyle(node).fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("line"), font: { color: colour("text") } },
    // A refresh keeps the reader's zoom.
    uirevision: "kept",
  };
  Plotly.react(node, traces, { ...base, ...layout }, CONFIG);
}

/** A sentence in place of a chart. */
export function plotNothing(node, text) {
  const annotations = [
    { text: plain(text), xref: "paper", yref: "paper", showarrow: false, font: { size: 14 } },
  ];
  plot(node, [], { xaxis: { visible: false }, yaxis: { visible: false }, annotations });
}

/** A filled band between two lines. It breaks wherever they hold null. */
export function band(x, lows, highs, fillcolor) {
  const outline = { x: [], y: [] };
  for (let start = 0, stop = 0; stop <= x.length; stop++) {
    if (stop < x.length && lows[stop] !== null) continue;
    const run = x.slice(start, stop);
    outline.x.push(...run, ...run.toReversed(), null);
    outline.y.push(...lows.slice(start, stop), ...highs.slice(start, stop).reverse(), null);
    start = stop + 1;
  }
  const line = { width: 1, color: fillcolor };
  return { ...outline, mode: "lines", line, fill: "toself", fillcolor, hoverinfo: "skip", showlegend: false };
}
