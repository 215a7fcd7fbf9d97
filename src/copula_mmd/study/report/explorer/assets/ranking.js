// Says which estimator is best. Every place and verdict comes from Python: see contests.py.

import { byId, element, menu, RULE, sentences, table } from "dom.js";
import { freeAxes, groupBy, keyOf, varies } from "groups.js";
import { count, describe, list, number, withError } from "words.js";

const MAX_ROWS = 2000;
const MOST_NAMED = 3;

/** Returns the parts of the link that these results lack. `go` changes the link. */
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
 * The contests among some rows of one cell, each a list of { row, place, verdict, … } in order.
 * Where Python did not compare them with their leader, a contest has all its rows.
 */
function contestsOf(scenario, { name }, rows) {
  const standing = (row) => scenario.standing(name, row);
  const entries = (some) => {
    const order = some.toSorted((a, b) => standing(a).place - standing(b).place || a - b);
    return order.map((row) => ({ row, ...standing(row), ...scenario.pair(name, row, order[0]) }));
  };
  const competing = rows.filter((row) => standing(row).place);
  return groupBy(competing, (row) => standing(row).contest).map((some) => {
    const own = entries(some);
    if (own.slice(1).every((entry) => "verdict" in entry)) return own;
    return entries(scenario.rows.filter((row) => standing(row).contest === own[0].contest));
  });
}

const isOpen = (contest) => contest.some((entry) => entry.verdict === "undecided");
const isSure = (contest) => contest.slice(1).every((entry) => entry.verdict === "worse");
const hasRivals = (contest) => contest.length > 1;

/** Counts the settings that each estimator surely wins. A mere lead may be chance. */
function overallAnswer(scenario, { measure, reductions }, cells) {
  const contests = cells.flatMap((cell) => contestsOf(scenario, measure, cell)).filter(hasRivals);
  if (contests.length < 2) return answer(scenario, measure, contests[0]);
  const tally = (some) =>
    groupBy(some, (contest) => namesOf(scenario, contest).get(contest[0].row))
      .map((won) => [namesOf(scenario, won[0]).get(won[0][0].row), won.length])
      .sort((a, b) => b[1] - a[1]);
  const wins = tally(contests.filter(isSure));
  const unnamed = wins.slice(MOST_NAMED).reduce((sum, [, won]) => sum + won, 0);
  const close = contests.filter((contest) => !isSure(contest) && !isOpen(contest));
  const open = contests.filter(isOpen).length;
  const parts = [
    ...wins.slice(0, MOST_NAMED).map(([name, won], i) => `${name} ${i ? "" : "is surely best "}in ${won}`),
    unnamed && `others in ${unnamed}`,
    close.length && `none is surely best in ${close.length}, though ${tally(close)[0].join(" leads in ")} of them`,
    open && `failed fits leave ${open} undecided`,
  ];
  const which = reductions.length ? " before the collapse" : "";
  const counts = `${measure.fullTitle}, in each of these ${contests.length} settings${which}: ${parts.filter(Boolean).join("; ")}.`;
  return `${counts} ${widestGap(scenario, contests)}`.trim();
}

/** A count of wins hides their size: many narrow wins may stand against a few ruinous losses. */
function widestGap(scenario, contests) {
  const rows = contests.map(([leader]) => leader.row);
  const losses = contests.flatMap((contest) =>
    contest.filter((entry) => entry.verdict === "worse").map((entry) => [entry, contest]),
  );
  const areKnown = losses.length && losses.every(([{ gap }]) => Number.isFinite(gap));
  if (!areKnown || varies(scenario.axis("estimand"), rows)) return "";
  const [loser, contest] = losses.reduce((a, b) => (a[0].gap >= b[0].gap ? a : b));
  const [behind, ahead] = [loser, contest[0]].map(({ row }) => namesOf(scenario, contest).get(row));
  const ofCells = scenario.axes.filter((axis) => axis.of === "cell");
  const where = describe(freeAxes(ofCells, rows), loser.row);
  return `The widest sure gap is ${number(loser.gap, 2)}, by which ${behind} is behind ${ahead}${where && ` (${where})`}.`;
}

function answer(scenario, measure, contest) {
  if (!measure.hasBest) return `No estimator is called best: “${measure.title}” has no best value.`;
  if (!contest) return "No setting here has two estimators to compare.";
  const names = namesOf(scenario, contest);
  const [leader, ...others] = contest;
  const named = (verdict) => {
    const some = others.filter((entry) => entry.verdict === verdict);
    if (some.length > MOST_NAMED) return count(some.length, "other");
    return list(some.map(({ row }) => names.get(row)));
  };
  const name = names.get(leader.row);
  if (isOpen(contest))
    return `None is best: between ${name} and ${named("undecided")}, the one ahead failed on replicates that the other fitted.`;
  const surely = isSure(contest) ? "and surely so" : `but not surely better than ${named("tied")}`;
  return `${measure.fullTitle}: ${name} is best, ${surely}.`;
}

/** Each estimator's name, with the options that set it apart from its namesakes. */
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
  const contests = contestsOf(scenario, measure, rows);
  const verdicts = contests.flatMap((contest) =>
    contest.map((entry) => {
      const isFirst = entry.place === contest[0].place && hasRivals(contest);
      return isFirst ? { ...entry, verdict: isOpen(contest) ? "undecided" : "best" } : entry;
    }),
  );
  const unplaced = rows.filter((row) => !scenario.standing(measure.name, row).place);
  const entries = [...verdicts, ...unplaced.map((row) => ({ row }))];
  const names = namesOf(scenario, entries);
  const small = (text) => (text ? element("small", {}, text) : "");
  const line = ({ row, verdict = "", gap, error, replicates: paired }) => {
    const [failed, replicates] = ["failed", "replicates"].map((x) => scenario.numbers.get(x)[row]);
    const failures = failed && `${number(failed)} of ${count(replicates, "fit")} failed`;
    const pairing = paired ? `on the ${count(paired, "replicate")} that both fitted` : "not paired";
    const behind = Number.isFinite(gap) ? withError({ value: gap, error }) : "";
    return [
      element("span", {}, names.get(row), small(failures)),
      withError(scenario.estimate(measure.name, row)),
      element("span", {}, behind, small(paired < replicates && pairing)),
      element("span", { className: verdict }, verdict),
    ];
  };
  const headers = ["Estimator", measure.title, "Behind the first by", "Verdict"];
  byId("ranking-table").replaceChildren(table(headers, entries.slice(0, MAX_ROWS).map(line)));
  const answers = contests.filter(hasRivals).map((contest) => answer(scenario, measure, contest));
  byId("ranking-answer").textContent = answers.join(" ") || answer(scenario, measure);
  byId("ranking-notes").replaceChildren(
    sentences([
      "Each number is ± one Monte Carlo standard error.",
      ...measure.rule,
      entries.length > rows.length &&
        "With so many estimators, those that the filters hide are ranked too.",
      scenario.numbers.get("replicates")[rows[0]] < RULE.minReplicates && RULE.rough,
      entries.length > MAX_ROWS && `These are the first ${MAX_ROWS} of ${entries.length}.`,
    ]),
  );
}
