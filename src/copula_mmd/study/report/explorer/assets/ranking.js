// The estimators of one cell in order, each compared with one of them.

import { compare, storedPair } from "comparison.js";
import { byId, checkbox, element, menu, sentences, table } from "dom.js";
import { freeAxes, groupBy } from "groups.js";
import { Z } from "marks.js";
import { count, describe, number } from "words.js";

const MAX_ROWS = 2000;

const USUAL_LEVEL = Number(document.documentElement.dataset.usualLevel);

/** The order of a measure's `aim`, as conventions.py has it. The least score comes first. */
function orderOf(scenario, { aim }) {
  if (aim === "min") return { words: "smallest first", score: ({ value }) => value };
  if (aim === "max") return { words: "largest first", score: ({ value }) => -value };
  if (aim === "level") {
    const levelOf = (row) => scenario.axis("level")?.at(row).number ?? USUAL_LEVEL;
    const score = ({ value, row }) => Math.abs(value - levelOf(row));
    return { words: "nearest to its level first", score };
  }
  return { words: `nearest to ${number(aim)} first`, score: ({ value }) => Math.abs(value - aim) };
}

/** Returns the parts of the link that these results lack. `go` changes the state. */
export function drawRanking(scenario, state, layout, go) {
  const { anchor, ignored } = chosenRow(scenario, state, layout);
  const [cell, estimand, label] = ["cell", "estimand", "label"].map((name) => scenario.axis(name));
  const inCell = scenario.matching({
    cell: [cell.at(anchor).id],
    estimand: [estimand.at(anchor).id],
  });
  const isOfEstimator = ([name]) => scenario.axis(name).of === "estimator";
  const kept = scenario.matching(
    Object.fromEntries(Object.entries(state.view.where).filter(isOfEstimator)),
    inCell,
  );

  // The RMSE would give the order of the MSE, without its paired errors.
  const measures = scenario.measures.filter(
    (measure) => !measure.isPaired && measure.name !== "rmse",
  );
  const measure =
    measures.find(({ name }) => name === state.rank) ?? scenario.measure("mse") ?? measures[0];
  const ranked = rank(scenario, measure, state.filtered && kept.length ? kept : inCell);
  const versus =
    inCell.find((row) => label.at(row).id === state.versus) ??
    defaultVersus(scenario, ranked, inCell);
  const names = namesOf(scenario, inCell);

  const cellAxes = scenario.choices.filter((axis) => axis.of !== "estimator");
  const isTold = (axis) => axis.of === "cell" && (axis.isEssential || cellAxes.includes(axis));
  const told = [...scenario.axes.filter(isTold), estimand];
  byId("ranking-cell").textContent =
    `${describe(told, anchor)}. Click a point or a tile above, or choose here.`;
  byId("ranking-controls").replaceChildren(
    ...cellMenus(scenario, freeAxes(cellAxes, scenario.rows), anchor, go),
    menu(
      "rank",
      "Rank by",
      measures.map(({ name, title }) => [name, title]),
      measure.name,
      (rank) => go({ rank }),
    ),
    menu(
      "versus",
      "Compare with",
      inCell.map((row) => [label.at(row).id, names.get(row)]),
      label.at(versus).id,
      (id) => go({ versus: id }),
    ),
    kept.length && kept.length < inCell.length
      ? checkbox("filtered", "Only those that the filters keep", Boolean(state.filtered), (isOn) =>
          go({ filtered: isOn ? 1 : "" }),
        )
      : "",
  );
  drawTable(scenario, measure, ranked, versus, names);
  return ignored;
}

/** A row of the cell that the link names, or else of one from the middle of the view. */
function chosenRow(scenario, state, layout) {
  const shown = layout.rows.length ? layout.rows : scenario.rows;
  const ofTau = scenario.matching({ estimand: ["tau"] }, shown);
  const some = ofTau.length ? ofTau : shown;
  const middle = some[Math.floor(some.length / 2)];
  if (!state.cell) return { anchor: middle, ignored: [] };
  const [anchor] = scenario.matching({ cell: [state.cell], estimand: [state.estimand || "tau"] });
  return anchor === undefined
    ? { anchor: middle, ignored: [`cell ${state.cell}`] }
    : { anchor, ignored: [] };
}

