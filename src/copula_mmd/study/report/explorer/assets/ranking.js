// Says which estimator is best. Every place and outcome comes from rankings.py.

import { byId, element, menu, RULE, table } from "dom.js";
import { freeAxes, groupBy, keyOf, varies } from "scenario.js";
import { count, describe, joined, list, number, withError } from "words.js";

const MAX_ROWS = 2000;
const MOST_NAMED = 3;

/** Draws both answers and the table, and returns the parts of the link that these results lack. */
export function drawRanking(scenario, state, layout, go) {
  const { measure, rows } = layout;
  const keys = ["cell", "estimand"].map((name) => scenario.axis(name));
  const cells = groupBy(rows, (row) => keyOf(keys, row));
  const ignored = state.cell && !keys[0].levels.some(({ id }) => id === state.cell);
  byId("ranking").hidden = !cells.length;
  byId("answer").textContent = cells.length ? overallAnswer(scenario, layout, cells) : "";

  if (cells.length) {
    const ids = ([row]) => keys.map((axis) => axis.at(row).id);
    const isAsked = (cell) => ids(cell).join() === [state.cell, state.estimand || "tau"].join();
    // Until the reader chooses, it is the cell at the right end of the first panel.
    const along = (mark) => layout.x.codes[mark.row];
    const last = layout.panels[0].marks().reduce((a, b) => (along(a) > along(b) ? a : b));
    const chosen = cells.find(isAsked) ?? cells.find((cell) => cell.includes(last.row));
    const ofCells = scenario.axes.filter((axis) => axis.of !== "estimator");
    const varying = freeAxes(ofCells, rows);
    const told = ofCells.filter((axis) => axis.isEssential || varying.includes(axis));
    const options = cells.map(([row], i) => [String(i), describe(varying, row)]);
    const choose = (i) => go({ cell: ids(cells[i])[0], estimand: ids(cells[i])[1] });
    byId("ranking-heading").textContent = `In one setting: ${describe(told, chosen[0])}`;
    byId("ranking-controls").replaceChildren(
      cells.length > 1
        ? menu("cell", "Click the chart, or choose", options, String(cells.indexOf(chosen)), choose)
        : "",
    );
    drawCell(scenario, measure, chosen);
  }
  return ignored ? [`cell ${state.cell}`] : [];
}

/**
 * Returns the rankings among some rows of one cell, each a list of { row, place, outcome, … } in order.
 * Where Python did not compare them with their leader, a ranking has all its rows.
 */
function rankingsOf(scenario, { name }, rows) {
  const rank = (row) => scenario.rank(name, row);
  const entries = (some) => {
    const order = some.toSorted((a, b) => rank(a).place - rank(b).place || a - b);
    return order.map((row) => ({ row, ...rank(row), ...scenario.pair(name, row, order[0]) }));
  };
  const competing = rows.filter((row) => rank(row).place);
  return groupBy(competing, (row) => rank(row).ranking).map((some) => {
    const own = entries(some);
    if (own.slice(1).every((entry) => "outcome" in entry)) return own;
    return entries(scenario.rows.filter((row) => rank(row).ranking === own[0].ranking));
  });
}

const isOpen = (ranking) => ranking.some((entry) => entry.outcome === "undecided");
const isSure = (ranking) => ranking.slice(1).every((entry) => entry.outcome === "worse");
const hasRivals = (ranking) => ranking.length > 1;

/** Counts the settings that each estimator surely wins. A mere lead may be chance. */
function overallAnswer(scenario, { measure, reductions }, cells) {
  const rankings = cells.flatMap((cell) => rankingsOf(scenario, measure, cell)).filter(hasRivals);
  if (rankings.length < 2) return answer(scenario, measure, rankings[0]);
  const tally = (some) =>
    groupBy(some, (ranking) => namesOf(scenario, ranking).get(ranking[0].row))
      .map((won) => [namesOf(scenario, won[0]).get(won[0][0].row), won.length])
      .sort((a, b) => b[1] - a[1]);
  const wins = tally(rankings.filter(isSure));
  const unnamed = wins.slice(MOST_NAMED).reduce((sum, [, won]) => sum + won, 0);
  const close = rankings.filter((ranking) => !isSure(ranking) && !isOpen(ranking));
  const open = rankings.filter(isOpen).length;
  const parts = [
    ...wins.slice(0, MOST_NAMED).map(([name, won], i) => `${name} ${i ? "" : "is surely best "}in ${won}`),
    unnamed && `others in ${unnamed}`,
    close.length && `none is surely best in ${close.length}, though ${tally(close)[0].join(" leads in ")} of them`,
    open && `failed fits leave ${open} undecided`,
  ];
  const which = reductions.length ? " before the collapse" : "";
  const counts = `${measure.fullTitle}, in each of these ${rankings.length} settings${which}: ${joined(parts, "; ")}.`;
  return `${counts} ${widestGap(scenario, rankings)}`.trim();
}

