// Which axes tell rows apart. This follows report/rows.py.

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

  /** Whether two rows that are equal so far differ on this axis. */
  isSplitBy(axis, counts = () => true) {
    const codes = new Map();
    return this.rows.some((row, i) => {
      if (!counts(row)) return false;
      if (!codes.has(this.ids[i])) codes.set(this.ids[i], axis.codes[row]);
      return codes.get(this.ids[i]) !== axis.codes[row];
    });
  }
}

/**
 * The further axes that it takes to tell the rows apart. One that merely follows the others, as θ
 * follows τ, is not among them.
 */
export function freeAxes(candidates, rows, taken = []) {
  const partition = new Partition(rows, taken);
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