/** Cells need not fill a grid, so a choice leads to the nearest cell that has that value. */
function cellMenus(scenario, axes, anchor, go) {
  const agreement = (row) => axes.filter((axis) => axis.codes[row] === axis.codes[anchor]).length;
  const choose = (axis, id) => {
    const candidates = scenario.matching({ [axis.name]: [id] });
    const nearest = candidates.reduce((best, row) =>
      agreement(row) > agreement(best) ? row : best,
    );
    go({
      cell: scenario.axis("cell").at(nearest).id,
      estimand: scenario.axis("estimand").at(nearest).id,
    });
  };
  return axes.map((axis) => {
    const options = axis.levels.map((level) => [level.id, level.word]);
    return menu(`cell.${axis.name}`, axis.title, options, axis.at(anchor).id, (id) =>
      choose(axis, id),
    );
  });
}

/** Equal values share a place. A row without a value comes last, and has none. */
function rank(scenario, measure, rows) {
  const { score } = orderOf(scenario, measure);
  const entries = rows.map((row) => ({ row, ...scenario.estimate(measure.name, row) }));
  const known = entries
    .filter(({ value }) => !Number.isNaN(value))
    .sort((a, b) => score(a) - score(b));
  known.forEach((entry, i) => {
    const isLevel = i > 0 && score(known[i - 1]) === score(entry);
    entry.place = isLevel ? known[i - 1].place : i + 1;
  });
  return [...known, ...entries.filter(({ value }) => Number.isNaN(value))];
}

/** The leader if it is paired with all the others, and else the cell's first, which always is. */
function defaultVersus(scenario, ranked, inCell) {
  const leader = ranked[0].row;
  const isPaired = ranked.every(({ row }) => row === leader || storedPair(scenario, row, leader));
  return isPaired ? leader : inCell[0];
}

/** Each estimator's name, with the options that set it apart from its namesakes. */
function namesOf(scenario, rows) {
  const estimator = scenario.axis("estimator");
  const names = new Map();
  for (const namesakes of groupBy(rows, (row) => estimator.codes[row])) {
    const axes = [estimator, ...freeAxes(scenario.axes, namesakes)];
    for (const row of namesakes) names.set(row, describe(axes, row));
  }
  return names;
}

function drawTable(scenario, measure, ranked, versus, names) {
  const hasRatio = measure.name === "mse";
  const shown = ranked.slice(0, MAX_ROWS);
  const comparisons = shown.map(({ row }) =>
    row === versus ? null : compare(scenario, measure.name, row, versus),
  );
  const made = comparisons.filter((own) => Number.isFinite(own?.difference.value));
  const lines = shown.map((entry, i) => {
    const failed = scenario.numbers.get("failed")[entry.row];
    const name = names.get(entry.row) + (failed ? ` (${count(failed, "fit")} failed)` : "");
    return [
      entry.place ?? "",
      name,
      estimateCell(entry),
      ...comparisonCells(comparisons[i], hasRatio),
    ];
  });
  const headers = [
    "Rank",
    "Estimator",
    measure.title,
    ...(hasRatio ? ["Ratio"] : []),
    "Difference",
    "Its error",
    "Verdict",
  ];
  const result = table(headers, lines);
  result.tBodies[0].rows[shown.findIndex(({ row }) => row === versus)]?.classList.add("chosen");
  byId("ranking-table").replaceChildren(result);

  byId("ranking-notes").replaceChildren(
    sentences([
      `${measure.title}, ${orderOf(scenario, measure).words}, ± one Monte Carlo standard error.`,
      `Each is compared with ${names.get(versus)}.`,
      made.some((own) => own.isPaired) &&
        "A paired error takes into account that the two were fitted to the same data sets.",
      made.some((own) => !own.isPaired) &&
        "An unpaired error treats the two as independent, though they share their data, and is usually too large. In a cell with this many estimators, only the pairs with the first one are stored.",
      `A verdict of higher or lower means more than ${Z} errors, with no allowance for the number of comparisons.`,
      ranked.length > shown.length &&
        `These are the first ${MAX_ROWS} of ${count(ranked.length, "estimator")}.`,
    ]),
  );
}

function estimateCell({ value, error }) {
  const isKnown = Number.isFinite(value) && Number.isFinite(error);
  return element(
    "span",
    {},
    number(value),
    isKnown ? element("small", {}, ` ± ${number(error, 2)}`) : "",
  );
}

function comparisonCells(comparison, hasRatio) {
  if (!comparison) return [...(hasRatio ? [""] : []), "", "", "compared with"];
  const { ratio, difference, isPaired } = comparison;
  const estimates = hasRatio ? [ratio, difference] : [difference];
  const kind = Number.isFinite(difference.value) ? (isPaired ? "paired" : "unpaired") : "";
  return [...estimates.map(estimateCell), kind, verdict(difference)];
}

function verdict({ value, error }) {
  if (!Number.isFinite(value + error)) return "";
  if (Math.abs(value) <= Z * error) return "within the error";
  return value > 0 ? "higher" : "lower";
}
