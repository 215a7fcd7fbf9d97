// A scenario's summary. A row is its number, and a column is an array.

import { RULE } from "dom.js";
import { unpackTables } from "packing.js";

/** The id of the level at which an axis does not apply, such as the kernel of CML. */
export const ABSENT = "";

class Axis {
  constructor(described, codes) {
    Object.assign(this, described);
    this.codes = codes;
    this.levels.forEach((level, code) => Object.assign(level, { code }));
    this.isNumeric = this.levels.every((level) => level.number !== null || level.id === ABSENT);
  }

  at(row) {
    return this.levels[this.codes[row]];
  }

  appliesTo(row) {
    return this.at(row).id !== ABSENT;
  }

  /** The levels that these rows take, in order. */
  levelsIn(rows) {
    const taken = new Set(rows.map((row) => this.codes[row]));
    return [...taken].sort((a, b) => a - b).map((code) => this.levels[code]);
  }
}

export class Scenario {
  static async unpack(text) {
    return new Scenario(await unpackTables(text));
  }

  /** By measure, the position of each "row,versus" in its table of pairs. */
  #pairs = new Map();

  constructor({ axes, figures, tables, ...described }) {
    Object.assign(this, described, { tables, numbers: tables.numbers });
    this.figures = new Map(figures);
    this.axes = axes.map((axis) => new Axis(axis, tables.codes.get(axis.name)));
    this.rows = Array.from(this.axes[0].codes.keys());
    /** The axes that a reader can filter, or give a role. */
    this.choices = this.axes.filter((axis) => !axis.isKey && axis.levels.length > 1);
  }

  axis(name) {
    return this.axes.find((axis) => axis.name === name);
  }

  measure(name) {
    return this.measures.find((measure) => measure.name === name);
  }

  /** A measure in one row, with its Monte Carlo error. Either is NaN where it is missing. */
  estimate(measure, row) {
    const value = this.numbers.get(measure)[row];
    const error = this.numbers.get(`${measure}_mcse`)[row];
    return { value: Number.isFinite(value) ? value : NaN, error };
  }

  total(column, rows) {
    return rows.reduce((sum, row) => sum + this.numbers.get(column)[row], 0);
  }

  /** The row's contest and its place in it. A row that does not compete has neither. */
  standing(measure, row) {
    const places = this.tables[`places.${measure}`];
    return { contest: places?.get("contest")[row], place: places?.get("place")[row] };
  }

  /** How a row compares with one that is placed before it, if Python has compared the two. */
  pair(measure, row, versus) {
    const pairs = this.tables[`pairs.${measure}`];
    if (!this.#pairs.has(measure)) {
      const keys = Array.from(pairs.get("row"), (own, i) => [`${own},${pairs.get("versus")[i]}`, i]);
      this.#pairs.set(measure, new Map(keys));
    }
    const i = this.#pairs.get(measure).get(`${row},${versus}`);
    if (i === undefined) return undefined;
    const found = Object.fromEntries([...pairs].map(([name, column]) => [name, column[i]]));
    return { ...found, verdict: RULE.verdicts[found.verdict] };
  }

  /** The rows whose level is among the ids, for each [axis, ids] of `where`. */
  matching(where) {
    let rows = this.rows;
    for (const [name, ids] of where) {
      const axis = this.axis(name);
      const wanted = new Set(ids);
      const isKept = axis.levels.map((level) => wanted.has(level.id));
      rows = rows.filter((row) => isKept[axis.codes[row]]);
    }
    return rows;
  }
}
