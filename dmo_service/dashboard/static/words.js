/** Numbers and states, as people read them. */

export const NONE = "–";
/** Significant digits where room is short. */
export const BRIEF = 3;

/** The most urgent first. */
export const STATES = {
  damaged: { label: "Damaged", tone: "bad", meaning: "its stored state cannot be read" },
  failing: { label: "Failing", tone: "bad", meaning: "most evaluations fail" },
  lost: { label: "Front lost", tone: "bad", meaning: "no usable front is being found" },
  searching: { label: "Searching", tone: "warning", meaning: "no feasible point yet" },
  tracking: { label: "Tracking", tone: "good", meaning: "the front is current" },
  predicted: { label: "Predicted", meaning: "waiting for results" },
  new: { label: "Not started", meaning: "waiting for the first change" },
};

const formats = new Map();

/** At least `fewest` significant digits, and more where the `size` is large beside the `span` it moves in. */
export function digitsFor(size, span, fewest = 5) {
  const extra = span > 0 && size > span ? Math.floor(Math.log10(size / span)) : 0;
  return Math.min(fewest + extra, 15);
}

export function number(value, span, fewest) {
  if (value === null || value === undefined) return NONE;
  const size = Math.abs(value);
  const digits = digitsFor(size, span, fewest);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(digits)).toExponential();
  if (!formats.has(digits)) {
    const options = {
      maximumSignificantDigits: digits,
      maximumFractionDigits: 0,
      roundingPriority: "morePrecision",
    };
    formats.set(digits, new Intl.NumberFormat("en", options));
  }
  return formats.get(digits).format(value + 0); // -0 becomes 0
}

export function valueOf(variable, value, fewest) {
  return variable.options?.[value] ?? number(value, variable.high - variable.low, fewest);
}

export function percent(share) {
  if (!Number.isFinite(share)) return NONE;
  // A few failures must not round to none, nor to all.
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${Number((100 * share).toFixed(1))}%`;
}

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** The largest unit of which `seconds` makes at least three. */
export function timeUnit(seconds) {
  const units = [
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
  ];
  return units.find(([, length]) => seconds >= 3 * length) ?? ["s", 1];
}

export function duration(seconds) {
  const [unit, length] = timeUnit(seconds);
  return `${Math.floor(seconds / length)} ${unit}`;
}
