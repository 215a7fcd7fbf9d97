// A mark is what one point or tile shows: { row, rows, sources, value, error }. It is the mean of
// its `rows`, and is placed by the first, its `row`. `sources` also has those that it was chosen
// among. Collapsing follows report/comparison.py, and the browser's tests compare the two.

import { RULE } from "dom.js";
import { groupBy, keyOf } from "groups.js";

export function marksOf(scenario, measure, rows) {
  return rows.map((row) => ({ row, rows: [row], sources: [row], ...scenario.estimate(measure, row) }));
}

/** The rows in the cells that all the estimators of their setting have. */
export function inSharedCells(rows, kept, cell) {
  const ofSetting = kept.filter((axis) => axis.of !== "estimator");
  const estimators = (some) => new Set(some.map((row) => keyOf(kept, row))).size;
  const shared = groupBy(rows, (row) => keyOf(ofSetting, row)).flatMap((setting) => {
    const all = estimators(setting);
    return groupBy(setting, (row) => cell.codes[row]).filter((own) => estimators(own) === all);
  });
  return shared.flat().sort((a, b) => a - b);
}

/** Collapses each [axis, how] in turn, within the groups that the axes `kept` make. */
export function reduced(marks, reductions, kept) {
  reductions.forEach(([axis, how], step) => {
    const remaining = [...kept, ...reductions.slice(step + 1).map(([later]) => later)];
    marks = groupBy(marks, (mark) => keyOf(remaining, mark.row)).map((group) => ({
      ...(how === "mean" ? mean(group, axis) : extreme(group, how === "max" ? 1 : -1)),
      sources: group.flatMap((mark) => mark.sources),
    }));
  });
  return marks;
}

/** A missing value wins: to skip the cell where every fit failed would flatter the estimator. */
function extreme(group, sign) {
  const score = (mark) => (Number.isNaN(mark.value) ? Infinity : sign * mark.value);
  return group.reduce((best, mark) => (score(mark) > score(best) ? mark : best));
}

/** Errors from independent data add in squares. Others may add up in full, so that is the bound. */
function mean(group, axis) {
  const power = axis.isIndependent ? 2 : 1;
  const total = (term) => group.reduce((sum, mark) => sum + term(mark), 0);
  const value = total((mark) => mark.value) / group.length;
  const error = total((mark) => mark.error ** power) ** (1 / power) / group.length;
  return { row: group[0].row, rows: group.flatMap((mark) => mark.rows), value, error };
}

/** As in the figures: on a log scale the band is that of the logarithm, and never reaches zero. */
export function band({ value, error }, { isLog, isShare }) {
  const reach = RULE.z * (Number.isFinite(error) ? error : 0);
  const factor = Math.exp(Math.min(reach / value, 5));
  const ends = isLog ? [value / factor, value * factor] : [value - reach, value + reach];
  return isShare ? ends.map((end) => Math.min(Math.max(end, 0), 1)) : ends;
}
