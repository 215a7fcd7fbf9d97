// A view's values, as CSV and as a table. views.py has made each text safe for a spreadsheet.

import { byId, element, table } from "dom.js";
import { varies } from "scenario.js";
import { count, measureTitle, number } from "words.js";

const MAX_TABLE_ROWS = 2000;
/** Excel needs this to read UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

/** Saves a view's rows. After a collapse, each also has the value of the mark that it went into. */
export function download(scenario, { rows, marks, reductions }) {
  const first = ["scenario", "cell", "label"].map((name) => scenario.axis(name));
  const axes = [...new Set([...first, ...scenario.axes])].filter((axis) => axis.header);
  const columns = new Map(scenario.numbers);
  if (reductions.length) {
    const [values, errors] = [[], []];
    for (const { sources, value, error } of marks)
      for (const row of sources) [values[row], errors[row]] = [value, error];
    columns.set("plotted", values).set("plotted_mcse", errors);
  }
  const header = [...axes.map((axis) => axis.header), ...columns.keys()];
  const fields = (row) => [
    ...axes.map((axis) => axis.at(row).csv),
    ...[...columns.values()].map((column) => digits(column[row])),
  ];
  const lines = [header, ...rows.map(fields)].map((line) => `${line.map(quoted).join(",")}\r\n`);
  const file = new Blob([BYTE_ORDER_MARK, lines.join("")], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: `${scenario.name}.csv` }).click();
}

/** Single precision holds seven digits. */
function digits(value) {
  if (Number.isNaN(value)) return "";
  return String(Number(value.toPrecision(7)));
}

function quoted(text) {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Offers in a table what hovering shows, for a keyboard or a screen reader. */
export function offerValues(layout, panels) {
  const fill = () => {
    const marks = byId("values").open ? [...new Set(panels.flatMap((panel) => panel.marks()))] : [];
    const named = layout.followers.filter((axis) => axis.name === "estimator");
    const roles = [...layout.facets, ...named, layout.colour, ...layout.dashes, layout.y, layout.x];
    const axes = [...new Set(roles.filter(Boolean))];
    const word = (axis, mark) => (varies(axis, mark.rows) ? "several" : axis.at(mark.row).word);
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
