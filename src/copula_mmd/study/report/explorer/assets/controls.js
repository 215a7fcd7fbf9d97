// The controls that give the axes their roles, and those that filter or collapse them.

import { button, checkbox, element, menu, RULE } from "dom.js";
import { ABSENT } from "scenario.js";

const RANGE_FROM_LEVELS = 6;
const NAMED_UP_TO = 3;

/** The ids of the filters that are unfolded, which they stay through a redraw. */
const unfolded = new Set();

/** Returns the menus of roles. Each leaves out the axes with an earlier role, as link.js does. */
export function roleControls(scenario, { view, panels }, layout, go) {
  const offered = scenario.axes.filter((x) => scenario.choices.includes(x) || x.name === view.x);
  const named = (items) => items.map((item) => [item.name, item.title]);
  const allBut = (...taken) => named(offered.filter((axis) => !taken.includes(axis.name)));
  const choice = (key, title, options) =>
    menu(key, title, options, view[key], (name) => go({ [key]: name }));
  const flag = (key, words) => checkbox(key, words, view[key], (isOn) => go({ [key]: +isOn }));

  const placed = [view.x, view.y, ...view.reduce.keys()];
  const slots = [...panels.slice(0, panels.findLastIndex(Boolean) + 1), ""];
  const panel = (own, place) => {
    const others = allBut(...placed, view.colour, view.dashes, ...slots.toSpliced(place, 1));
    const options = [["", place ? "Nothing more" : "Automatic"], ...others];
    return menu(`panels.${place}`, place ? "and by" : "Panels by", options, own, (name) =>
      go({ panels: slots.with(place, name).filter((x, i) => x || i < slots.length - 1) }),
    );
  };

  const isMap = layout.kind === "map";
  const isLines = layout.kind === "lines";
  const flags = [
    flag("logValue", "Log measure"),
    isLines && flag("logX", "Log x"),
    !isMap && layout.isRange && flag("points", "Side by side"),
    !isMap && flag("ownRange", "A range for each panel"),
  ];
  return [
    choice("measure", "Measure", named(scenario.measures)),
    choice("x", "Along x", allBut()),
    choice("y", "Along y", [["", "The measure"], ...allBut(view.x)]),
    !isMap && choice("colour", "Colour", [["", "Automatic"], ...allBut(...placed)]),
    (isLines || view.dashes) &&
      choice("dashes", "Dashes", [["", "Automatic"], ...allBut(...placed, view.colour)]),
    ...slots.map(panel),
    element("div", { className: "flags" }, ...flags.filter(Boolean)),
  ].filter(Boolean);
}

/** Returns a button for each filter and collapse in force, which removes it. */
export function activeFilters(scenario, view, go) {
  const chip = (key, words) =>
    button(`remove.${key}`, `${words} ×`, () => go({ [key]: [] }), {
      className: "chip",
      ariaLabel: `Remove ${words}`,
    });
  const filters = [...view.where.keys()].map((name) => {
    const axis = scenario.axis(name);
    return chip(`where.${name}`, `${axis.title}: ${keptWords(axis, keptLevels(axis, view))}`);
  });
  const collapses = [...view.reduce].map(([name, how]) =>
    chip(`reduce.${name}`, `${RULE.reductions[how]} over ${scenario.axis(name).symbol}`),
  );
  const chips = [...filters, ...collapses];
  return chips.length ? [element("span", { className: "note" }, "Filters"), ...chips] : [];
}

/** Returns a filter for each axis that varies. With no value ticked, an axis keeps them all. */
export function filterControls(scenario, view, go) {
  const group = (title, belongs) => {
    const filters = scenario.choices.filter(belongs).map((x) => filter(scenario, x, view, go));
    return filters.length ? [element("p", { className: "note" }, title), ...filters] : [];
  };
  return [
    ...group("The data", (axis) => axis.isLeading && axis.of === "cell"),
    ...group("The estimators", (axis) => axis.isLeading && axis.of === "estimator"),
    ...group("Further axes", (axis) => !axis.isLeading),
  ];
}

function filter(scenario, axis, view, go) {
  const id = `filter.${axis.name}`;
  const kept = keptLevels(axis, view);
  const reduction = RULE.reductions[view.reduce.get(axis.name)];
  const words = [keptWords(axis, kept), reduction].filter(Boolean).join("; ");
  const state = element("span", { className: kept.length || reduction ? "active" : "" }, words);
  const summary = element("summary", { id }, axis.title, " ", state);
  const details = element("details", { className: "filter", open: unfolded.has(id) }, summary);
  // An axis may have thousands of values, so they are listed only once they are asked for.
  const fill = () =>
    details.append(element("div", {}, ...levelControls(scenario, axis, kept, view, go)));
  if (details.open) fill();
  summary.onclick = () => {
    if (!unfolded.delete(id)) unfolded.add(id);
    if (details.children.length === 1) fill();
  };
  return details;
}

function keptLevels(axis, view) {
  return axis.levels.filter((level) => view.where.get(axis.name)?.includes(level.id));
}

function keptWords(axis, kept) {
  if (!kept.length) return "all";
  if (kept.length > NAMED_UP_TO) return `${kept.length} of ${axis.levels.length}`;
  return kept.map((level) => level.word).join(", ");
}

function levelControls(scenario, axis, kept, view, go) {
  const otherFilters = [...view.where].filter(([name]) => name !== axis.name);
  const keep = (levels) => go({ [`where.${axis.name}`]: levels.map((level) => level.id) });
  const available = new Set(axis.levelsIn(scenario.matching(otherFilters)));
  const chip = (level) =>
    checkbox(
      `where.${axis.name}.${level.code}`,
      level.word,
      kept.includes(level),
      (isOn) => keep(isOn ? [...kept, level] : kept.filter((other) => other !== level)),
      available.has(level) ? "chip" : "chip empty",
    );
  const all = button(`all.${axis.name}`, "All", () => keep([]), { className: "chip" });
  const canCollapse = axis.canCollapse && ![view.x, view.y].includes(axis.name);
  const chips = { className: "chips", role: "group", ariaLabel: axis.title };
  return [
    element("div", chips, all, ...axis.levels.map(chip)),
    ...(axis.isNumeric && axis.levels.length >= RANGE_FROM_LEVELS ? range(axis, kept, keep) : []),
    ...(canCollapse ? [reductionMenu(axis, view, go)] : []),
  ];
}

function range(axis, kept, keep) {
  const numbers = axis.levels.filter((level) => level.id !== ABSENT);
  const keptNumbers = kept.filter((level) => level.id !== ABSENT);
  const keptAbsent = (kept.length ? kept : axis.levels).filter((level) => level.id === ABSENT);
  const inside = keptNumbers.length ? keptNumbers : numbers;
  const [low, high] = [inside[0].code, inside.at(-1).code];
  const between = (a, b) => keep([...numbers.slice(a, b + 1), ...keptAbsent]);
  const options = numbers.map((level) => [level.code, level.word]);
  return [
    menu(`from.${axis.name}`, "From", options.slice(0, high + 1), low, (x) => between(+x, high)),
    menu(`to.${axis.name}`, "To", options.slice(low), high, (x) => between(low, +x)),
  ];
}

function reductionMenu(axis, view, go) {
  const options = [["", "Each value apart"]];
  for (const how of ["max", "min", "mean"])
    options.push([how, `Only the ${RULE.reductions[how]} result`]);
  const key = `reduce.${axis.name}`;
  return menu(key, "Show", options, view.reduce.get(axis.name) ?? "", (how) => go({ [key]: how }));
}
