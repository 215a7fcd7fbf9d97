// Fills the chart's card: its heading, its key and a page of panels.

import { button, byId, element, vector } from "dom.js";
import { DASHES } from "layout.js";
import { colourBarPlot, IS_TOUCHED, panelPlot, scalesOf } from "plots.js";
import { byCodes, groupBy, keyOf, varies } from "scenario.js";
import { offerValues } from "values.js";
import { count, describe, joined, measureTitle, withError } from "words.js";
import { notesOn, omissions, unsharedCells } from "words.js";

const PANELS_A_PAGE = 12;
const MAX_SERIES = 60;
const LEAST_PANEL_WIDTH = 230;
const PLAIN = ["#444444", "circle", "●"];

/** Draws the chart. All but the plots is in place before the first await. `go` changes the link. */
export async function drawChart(scenario, state, layout, { go, isOutdated }) {
  // Measured before the card is emptied, or the page would scroll as it shrinks.
  const width = byId("panels").clientWidth;
  for (const plot of document.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  for (const id of ["pages", "key", "panels"]) byId(id).replaceChildren();
  byId("heading").textContent = headingOf(layout);
  byId("unshared").textContent = unsharedCells(scenario, layout);
  const refusal = refusalOf(layout);
  byId("values").hidden = Boolean(refusal);
  if (refusal) {
    setGrid([], layout, width);
    byId("panels").append(element("p", { role: "status" }, refusal));
    byId("notes").textContent = omissions(scenario, state.view, layout);
    return;
  }

  const { view } = state;
  const scales = scalesOf(layout, view);
  const looks = new Looks(layout);
  const hover = (mark) => hoverLines(scenario, layout, mark);
  const chart = { view, layout, scales, looks, hover };
  const panels = pageOfPanels(layout.panels, state.page, go);
  byId("notes").textContent = notesOn(scenario, chart);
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
      button("previous", "Previous", () => go({ page: page - 1 }), { disabled: page === 1 }),
      button("next", "Next", () => go({ page: page + 1 }), { disabled: page === pages }),
      `${start + 1} to ${start + shown.length} of ${count(panels.length, "panel")}`,
    );
  }
  return shown;
}

/** Sets the panels' size. Where there is room, each level of the last facet gets a column. */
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
  const title = joined(panel.levels.map((level) => level?.phrase));
  const box = element("div", { className: "plot", role: "img", ariaLabel: `Chart. ${title}` });
  byId("panels").append(element("figure", {}, element("figcaption", {}, title), box));
  return box;
}

/** Returns everything that sets a mark apart from another, in a few short lines. */
function hoverLines(scenario, layout, mark) {
  const { x, y, colour, dashes, facets, followers, reductions } = layout;
  const estimator = scenario.axis("estimator");
  const collapsed = reductions.map(([axis]) => axis);
  const axes = [x, y, colour, ...dashes, ...facets, ...collapsed, ...followers];
  // A mean has no level of an axis in which its rows differ.
  const isTold = (axis) => axis && !varies(axis, mark.rows) && axis.at(mark.row).phrase;
  const isOption = (axis) => axis.of !== "cell" && axis !== estimator && axis.name !== "method";
  const ofCell = axes.filter((axis) => axis?.of === "cell");
  const lines = [`${layout.measure.title} ${withError(mark)}`];
  for (const group of [[estimator], axes.filter(isTold).filter(isOption), ofCell]) {
    const told = group.filter(isTold);
    while (told.length) lines.push(describe(told.splice(0, 3), mark.row));
  }
  const failed = scenario.total("failed", mark.sources);
  const replicates = count(scenario.numbers.get("replicates")[mark.row], "replicate");
  return [...lines, failed ? `${replicates}; ${count(failed, "fit")} failed` : replicates];
}

/** The colour, marker and dashes of each series, and the key that explains them. */
class Looks {
  constructor(layout) {
    this.layout = layout;
    const rows = layout.marks.map((mark) => mark.row);
    const isDashed = (row) => layout.dashes.some((axis) => axis.appliesTo(row));
    const colours = layout.series.filter((axis) => !layout.dashes.includes(axis));
    this.coloured = distinct(colours, rows);
    // A line to which the dashes do not apply is solid, unless its colour has dashed lines too.
    const dashedColours = new Set(rows.filter(isDashed).map((row) => keyOf(colours, row)));
    const inDashedColours = rows.filter((row) => dashedColours.has(keyOf(colours, row)));
    this.dashed = distinct(layout.dashes, inDashedColours);
  }

  of(row) {
    const { dashes, estimator, hasBaselines, colour: coloured } = this.layout;
    const axis = hasBaselines && !coloured.appliesTo(row) ? estimator : coloured;
    const name = axis && (axis.at(row).phrase || `${axis.symbol} does not apply`);
    const [colour, symbol, letter] = axis?.looks[axis.codes[row]] ?? PLAIN;
    const place = this.dashed.findIndex((other) => keyOf(dashes, other) === keyOf(dashes, row));
    return { name, colour, symbol, letter, dash: DASHES[Math.max(place, 0)] };
  }

  key() {
    const colours = this.coloured.map((row) => ({ ...this.of(row), dash: [] }));
    const dashes = this.dashed.map((row) => ({
      name: describe(this.layout.dashes, row) || "does not apply",
      colour: PLAIN[0],
      dash: this.of(row).dash,
    }));
    const entries = [...colours, ...dashes].filter((entry) => entry.name);
    return element("ul", {}, ...entries.map((x) => element("li", {}, swatch(x), x.name)));
  }
}

/** Returns one row for each combination of levels, in order. */
function distinct(axes, rows) {
  const codes = (row) => axes.map((axis) => axis.codes[row]);
  const firsts = groupBy(rows, (row) => keyOf(axes, row)).map(([row]) => row);
  return firsts.sort((a, b) => byCodes(codes(a), codes(b)));
}

function swatch({ colour, dash, letter = "" }) {
  const stroke = { stroke: colour, "stroke-width": 2, "stroke-dasharray": dash.join(" ") };
  const centred = { x: 15, y: 11, "text-anchor": "middle", "font-size": 12 };
  return vector(
    "svg",
    { class: "swatch", "aria-hidden": true },
    vector("line", { x2: 30, y1: 7, y2: 7, ...stroke }),
    vector("text", { fill: colour, ...centred }, letter),
  );
}
