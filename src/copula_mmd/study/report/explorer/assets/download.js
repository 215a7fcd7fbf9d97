// The rows behind a view, as CSV. axes.py has already made each text safe for a spreadsheet.

import { element } from "dom.js";

/** Excel needs it to read UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

/** After a collapse, each row also has the value of the mark that it went into. */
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
  const href = URL.createObjectURL(
    new Blob([BYTE_ORDER_MARK, lines.join("")], { type: "text/csv" }),
  );
  element("a", { href, download: `${scenario.name}.csv` }).click();
}

/** Single precision holds seven digits. */
function digits(value) {
  if (Number.isNaN(value)) return "";
  return String(Number(value.toPrecision(7)));
}

function quoted(text) {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
