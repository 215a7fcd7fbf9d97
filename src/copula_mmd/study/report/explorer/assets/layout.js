// Decides which rows share a panel, a colour and a dash pattern. An axis that varies and has no
// role gets one, so no two rows are ever drawn in one place, or averaged, unless the view says so.

import { byCodes, groupBy, keyOf, Partition, varies } from "groups.js";
import { DASHES } from "looks.js";
import { inSharedCells, marksOf, reduced } from "marks.js";
import { ABSENT } from "scenario.js";

/** In a panel's key: the row belongs in the panels of every level, as CML does for a scale. */
const EVERY = -1;

export function arrange(scenario, view) {
  const isUnscaled = view.reduce.has("scale");
  const axis = (name) =>
    scenario.axis(isUnscaled && name === "estimator" ? "estimator without scale" : name);
  const [x, y, estimator] = [axis(view.x), axis(view.y), axis("estimator")];
  const matching = scenario.matching(view.where);
  const placed = y ? matching.filter((row) => x.appliesTo(row) && y.appliesTo(row)) : matching;
  const isRange = x.isNumeric && x.levelsIn(placed).filter(({ id }) => id !== ABSENT).length > 1;
  const kind = y ? "map" : isRange && !view.points ? "lines" : "points";

  const reductions = [...view.reduce].map(([name, how]) => [axis(name), how]);
  const collapsed = reductions.map(([own]) => own);
  const asked = [view.x, view.y, view.colour, view.dashes, ...view.panels]
    .filter(Boolean)
    .map(axis);
  let colour = axis(view.colour);
  if (!y && !colour && ![...asked, ...collapsed].includes(estimator) && varies(estimator, placed)) {
    colour = estimator;
  }
  // Where colours stand for kernels, CML has none, and appears under its own name.
  const hasBaselines = colour?.of === "estimator" && !collapsed.includes(estimator);
  const baselines = hasBaselines ? [baselineAxis(colour, estimator)] : [];
  const taken = [...asked, colour, ...baselines].filter(Boolean);
  const free = hiddenAxes(scenario, placed, [...taken, ...collapsed], [x, y, ...collapsed]);
  const kept = [...taken, ...free];
  const rows = collapsed.length ? inSharedCells(placed, kept, axis("cell")) : placed;
  const marks = reduced(marksOf(scenario, view.measure, rows), reductions, kept);

  const options = y ? [] : free.filter((own) => own.of === "estimator");
  if (!y && !colour && options.length && !options[0].isKey) colour = options.shift();
  const isPlain = x === estimator || !(varies(estimator, rows) || asked.includes(estimator));
  if (!y && !colour && isPlain) colour = estimator;
  const dashes = kind === "lines" ? dashAxes(axis(view.dashes), options, rows) : [];
  const series = [colour, ...baselines, ...dashes].filter(Boolean);
  const facets = [...free, ...asked].filter((own) => ![x, y, ...series].includes(own));
  const shown = [x, y, ...series, ...facets, ...collapsed];
  return {
    ...{ kind, isRange, x, y, estimator, colour, hasBaselines, dashes, series, facets },
    ...{ reductions, placed, rows, marks },
    measure: measureOf(scenario, view.measure, matching),
    panels: panelsOf(marks, facets, series),
    automatic: free.filter((own) => own !== colour),
    followers: scenario.choices.filter((own) => !shown.includes(own) && varies(own, rows)),
    unplaced: matching.length - placed.length,
  };
}

/** Where the rows have one estimand, the measure's title names it. */
function measureOf(scenario, name, rows) {
  const [measure, estimands] = [scenario.measure(name), scenario.axis("estimand").levelsIn(rows)];
  const fullTitle = estimands.length === 1 ? measure.titles[estimands[0].code] : measure.title;
  return { ...measure, fullTitle };
}

function baselineAxis(colour, estimator) {
  const none = estimator.levels.length;
  return {
    of: "estimator",
    levels: [...estimator.levels, { id: ABSENT }],
    codes: estimator.codes.map((code, row) => (colour.appliesTo(row) ? none : code)),
  };
}

/**
 * The axes without a role that need one. A name needs one even where a swept number would tell its
 * rows apart: two families with different τ's must not be joined in one line, or one maximum.
 */
function hiddenAxes(scenario, rows, taken, swept) {
  const all = new Partition(rows, taken);
  const unswept = new Partition(
    rows,
    taken.filter((axis) => !(axis.isNumeric && swept.includes(axis))),
  );
  const free = [];
  for (const axis of scenario.axes) {
    // Clean data are where a line against ε starts.
    const counts = (row) => !(axis.name === "contamination" && axis.at(row).id === "none");
    const isName = !axis.isNumeric && !axis.isKey;
    if (all.isSplitBy(axis) || (isName && unswept.isSplitBy(axis, counts))) {
      free.push(axis);
      all.add(axis);
      unswept.add(axis);
    }
  }
  return free;
}

/** The estimators' remaining options become dashes, unless patterns would then repeat. */
function dashAxes(asked, options, rows) {
  const fits = (axes) => new Set(rows.map((row) => keyOf(axes, row))).size <= DASHES.length;
  const own = asked ? [asked] : [];
  return [[...own, ...options], own].find(fits) ?? [];
}

/** Each panel has a level of each facet, or none, and a function that gives its marks. */
function panelsOf(marks, facets, series) {
  const places = new Map();
  for (const line of groupBy(marks, (mark) => keyOf(series, mark.row))) {
    const never = facets.map((axis) => line.every((mark) => !axis.appliesTo(mark.row)));
    const isEverywhere = facets.map((axis, i) => never[i] && axis.of === "estimator");
    for (const mark of line) {
      const codes = facets.map((axis, i) => (isEverywhere[i] ? EVERY : axis.codes[mark.row]));
      if (!places.has(codes.join())) places.set(codes.join(), { codes, own: [] });
      places.get(codes.join()).own.push(mark);
    }
  }
  // The patterns of EVERY are few, so a panel finds its guests by looking each one up.
  const wild = [...places.values()].map(({ codes }) => codes.map((code) => code === EVERY));
  const patterns = groupBy(wild, (pattern) => pattern.join()).map(([pattern]) => pattern);
  const guestsOf = (place) => {
    const keys = patterns.map((pattern) =>
      place.codes.map((code, i) => (pattern[i] ? EVERY : code)),
    );
    const found = new Set(keys.map((codes) => places.get(codes.join())));
    return [...found].filter((other) => other && other !== place);
  };
  const guests = new Set([...places.values()].flatMap(guestsOf));
  return [...places.values()]
    .filter((place) => !guests.has(place))
    .sort((a, b) => byCodes(a.codes, b.codes))
    .map((place) => ({
      levels: place.codes.map((code, i) => facets[i].levels[code]),
      marks: () => [place, ...guestsOf(place)].flatMap(({ own }) => own),
    }));
}
