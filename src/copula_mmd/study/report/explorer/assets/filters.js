// A filter for each axis that varies. With no value ticked, an axis keeps them all.

import { button, checkbox, element, menu } from "dom.js";
import { freeAxes } from "groups.js";
import { released } from "roles.js";
import { ABSENT } from "scenario.js";
import { REDUCTIONS } from "words.js";

const RANGE_FROM_LEVELS = 6;
const NAMED_UP_TO = 3;

/** The ids of the filters that are unfolded, which they stay through a redraw. */
const unfolded = new Set();

export function filterControls(scenario, view, show) {
  const estimator = scenario.axis("estimator");
  const leading = [estimator, ...freeAxes(scenario.choices, scenario.rows, [estimator])];
  // A filter that is in force is always in sight.
  const offered = scenario.axes.filter(
    (axis) => scenario.choices.includes(axis) || (axis.isKey && view.where[axis.name]),
  );
  const group = (title, belongs) => {
    const filters = offered.filter(belongs).map((axis) => filter(scenario, axis, view, show));
    return filters.length ? [element("p", { className: "note" }, title), ...filters] : [];
  };
  return [
    ...group("The data", (axis) => leading.includes(axis) && axis.of === "cell"),
    ...group("The estimators", (axis) => leading.includes(axis) && axis.of === "estimator"),
    ...group("Further axes", (axis) => !leading.includes(axis) || axis.of === "estimand"),
  ];
}

function filter(scenario, axis, view, show) {
  const id = `filter.${axis.name}`;
  const kept = axis.levels.filter((level) => view.where[axis.name]?.includes(level.id));
  const reduction = REDUCTIONS[view.reduce[axis.name]];
  const words = [keptWords(axis, kept), reduction].filter(Boolean).join("; ");
  const state = element("span", { className: kept.length || reduction ? "active" : "" }, words);
  const summary = element("summary", { id }, axis.title, " ", state);
  const details = element("details", { className: "filter", open: unfolded.has(id) }, summary);
  // An axis may have thousands of values, so they are listed only once they are asked for.
  const fill = () =>
    details.append(element("div", {}, ...controls(scenario, axis, kept, view, show)));
  if (details.open) fill();
  summary.onclick = () => {
    if (!unfolded.delete(id)) unfolded.add(id);
    if (details.children.length === 1) fill();
  };
  return details;
}

function keptWords(axis, kept) {
  if (!kept.length) return "all";
  if (kept.length > NAMED_UP_TO) return `${kept.length} of ${axis.levels.length}`;
  return kept.map((level) => level.word).join(", ");
}

function controls(scenario, axis, kept, view, show) {
  const { [axis.name]: _, ...otherFilters } = view.where;
  const keep = (levels) => {
    const own = levels.length ? { [axis.name]: levels.map((level) => level.id) } : {};
    show({ ...view, where: { ...otherFilters, ...own } });
  };
  const available = new Set(axis.levelsIn(scenario.matching(otherFilters)));
  const chip = (level) =>
    checkbox(
      `where.${axis.name}.${level.code}`,
      level.word,
      kept.includes(level),
      (isOn) => keep(isOn ? [...kept, level] : kept.filter((other) => other !== level)),
      available.has(level) ? "chip" : "chip empty",
    );
  const all = Object.assign(
    button(`all.${axis.name}`, "All", () => keep([])),
    { className: "chip" },
  );
  const chips = { className: "chips", role: "group", ariaLabel: axis.title };
  return [
    element("div", chips, all, ...axis.levels.map(chip)),
    ...(axis.isNumeric && axis.levels.length >= RANGE_FROM_LEVELS ? range(axis, kept, keep) : []),
    ...(axis.name === view.x ? [] : [reductionMenu(axis, view, show)]),
  ];
}

function range(axis, kept, keep) {
  const numbers = axis.levels.filter((level) => level.id !== ABSENT);
  const keptNumbers = kept.filter((level) => level.id !== ABSENT);
  const keptAbsent = (kept.length ? kept : axis.levels).filter((level) => level.id === ABSENT);
  const inside = keptNumbers.length ? keptNumbers : numbers;
  const [low, high] = [inside[0].code, inside.at(-1).code];
  const between = (a, b) =>
    keep([...numbers.slice(Math.min(a, b), Math.max(a, b) + 1), ...keptAbsent]);
  const options = numbers.map((level) => [level.code, level.word]);
  return [
    menu(`from.${axis.name}`, "From", options, low, (code) => between(Number(code), high)),
    menu(`to.${axis.name}`, "To", options, high, (code) => between(low, Number(code))),
  ];
}

function reductionMenu(axis, view, show) {
  const collapses = Object.entries(REDUCTIONS).map(([how, word]) => [
    how,
    `Only the ${word} result`,
  ]);
  const options = [["", "Each value apart"], ...collapses];
  return menu(`reduce.${axis.name}`, "Show", options, view.reduce[axis.name] ?? "", (how) => {
    const rest = released(view, axis.name);
    show(how ? { ...rest, reduce: { ...rest.reduce, [axis.name]: how } } : rest);
  });
}
