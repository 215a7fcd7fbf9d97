// The sentences under the chart: what is fixed, what the page decided, and what it cannot show.

import { RULE } from "dom.js";
import { groupBy, varies } from "groups.js";
import { count, describe, list, number } from "words.js";

export function notesOn(scenario, { view, layout, scales }) {
  return [
    setting(scenario, layout.rows),
    uncertainty(layout),
    references(scenario, layout),
    ...arrangement(layout),
    view.logValue &&
      !scales.isLog &&
      "The measure's scale is linear, because it holds zero or less.",
    view.logX &&
      layout.kind === "lines" &&
      !scales.isLogX &&
      "x is linear, because it holds zero or less.",
    ...omissions(scenario, view, layout),
  ];
}

function setting(scenario, rows) {
  const fixed = scenario.axes.filter((axis) => axis.isSaid && !varies(axis, rows));
  const replicates = count(scenario.numbers.get("replicates")[rows[0]], "replicate");
  return `Setting: ${[describe(fixed, rows[0]), replicates].filter(Boolean).join("; ")}.`;
}

function uncertainty({ kind, reductions }) {
  const isBound = reductions.some(([axis, how]) => how === "mean" && !axis.isIndependent);
  const shown = {
    lines: `Bands: ±${RULE.z} Monte Carlo standard errors.`,
    points: `Bars: ±${RULE.z} Monte Carlo standard errors.`,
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

/** All that the filters keep and the chart does not show. */
export function omissions(scenario, view, { measure, rows, marks, unplaced, x, y }) {
  const [estimator, label] = ["estimator", "label"].map((name) => scenario.axis(name));
  const byName = (some) => groupBy(some, (row) => estimator.codes[row]);
  const named = (some) => byName(some).map(([row]) => estimator.at(row).word);
  const failures = byName(rows)
    .map((own) => [scenario.total("failed", own), scenario.total("replicates", own), named(own)])
    .filter(([failed]) => failed)
    .map(([failed, all, name]) => `${number(failed)} of ${count(all, "fit")} by ${name}`);
  const missing = marks.filter((mark) => Number.isNaN(mark.value)).map((mark) => mark.row);
  const shown = new Set(label.levelsIn(scenario.matching(view.where)));
  const absent = scenario
    .matching([...view.where].filter(([name]) => name !== "estimand"))
    .filter((row) => !shown.has(label.at(row)));
  return [
    failures.length && `Failed, and left out: ${failures.join("; ")}.`,
    missing.length && `${measure.title} is missing for some or all of: ${named(missing).join("; ")}.`,
    absent.length && `No estimate of this estimand, so not shown: ${named(absent).join("; ")}.`,
    unplaced &&
      `Not on the map, for want of ${x.symbol} or ${y.symbol}: ${count(unplaced, "row")}.`,
  ];
}

/** Which cells a collapse leaves out, if any. */
export function unsharedCells(scenario, { placed, rows, reductions }) {
  if (rows.length === placed.length) return "";
  const used = new Set(rows);
  const cells = (some) => scenario.axis("cell").levelsIn(some).length;
  const lost = reductions
    .filter(([axis]) => axis.of === "cell")
    .flatMap(([axis]) => axis.levelsIn(placed).filter((x) => !axis.levelsIn(rows).includes(x)));
  const names = lost.length ? ` (${lost.map((level) => level.phrase).join("; ")})` : "";
  const others = cells(placed.filter((row) => !used.has(row)));
  return `Only the cells that all the estimators share are used, which leaves out ${others} of ${cells(placed)}${names}.`;
}