/** Names the widest sure gap, since many narrow wins may stand against a few large losses. */
function widestGap(scenario, rankings) {
  const rows = rankings.map(([leader]) => leader.row);
  const losses = rankings.flatMap((ranking) =>
    ranking.filter((entry) => entry.outcome === "worse").map((entry) => [entry, ranking]),
  );
  const areKnown = losses.length && losses.every(([{ gap }]) => Number.isFinite(gap));
  if (!areKnown || varies(scenario.axis("estimand"), rows)) return "";
  const [loser, ranking] = losses.reduce((a, b) => (a[0].gap >= b[0].gap ? a : b));
  const [behind, ahead] = [loser, ranking[0]].map(({ row }) => namesOf(scenario, ranking).get(row));
  const ofCells = scenario.axes.filter((axis) => axis.of === "cell");
  const where = describe(freeAxes(ofCells, rows), loser.row);
  return `The widest sure gap is ${number(loser.gap, 2)}, by which ${behind} is behind ${ahead}${where && ` (${where})`}.`;
}

function answer(scenario, measure, ranking) {
  if (!measure.hasBest) return `No estimator is called best: “${measure.title}” has no best value.`;
  if (!ranking) return "No setting here has two estimators to compare.";
  const names = namesOf(scenario, ranking);
  const [leader, ...others] = ranking;
  const named = (outcome) => {
    const some = others.filter((entry) => entry.outcome === outcome);
    if (some.length > MOST_NAMED) return count(some.length, "other");
    return list(some.map(({ row }) => names.get(row)));
  };
  const name = names.get(leader.row);
  if (isOpen(ranking))
    return `None is best: between ${name} and ${named("undecided")}, the one ahead failed on replicates that the other fitted.`;
  const surely = isSure(ranking) ? "and surely so" : `but not surely better than ${named("tied")}`;
  return `${measure.fullTitle}: ${name} is best, ${surely}.`;
}

/** Returns each estimator's name, with the options that set it apart from its namesakes. */
function namesOf(scenario, entries) {
  const rows = entries.map(({ row }) => row);
  const estimator = scenario.axis("estimator");
  const names = new Map();
  for (const namesakes of groupBy(rows, (row) => estimator.codes[row])) {
    const axes = [estimator, ...freeAxes(scenario.axes, namesakes)];
    for (const row of namesakes) names.set(row, describe(axes, row));
  }
  return names;
}

function drawCell(scenario, measure, rows) {
  const rankings = rankingsOf(scenario, measure, rows);
  const outcomes = rankings.flatMap((ranking) =>
    ranking.map((entry) => {
      const isFirst = entry.place === ranking[0].place && hasRivals(ranking);
      return isFirst ? { ...entry, outcome: isOpen(ranking) ? "undecided" : "best" } : entry;
    }),
  );
  const unplaced = rows.filter((row) => !scenario.rank(measure.name, row).place);
  const entries = [...outcomes, ...unplaced.map((row) => ({ row }))];
  const names = namesOf(scenario, entries);
  const small = (text) => (text ? element("small", {}, text) : "");
  const line = ({ row, outcome = "", gap, error, replicates: paired }) => {
    const [failed, replicates] = ["failed", "replicates"].map((x) => scenario.numbers.get(x)[row]);
    const failures = failed && `${number(failed)} of ${count(replicates, "fit")} failed`;
    const pairing = paired ? `on the ${count(paired, "replicate")} that both fitted` : "not paired";
    const behind = Number.isFinite(gap) ? withError({ value: gap, error }) : "";
    return [
      element("span", {}, names.get(row), small(failures)),
      withError(scenario.estimate(measure.name, row)),
      element("span", {}, behind, small(paired < replicates && pairing)),
      element("span", { className: outcome }, outcome),
    ];
  };
  const headers = ["Estimator", measure.title, "Behind the first by", "Outcome"];
  byId("ranking-table").replaceChildren(table(headers, entries.slice(0, MAX_ROWS).map(line)));
  const answers = rankings.filter(hasRivals).map((ranking) => answer(scenario, measure, ranking));
  byId("ranking-answer").textContent = answers.join(" ") || answer(scenario, measure);
  const hasHidden = entries.length > rows.length;
  const notes = [
    "Each number is ± one Monte Carlo standard error.",
    ...measure.rule,
    hasHidden && "With so many estimators, those that the filters hide are ranked too.",
    scenario.numbers.get("replicates")[rows[0]] < RULE.minReplicates && RULE.rough,
    entries.length > MAX_ROWS && `These are the first ${MAX_ROWS} of ${entries.length}.`,
  ];
  byId("ranking-notes").textContent = joined(notes, " ");
}
