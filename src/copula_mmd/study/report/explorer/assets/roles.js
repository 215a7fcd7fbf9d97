// The controls that give the measure and the axes their roles.

import { checkbox, element, menu } from "dom.js";

/** A menu leaves out the axes that have an earlier role, in the order of link.js. */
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
