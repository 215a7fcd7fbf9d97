// A scenario's summary, and the grouping of its rows. A row is its number, and a column an array.

import { RULE } from "dom.js";

/** The id of the level at which an axis does not apply, such as the kernel of CML. */
export const ABSENT = "";

/** An axis with its levels, which views.py describes, and each row's level as `codes`. */
class SummaryAxis {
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

  /** Returns the levels that these rows take, in order. */
  levelsIn(rows) {
    const taken = new Set(rows.map((row) => this.codes[row]));
    return [...taken].sort((a, b) => a - b).map((code) => this.levels[code]);
  }
}

export class Summary {
  static async unpack(text) {
    return new Summary(await unpackTables(text));
  }

  /** By measure, the position of each "row,versus" in its table of pairs. */
  #pairs = new Map();

  constructor({ axes, figures, tables, ...described }) {
    Object.assign(this, described, { tables, numbers: tables.numbers });
    this.figures = new Map(figures);
    this.axes = axes.map((axis) => new SummaryAxis(axis, tables.codes.get(axis.name)));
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

  /** Returns a measure in one row, with its Monte Carlo error. Either is NaN where it is missing. */
  estimate(measure, row) {
    const value = this.numbers.get(measure)[row];
    const error = this.numbers.get(`${measure}_mcse`)[row];
    return { value: Number.isFinite(value) ? value : NaN, error };
  }

  total(column, rows) {
    return rows.reduce((sum, row) => sum + this.numbers.get(column)[row], 0);
  }

  /** Returns the row's ranking and its place in it. A row that does not compete has neither. */
  rank(measure, row) {
    const places = this.tables[`places.${measure}`];
    return { ranking: places?.get("ranking")[row], place: places?.get("place")[row] };
  }

  /** Returns how a row compares with one that is placed before it, if Python has compared the two. */
  pair(measure, row, versus) {
    const pairs = this.tables[`pairs.${measure}`];
    if (!this.#pairs.has(measure)) {
      const keys = Array.from(pairs.get("row"), (own, i) => [`${own},${pairs.get("versus")[i]}`, i]);
      this.#pairs.set(measure, new Map(keys));
    }
    const i = this.#pairs.get(measure).get(`${row},${versus}`);
    if (i === undefined) return undefined;
    const found = Object.fromEntries([...pairs].map(([name, column]) => [name, column[i]]));
    return { ...found, outcome: RULE.outcomes[found.outcome] };
  }

  /** Returns the rows whose level is among the ids, for each [axis, ids] of `where`. */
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

export function keyOf(axes, row) {
  return axes.map((axis) => axis.codes[row]).join();
}

export function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const own = key(item);
    if (!groups.has(own)) groups.set(own, []);
    groups.get(own).push(item);
  }
  return [...groups.values()];
}

/** Compares two lists of codes, as a dictionary compares words. */
export function byCodes(a, b) {
  const place = a.findIndex((code, i) => code !== b[i]);
  return place < 0 ? 0 : a[place] - b[place];
}

/** Numbers the rows so that two are equal where they agree on every axis that was added. */
export class Partition {
  constructor(rows, axes = []) {
    this.rows = rows;
    this.ids = rows.map(() => 0);
    for (const axis of axes) this.add(axis);
  }

  add(axis) {
    const seen = new Map();
    this.ids = this.rows.map((row, i) => {
      const pair = this.ids[i] * axis.levels.length + axis.codes[row];
      if (!seen.has(pair)) seen.set(pair, seen.size);
      return seen.get(pair);
    });
  }

  /** Tells whether two rows that are equal so far differ on this axis. */
  isSplitBy(axis, counts = () => true) {
    const codes = new Map();
    return this.rows.some((row, i) => {
      if (!counts(row)) return false;
      if (!codes.has(this.ids[i])) codes.set(this.ids[i], axis.codes[row]);
      return codes.get(this.ids[i]) !== axis.codes[row];
    });
  }
}

/** Returns the axes that tell the rows apart, without those that follow others, as θ follows τ. */
export function freeAxes(candidates, rows) {
  const partition = new Partition(rows);
  const free = [];
  for (const axis of candidates) {
    if (partition.isSplitBy(axis)) {
      free.push(axis);
      partition.add(axis);
    }
  }
  return free;
}

export function varies(axis, rows) {
  return rows.some((row) => axis.codes[row] !== axis.codes[rows[0]]);
}

export async function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Undoes `_packed_tables`. In the result, each table is a Map from a name to a column. */
async function unpackTables(text) {
  const bytes = await unpack(text);
  let start = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  for (const [name, { columns, length }] of Object.entries(head.tables)) {
    head.tables[name] = new Map();
    for (const column of columns) {
      head.tables[name].set(column, floats(bytes.subarray(start), length));
      start += 4 * length;
    }
  }
  return head;
}

function floats(planes, length) {
  const bytes = new Uint8Array(4 * length);
  for (let plane = 0; plane < 4; plane++) {
    for (let row = 0; row < length; row++) bytes[4 * row + plane] = planes[plane * length + row];
  }
  return new Float32Array(bytes.buffer);
}
