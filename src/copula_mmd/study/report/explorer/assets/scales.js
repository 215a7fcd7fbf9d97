// The ranges that all panels share.

import { band } from "marks.js";

const MOST_TICKS = 6;

/** A scale that holds zero or less stays linear. */
export function scalesOf(layout, view) {
  const along = layout.x
    .levelsIn(layout.rows)
    .map((level) => level.number)
    .filter((x) => x !== null);
  const scales = {
    along,
    isLogX: Boolean(view.logX) && layout.kind === "lines" && along[0] > 0,
    isLog: Boolean(view.logValue) && !layout.marks.some((mark) => mark.value <= 0),
    isShare: layout.measure.isShare,
    hasBands: layout.kind !== "map",
  };
  return { ...scales, range: extent(heightsOf(layout.marks, scales)) };
}

export function heightsOf(marks, scales) {
  const known = marks.filter((mark) => !Number.isNaN(mark.value));
  return known.flatMap((mark) => (scales.hasBands ? band(mark, scales) : mark.value));
}

export function extent(values) {
  if (!values.length) return [1, 1];
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** With room for the markers at its ends. Plotly takes a logarithmic range as its logarithms. */
export function padded(ends, isLog) {
  const [low, high] = isLog ? ends.map(Math.log10) : ends;
  const margin = 0.04 * (high - low) || 0.1 * Math.abs(high) || 1;
  return [low - margin, high + margin];
}

/** The finest of 1-2-5, 1-3, decades and every few decades that gives only a few values. */
export function roundValues(low, high) {
  const [first, last] = [low, high].map((end) => Math.floor(Math.log10(end)));
  const decades = Array.from({ length: last - first + 1 }, (_, i) => 10 ** (first + i));
  const at = (steps) =>
    decades
      .flatMap((decade) => steps.map((step) => step * decade))
      .filter((x) => low <= x && x <= high);
  const values = [at([1, 2, 5]), at([1, 3])].find((some) => some.length <= MOST_TICKS) ?? at([1]);
  const stride = Math.ceil(values.length / MOST_TICKS);
  return values.filter((_, i) => i % stride === 0);
}
