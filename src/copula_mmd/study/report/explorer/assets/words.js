// Numbers and phrases for a reader, and the notes under the chart.

import { RULE } from "dom.js";
import { groupBy, varies } from "scenario.js";

/** By the number of significant digits. Making a format costs far more than using it. */
const FORMATS = {
  2: new Intl.NumberFormat("en", { maximumSignificantDigits: 2 }),
  4: new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }),
};

export function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "missing";
  const isExtreme = value !== 0 && (Math.abs(value) < 1e-6 || Math.abs(value) >= 1e9);
  const text = isExtreme ? value.toExponential(digits - 1) : FORMATS[digits].format(value || 0);
  return text.replaceAll("-", "−");
}

export function withError({ value, error }) {
  const isKnown = Number.isFinite(value) && Number.isFinite(error);
  return isKnown ? `${number(value)} ±\u00a0${number(error, 2)}` : number(value);
}

export function count(size, noun) {
  return `${size.toLocaleString("en")} ${noun}${size === 1 ? "" : "s"}`;
}

export function list(words) {
  return new Intl.ListFormat("en-GB").format(words);
}

/** Joins the parts that are not empty or false. */
export function joined(parts, separator = ", ") {
  return parts.filter(Boolean).join(separator);
}

/** Returns a row's levels in words, such as "Frank, ε = 0.05". */
export function describe(axes, row) {
  return joined(axes.map((axis) => axis.at(row).phrase));
}

export function measureTitle({ measure, reductions }) {
  const steps = reductions.map(([axis, how]) => `${RULE.reductions[how]} over ${axis.symbol}`);
  return [measure.fullTitle, ...steps].join(", ");
}

/** Returns the text under the chart: what is fixed, what the page chose, and what is not shown. */
export function notesOn(scenario, { view, layout, scales }) {
  const { rows, kind, measure, reductions } = layout;
  const fixed = scenario.axes.filter((axis) => axis.isSaid && !varies(axis, rows));
  const replicates = count(scenario.numbers.get("replicates")[rows[0]], "replicate");
  const isBound = reductions.some(([axis, how]) => how === "mean" && !axis.isIndependent);
  const isLinearX = view.logX && kind === "lines" && !scales.isLogX;
  const notes = [
    `Setting: ${joined([describe(fixed, rows[0]), replicates], "; ")}.`,
    kind === "map"
      ? "Every value has an equal tile, however unevenly the values are spaced."
      : `${kind === "lines" ? "Bands" : "Bars"}: ±${RULE.z} Monte Carlo standard errors.`,
    "Hover for a value ± one standard error.",
    isBound && "The rows of a mean may share their data, so its error is an upper bound.",
    measure.isPaired && references(scenario.axis("reference").levelsIn(rows)),
    ...arrangement(layout),
    view.logValue && !scales.isLog && "The measure's scale is linear, because it holds zero or less.",
    isLinearX && "x is linear, because it holds zero or less.",
    omissions(scenario, view, layout),
  ];
  return joined(notes, " ");
}

function references(levels) {
  const names = levels.map((level) => level.word).join(", or ");
  return `Each estimator is compared with the first in its cell: ${names}.`;
}

function arrangement({ automatic, dashes, followers, x, kind, rows }) {
  const symbols = (axes) => list(axes.map((axis) => axis.symbol));
  const inPanels = automatic.filter((axis) => !dashes.includes(axis));
  const inDashes = automatic.filter((axis) => dashes.includes(axis));
  const following = followers.filter((axis) => axis.of === "cell");
  const hasLevelLine = kind === "lines" && rows.some((row) => !x.appliesTo(row));
  return [
    inPanels.length && `So that no rows are mixed, panels also tell apart ${symbols(inPanels)}.`,
    inDashes.length && `So that no rows are mixed, dashes also tell apart ${symbols(inDashes)}.`,
    following.length && `Changing along with the axes shown: ${symbols(following)}.`,
    hasLevelLine && `A level line is a result without ${x.symbol}.`,
  ];
}

/** Names all that the filters keep and the chart does not show. */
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
  const notes = [
    failures.length && `Failed, and left out: ${failures.join("; ")}.`,
    missing.length && `${measure.title} is missing for some or all of: ${named(missing).join("; ")}.`,
    absent.length && `No estimate of this estimand, so not shown: ${named(absent).join("; ")}.`,
    unplaced && `Not on the map, for want of ${x.symbol} or ${y.symbol}: ${count(unplaced, "row")}.`,
  ];
  return joined(notes, " ");
}

/** Says which cells a collapse leaves out, if any. */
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
