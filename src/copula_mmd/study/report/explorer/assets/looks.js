// The colour, marker and dashes of each series, and the key that explains them.

import { element, vector } from "dom.js";
import { byCodes, groupBy, keyOf } from "groups.js";
import { describe } from "words.js";

/** Lengths of ink and gap, in pixels. */
export const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [14, 4], [4, 6]];

const PLAIN = ["#444444", "circle", "●"];

export class Looks {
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
    const { dashes } = this.layout;
    const { name, look } = this.#colour(row);
    const [colour, symbol, letter] = look;
    const place = this.dashed.findIndex((other) => keyOf(dashes, other) === keyOf(dashes, row));
    return { name, colour, symbol, letter, dash: DASHES[Math.max(place, 0)] };
  }

  #colour(row) {
    const { colour, estimator, hasBaselines } = this.layout;
    if (!colour) return { name: "", look: PLAIN };
    const axis = !colour.appliesTo(row) && hasBaselines ? estimator : colour;
    const name = axis.at(row).phrase || `${axis.symbol} does not apply`;
    return { name, look: axis.looks[axis.codes[row]] ?? PLAIN };
  }

  key() {
    const colours = this.coloured.map((row) => ({ ...this.of(row), dash: [] }));
    const dashes = this.dashed.map((row) => ({
      name: describe(this.layout.dashes, row) || "does not apply",
      colour: PLAIN[0],
      dash: this.of(row).dash,
    }));
    const entries = [...colours, ...dashes].filter((entry) => entry.name);
    return element(
      "ul",
      {},
      ...entries.map((entry) => element("li", {}, swatch(entry), entry.name)),
    );
  }
}

/** One row for each combination of levels, in order. */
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
