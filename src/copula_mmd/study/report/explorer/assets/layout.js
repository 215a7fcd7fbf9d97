// Decides which rows share a panel, a colour and a dash pattern. An axis that varies and has no
// role gets one, so no two rows are ever drawn in one place, or averaged, unless the view says so.

import { ABSENT, byCodes, groupBy, keyOf, Partition, varies } from "scenario.js";

/** In a panel's key: the row belongs in the panels of every level, as CML does for a scale. */
const EVERY = -1;

/** Lengths of ink and gap, in pixels. */
export const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [14, 4], [4, 6]];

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
  const asked = [view.x, view.y, view.colour, view.dashes, ...view.panels].filter(Boolean).map(axis);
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
 * Returns the axes that need a role and have none. A name needs one even where a swept number tells
 * its rows apart: two families with different τ's must not be joined in one line, or one maximum.
 */
function hiddenAxes(scenario, rows, taken, swept) {
  const all = new Partition(rows, taken);
  const fixed = taken.filter((axis) => !(axis.isNumeric && swept.includes(axis)));
  const unswept = new Partition(rows, fixed);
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
    const key = (pattern) => place.codes.map((code, i) => (pattern[i] ? EVERY : code)).join();
    const found = new Set(patterns.map((pattern) => places.get(key(pattern))));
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

// A mark is what one point or tile shows: { row, rows, sources, value, error }. It is the mean of
// its `rows`, and is placed by the first, its `row`. `sources` also has those that it was chosen
// among. Collapsing follows the rule of the tables, and the browser's tests compare the two.

function marksOf(scenario, measure, rows) {
  return rows.map((row) => ({ row, rows: [row], sources: [row], ...scenario.estimate(measure, row) }));
}

/** Returns the rows in the cells that all the estimators of their setting have. */
function inSharedCells(rows, kept, cell) {
  const ofSetting = kept.filter((axis) => axis.of !== "estimator");
  const estimators = (some) => new Set(some.map((row) => keyOf(kept, row))).size;
  const shared = groupBy(rows, (row) => keyOf(ofSetting, row)).flatMap((setting) => {
    const all = estimators(setting);
    return groupBy(setting, (row) => cell.codes[row]).filter((own) => estimators(own) === all);
  });
  return shared.flat().sort((a, b) => a - b);
}

/** Collapses each [axis, how] in turn, within the groups that the axes `kept` make. */
function reduced(marks, reductions, kept) {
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
