// The controls that give the measure and the axes their roles.

import { checkbox, element, menu } from "dom.js";

/** The view in which this axis has no role, so that it can take another. */
export function released(view, name) {
  const unless = (own) => (own === name ? "" : own);
  return {
    ...view,
    y: unless(view.y),
    colour: unless(view.colour),
    dashes: unless(view.dashes),
    panels: view.panels.filter(unless),
    reduce: Object.fromEntries(Object.entries(view.reduce).filter(([own]) => unless(own))),
  };
}

export function roleControls(scenario, view, layout, show) {
  const offered = scenario.axes.filter(
    (axis) => scenario.choices.includes(axis) || axis === layout.x,
  );
  const others = offered.filter((axis) => axis !== layout.x);
  const named = (items) => items.map((item) => [item.name, item.title]);
  const role = (key, title, none) =>
    menu(key, title, [["", none], ...named(others)], view[key], (name) =>
      show({
        ...released(view, name),
        [key]: name,
        ...(key === "y" && { colour: "", dashes: "" }),
      }),
    );
  const flag = (key, words) =>
    checkbox(key, words, view[key], (isOn) => show({ ...view, [key]: isOn }));
  const panel = (own, place) => {
    const options = [["", place ? "Nothing more" : "Automatic"], ...named(others)];
    return menu(`panels.${place}`, place ? "and by" : "Panels by", options, own, (name) => {
      const replaced = view.panels
        .map((other) => (other === name ? "" : other))
        .toSpliced(place, 1, name);
      show({ ...released(view, name), panels: replaced.filter(Boolean) });
    });
  };

  const isMap = layout.kind === "map";
  const isLines = layout.kind === "lines";
  const flags = [
    flag("logValue", "Log measure"),
    isLines && flag("logX", "Log x"),
    !isMap &&
      checkbox("bands", "Monte Carlo bands", !view.noBands, (isOn) =>
        show({ ...view, noBands: !isOn }),
      ),
    !isMap && layout.isRange && flag("points", "Side by side"),
    !isMap && flag("ownRange", "A range for each panel"),
  ];
  return [
    menu("measure", "Measure", named(scenario.measures), view.measure, (measure) =>
      show({ ...view, measure, reference: [] }),
    ),
    menu("x", "Along x", named(offered), view.x, (x) => show({ ...released(view, x), x })),
    role("y", "Along y", "The measure"),
    !isMap && role("colour", "Colour", "Automatic"),
    (isLines || view.dashes) && role("dashes", "Dashes", "Automatic"),
    ...[...view.panels, ""].map(panel),
    element("div", { className: "flags" }, ...flags.filter(Boolean)),
  ].filter(Boolean);
}
