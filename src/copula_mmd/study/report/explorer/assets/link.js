// The state of the page is its link. It names values, not places, so it outlives a rerun.

import { RULE } from "dom.js";

const FLAGS = ["logX", "logValue", "ownRange", "points"];
/** The keys that may change while the view stays the same. */
const BESIDE_THE_VIEW = ["scenario", "figure", "page", "cell", "estimand"];

/** Returns what a link asks for, and the parts of it that these results lack. */
export function readLink(scenario, link) {
  const figure = link.get("figure");
  const ignored = figure === null || scenario.figures.has(figure) ? [] : [`figure ${figure}`];
  const query = spelledOut(scenario, link);
  return {
    view: readView(scenario, query, ignored),
    figure: [...link.keys()].some(isOfTheView) ? undefined : startOf(scenario, link),
    panels: query.getAll("panels"),
    ...Object.fromEntries(["page", "cell", "estimand"].map((key) => [key, link.get(key) ?? ""])),
    ignored,
  };
}

/** Returns the link with these keys set to a value or a list of values. Every other key stays. */
export function changed(scenario, link, change) {
  const isNewView = Object.keys(change).some(isOfTheView);
  const query = isNewView ? spelledOut(scenario, link) : new URLSearchParams(link);
  if (isNewView) for (const key of ["figure", "page"]) query.delete(key);
  for (const [key, value] of Object.entries({ scenario: scenario.name, ...change })) {
    query.delete(key);
    for (const own of Array.isArray(value) ? value : value ? [value] : []) query.append(key, own);
  }
  return query;
}

function isOfTheView(key) {
  return !BESIDE_THE_VIEW.includes(key);
}

/** Returns the figure that a link starts from. A link with a measure and an x needs none. */
function startOf(scenario, link) {
  if (scenario.figures.has(link.get("figure"))) return link.get("figure");
  return link.has("measure") && link.has("x") ? undefined : [...scenario.figures.keys()][0];
}

/** Returns the link's own keys, and its figure's for the rest. */
function spelledOut(scenario, link) {
  const start = new URLSearchParams(scenario.figures.get(startOf(scenario, link))?.query);
  return new URLSearchParams([...link, ...[...start].filter(([key]) => !link.has(key))]);
}

/**
 * An axis has one role: the first that the link gives it, in the order below. The others stay in
 * the link, so a menu that passes over an axis on its way to another loses nothing.
 */
function readView(scenario, query, ignored) {
  const keep = (isKnown, words) => {
    if (!isKnown) ignored.push(words);
    return isKnown;
  };
  const under = (prefix) =>
    [...new Set(query.keys())]
      .filter((key) => key.startsWith(prefix))
      .map((key) => [key.slice(prefix.length), query.getAll(key)]);
  const used = new Set();
  const role = (name) => {
    if (!name || !keep(scenario.axis(name)?.isKey === false, name) || used.has(name)) return "";
    used.add(name);
    return name;
  };
  const asked = query.get("measure");
  const measure = keep(scenario.measure(asked), asked) ? asked : scenario.measures[0].name;
  const x = role(query.get("x")) || role("estimator");
  const y = role(query.get("y"));
  const [reduce, where] = [new Map(), new Map()];
  for (const [name, [how]] of under("reduce.")) {
    const canCollapse = Object.hasOwn(RULE.reductions, how) && scenario.axis(name)?.canCollapse;
    if (keep(canCollapse, `${how} over ${name}`) && role(name)) reduce.set(name, how);
  }
  for (const [name, ids] of under("where.")) {
    const known = new Set(scenario.axis(name)?.levels.map((level) => level.id));
    const kept = ids.filter((id) => keep(known.has(id), `${name} = ${id}`));
    if (kept.length) where.set(name, kept);
  }
  return {
    ...{ measure, x, y, reduce, where },
    colour: y ? "" : role(query.get("colour")),
    dashes: y ? "" : role(query.get("dashes")),
    panels: query.getAll("panels").filter(role),
    reference: query.getAll(`reference.${measure}`).map(Number).filter(Number.isFinite),
    ...Object.fromEntries(FLAGS.map((key) => [key, Boolean(query.get(key))])),
  };
}
