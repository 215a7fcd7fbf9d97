// The sentences under the chart: what is fixed, what the page decided, and what it cannot show.

import { varies } from "groups.js";
import { Z } from "marks.js";
import { count, describe, list } from "words.js";

/** They say again what the estimator's name says, or what goes without saying. */
const UNSAID = ["method", "function", "criterion", "theta", "fitted_family", "fitted_rotation"];

export function notesOn(scenario, { view, layout, scales }) {
  return [
    setting(scenario, layout.rows),
    uncertainty(layout, scales),
    references(scenario, layout),
    ...arrangement(layout),
    view.logValue &&
      !scales.isLog &&
      "The measure's scale is linear, because it holds zero or less.",
    view.logX &&
      layout.kind === "lines" &&
      !scales.isLogX &&
      "x is linear, because it holds zero or less.",
    ...omissions(scenario, layout),
  ];
}

function setting(scenario, rows) {
  const isTold = (axis) => !axis.isKey && !UNSAID.includes(axis.name);
  const isNews = (axis) =>
    scenario.choices.includes(axis) || axis.name === "estimator" || axis.isEssential;
  const fixed = scenario.axes.filter((axis) => isTold(axis) && isNews(axis) && !varies(axis, rows));
  const replicates = count(scenario.numbers.get("replicates")[rows[0]], "replicate");
  return `Setting: ${[describe(fixed, rows[0]), replicates].filter(Boolean).join("; ")}.`;
}

function uncertainty({ kind, reductions }, { hasBands }) {
  const isBound = reductions.some(([axis, how]) => how === "mean" && !axis.isIndependent);
  const shown = {
    lines: hasBands ? `Bands: ±${Z} Monte Carlo standard errors.` : "",
    points: hasBands ? `Bars: ±${Z} Monte Carlo standard errors.` : "",
    map: "Every value has an equal tile, however unevenly the values are spaced.",
  };
  const bound = isBound
    ? " The rows of a mean may share their data, so its error is an upper bound."
    : "";
  return `${shown[kind]} Hover for a value ± one standard error.${bound}`;
}

/** A paired measure means little without the estimator that it is compared with. */
function references(scenario, { measure, rows }) {
  if (!measure.isPaired) return "";
  const names = scenario
    .axis("reference")
    .levelsIn(rows)
    .map((level) => level.word);
  return `Each estimator is compared with the first in its cell: ${names.join(", or ")}.`;
}

function arrangement({ automatic, dashes, followers, x, kind, rows }) {
  const symbols = (axes) => list(axes.map((axis) => axis.symbol));
  const apart = (axes, by) =>
    axes.length && `So that no rows are mixed, ${by} also tell apart ${symbols(axes)}.`;
  const following = followers.filter((axis) => axis.of === "cell");
  return [
    apart(
      automatic.filter((axis) => !dashes.includes(axis)),
      "panels",
    ),
    apart(
      automatic.filter((axis) => dashes.includes(axis)),
      "dashes",
    ),
    following.length && `Changing along with the axes shown: ${symbols(following)}.`,
    kind === "lines" &&
      rows.some((row) => !x.appliesTo(row)) &&
      `A level line is a result without ${x.symbol}.`,
  ];
}

function omissions(scenario, { rows, marks, unplaced, x, y }) {
  const failed = rows.reduce((sum, row) => sum + scenario.numbers.get("failed")[row], 0);
  const missing = marks.filter((mark) => Number.isNaN(mark.value)).length;
  return [
    failed && `Left out of the measure: ${count(failed, "failed fit")}.`,
    missing && `Missing: ${count(missing, "value")}.`,
    unplaced &&
      `Not on the map, for want of ${x.symbol} or ${y.symbol}: ${count(unplaced, "row")}.`,
  ];
}
