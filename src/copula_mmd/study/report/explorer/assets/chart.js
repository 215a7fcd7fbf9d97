// Fills the chart's card: the key, a page of panels, and their values as a table.

import { button, byId, element, sentences, table } from "dom.js";
import { keyOf, varies } from "groups.js";
import { Looks } from "looks.js";
import { notesOn, omissions, unsharedCells } from "notes.js";
import { colourBarPlot, IS_TOUCHED, panelPlot } from "plots.js";
import { scalesOf } from "scales.js";
import { count, describe, measureTitle, number, withError } from "words.js";

const PANELS_A_PAGE = 12;
const MAX_SERIES = 60;
const MAX_TABLE_ROWS = 2000;
const LEAST_PANEL_WIDTH = 230;

/** All but the plots is in place when this returns its promise. `go` changes the link. */
export async function drawChart(scenario, state, layout, { go, isOutdated }) {
  // Measured before the card is emptied, or the page would scroll as it shrinks.
  const width = byId("panels").clientWidth;
  for (const plot of document.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  for (const id of ["pages", "key", "panels", "notes"]) byId(id).replaceChildren();
  byId("heading").textContent = headingOf(layout);
  byId("unshared").textContent = unsharedCells(scenario, layout);
  const refusal = refusalOf(layout);
  byId("values").hidden = Boolean(refusal);
  if (refusal) {
    setGrid([], layout, width);
    byId("panels").append(element("p", { role: "status" }, refusal));
    byId("notes").append(sentences(omissions(scenario, state.view, layout)));
    return;
  }

  const { view } = state;
  const scales = scalesOf(layout, view);
  const looks = new Looks(layout);
  const chart = {
    view,
    layout,
    scales,
    looks,
    hover: (mark) => hoverLines(scenario, layout, mark),
  };
  const panels = pageOfPanels(layout.panels, state.page, go);
  byId("notes").append(sentences(notesOn(scenario, chart)));
  offerValues(layout, panels);

  setGrid(panels, layout, width);
  const boxes = panels.map(addBox);
  if (layout.kind === "map") {
    const bar = byId("key").appendChild(element("div", { className: "colour-bar" }));
    await Plotly.newPlot(bar, colourBarPlot(scales));
  } else {
    byId("key").append(looks.key());
  }
  for (const [i, box] of boxes.entries()) {
    await Plotly.newPlot(box, panelPlot(chart, panels[i].marks()));
    box.on("plotly_click", ({ points: [{ customdata: row }] }) => {
      const [cell, estimand] = ["cell", "estimand"].map((name) => scenario.axis(name).at(row).id);
      go({ cell, estimand });
      // A tap is also how a finger asks for a value, so it must not move the page.
      if (!IS_TOUCHED) byId("ranking").scrollIntoView({ block: "nearest" });
    });
    // The browser shows each panel as it is finished, and takes further changes.
    await new Promise((resume) => setTimeout(resume));
    if (isOutdated()) return;
  }
}

function headingOf(layout) {
  const { x, y, reductions } = layout;
  const place = y ? `over ${y.symbol} and ${x.symbol}` : `against ${x.symbol}`;
  return [measureTitle(layout), place].join(reductions.length ? ", " : " ");
}

function refusalOf({ placed, rows, marks, measure, series }) {
  if (!placed.length) return "No result meets all of the filters above. Remove one.";
  if (!rows.length) return "These estimators share no cell to collapse. Choose fewer of them.";
  if (marks.every((mark) => Number.isNaN(mark.value)))
    return `These rows have no value of “${measure.title}”.`;
  const size = new Set(marks.map((mark) => keyOf(series, mark.row))).size;
  if (size <= MAX_SERIES) return "";
  return `This view has ${size} series, and at most ${MAX_SERIES} can be drawn. Filter them, or colour by another axis.`;
}

function pageOfPanels(panels, asked, go) {
  const pages = Math.ceil(panels.length / PANELS_A_PAGE);
  const page = Math.min(Math.max(parseInt(asked) || 1, 1), pages);
  const start = (page - 1) * PANELS_A_PAGE;
  const shown = panels.slice(start, start + PANELS_A_PAGE);
  if (pages > 1) {
    byId("pages").append(
      button("previous", "Previous", () => go({ page: page - 1 }), page === 1),
      button("next", "Next", () => go({ page: page + 1 }), page === pages),
      `${start + 1} to ${start + shown.length} of ${count(panels.length, "panel")}`,
    );
  }
  return shown;
}

/** Where it fits, a column for each level of the last facet. */
function setGrid(panels, { x }, width) {
  const grid = byId("panels");
  const most = Math.max(Math.floor(width / LEAST_PANEL_WIDTH), 1);
  const lastLevels = new Set(panels.map((panel) => panel.levels.at(-1))).size;
  const isTable = lastLevels > 1 && lastLevels <= most && panels.length % lastLevels === 0;
  const columns = isTable ? lastLevels : Math.min(most, Math.ceil(Math.sqrt(panels.length)) || 1);
  const forNames = x.isNumeric ? 0 : 70;
  const height = Math.min(Math.max((0.6 * width) / columns, 250), 440) + forNames;
  grid.style.setProperty("--columns", columns);
  grid.style.setProperty("--height", `${Math.round(height)}px`);
}

function addBox(panel) {
  const title = panel.levels
    .map((level) => level?.phrase)
    .filter(Boolean)
    .join(", ");
  const box = element("div", { className: "plot", role: "img", ariaLabel: `Chart. ${title}` });
  byId("panels").append(element("figure", {}, element("figcaption", {}, title), box));
  return box;
}

/** Everything that sets a mark apart from another, in a few short lines. */
function hoverLines(scenario, layout, mark) {
  const { x, y, colour, dashes, facets, followers, reductions } = layout;
  const collapsed = reductions.map(([axis]) => axis);
  const told = [x, y, colour, ...dashes, ...facets, ...collapsed, ...followers].filter(
    (axis) => axis && describes(axis, mark),
  );
  const estimator = scenario.axis("estimator");
  const options = told.filter(
    (axis) => axis.of !== "cell" && axis !== estimator && axis.name !== "method",
  );
  const failed = scenario.total("failed", mark.sources);
  const replicates = count(scenario.numbers.get("replicates")[mark.row], "replicate");
  return [
    `${layout.measure.title} ${withError(mark)}`,
    describes(estimator, mark) ? estimator.at(mark.row).phrase : "",
    ...inThrees(options, mark.row),
    ...inThrees(
      told.filter((axis) => axis.of === "cell"),
      mark.row,
    ),
    failed ? `${replicates}; ${count(failed, "fit")} failed` : replicates,
  ].filter(Boolean);
}

/** A mean has no level of an axis in which its rows differ. */
function describes(axis, mark) {
  return !varies(axis, mark.rows);
}

function inThrees(axes, row) {
  const said = axes.filter((axis) => axis.at(row).phrase);
  return Array.from({ length: Math.ceil(said.length / 3) }, (_, i) =>
    describe(said.slice(3 * i, 3 * i + 3), row),
  );
}

/** What hovering shows, for a keyboard or a screen reader. */
function offerValues(layout, panels) {
  const fill = () => {
    const marks = byId("values").open ? [...new Set(panels.flatMap((panel) => panel.marks()))] : [];
    const named = layout.followers.filter((axis) => axis.name === "estimator");
    const roles = [...layout.facets, ...named, layout.colour, ...layout.dashes, layout.y, layout.x];
    const axes = [...new Set(roles.filter(Boolean))];
    const word = (axis, mark) => (describes(axis, mark) ? axis.at(mark.row).word : "several");
    const cells = (mark) => [
      ...axes.map((axis) => word(axis, mark)),
      number(mark.value),
      number(mark.error, 2),
    ];
    const headers = [...axes.map((axis) => axis.title), measureTitle(layout), "Monte Carlo error"];
    const rest = marks.length - MAX_TABLE_ROWS;
    byId("value-table").replaceChildren(
      table(headers, marks.slice(0, MAX_TABLE_ROWS).map(cells)),
      rest > 0 ? `The download has the other ${count(rest, "value")}.` : "",
    );
  };
  byId("values").ontoggle = fill;
  fill();
}
