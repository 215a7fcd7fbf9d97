// The state of the page is its link. It names values, not places, so it outlives a rerun.

const TEXTS = ["measure", "x", "y", "colour", "dashes"];
const FLAGS = ["logX", "logValue", "ownRange", "points", "noBands"];
const REDUCTIONS = ["max", "min", "mean"];
/** What may change while the view stays the same. */
const EXTRAS = ["page", "cell", "estimand", "rank", "versus", "filtered"];

/** The state that a link asks for, and the parts of the link that these results lack. */
export function readLink(scenario, query) {
  const ignored = [];
  const figure = query.get("figure");
  if (figure !== null && !scenario.figures.has(figure)) ignored.push(`figure ${figure}`);
  const [first] = scenario.figures.values();
  const readyMade = scenario.figures.get(figure) ?? first;
  const isOwn = query.has("measure");
  const view = checked(scenario, isOwn ? readView(query) : readyMade, first, isOwn ? ignored : []);
  const extras = Object.fromEntries(EXTRAS.map((key) => [key, query.get(key) ?? ""]));
  return { state: { view, ...extras }, ignored };
}

export function writeLink(scenario, state) {
  const figure = figureOf(scenario, state.view);
  const view = figure === undefined ? viewEntries(state.view) : [["figure", figure]];
  const extras = EXTRAS.filter((key) => state[key]).map((key) => [key, state[key]]);
  return `#${new URLSearchParams([["scenario", scenario.name], ...view, ...extras])}`;
}

/** The name of the ready-made view that this one is, if any. */
export function figureOf(scenario, view) {
  const written = (some) => JSON.stringify(viewEntries(some));
  const figures = [...scenario.figures];
  const same = figures.filter(
    ([, own]) => written(checked(scenario, own, own, [])) === written(view),
  );
  return (same.find(([, own]) => own.caption === view.caption) ?? same[0])?.[0];
}

function readView(query) {
  const under = (prefix) =>
    [...new Set(query.keys())]
      .filter((key) => key.startsWith(prefix))
      .map((key) => [key.slice(prefix.length), query.getAll(key)]);
  return {
    ...Object.fromEntries(TEXTS.map((key) => [key, query.get(key) ?? ""])),
    ...Object.fromEntries(FLAGS.map((key) => [key, query.has(key)])),
    panels: query.getAll("panels"),
    reference: query.getAll("reference").map(Number).filter(Number.isFinite),
    where: Object.fromEntries(under("where.")),
    reduce: Object.fromEntries(under("reduce.").map(([name, [how]]) => [name, how])),
  };
}

function viewEntries(view) {
  const where = Object.keys(view.where).sort();
  return [
    ...TEXTS.filter((key) => view[key]).map((key) => [key, view[key]]),
    ...view.panels.map((name) => ["panels", name]),
    ...where.flatMap((name) => view.where[name].toSorted().map((id) => [`where.${name}`, id])),
    ...Object.entries(view.reduce).map(([name, how]) => [`reduce.${name}`, how]),
    ...view.reference.map((height) => ["reference", height]),
    ...FLAGS.filter((key) => view[key]).map((key) => [key, 1]),
  ];
}

/** The view without what the scenario lacks, and with at most one role for an axis. */
function checked(scenario, view, fallback, ignored) {
  const keep = (isKnown, words) => {
    if (!isKnown) ignored.push(words);
    return isKnown;
  };
  const used = new Set();
  const role = (name) => {
    if (!name || !keep(scenario.axis(name)?.isKey === false && !used.has(name), name)) return "";
    used.add(name);
    return name;
  };
  const x = role(view.x) || role(fallback.x) || "estimator";
  const y = role(view.y);
  const isReduction = ([name, how]) =>
    keep(REDUCTIONS.includes(how), `${how} of ${name}`) && role(name);
  const knownIds = ([name, ids]) => {
    const known = new Set(scenario.axis(name)?.levels.map((level) => level.id));
    return [name, ids.filter((id) => keep(known.has(id), `${name} = ${id}`))];
  };
  const where = Object.entries(view.where).map(knownIds);
  return {
    ...view,
    measure: keep(Boolean(scenario.measure(view.measure)), view.measure)
      ? view.measure
      : fallback.measure,
    x,
    y,
    colour: y ? "" : role(view.colour),
    dashes: y ? "" : role(view.dashes),
    panels: view.panels.filter(role),
    reduce: byName(Object.entries(view.reduce).filter(isReduction)),
    where: byName(where.filter(([, ids]) => ids.length)),
  };
}

/** An object that inherits no keys, since a user's axis may have any name. */
function byName(entries) {
  return Object.setPrototypeOf(Object.fromEntries(entries), null);
}
