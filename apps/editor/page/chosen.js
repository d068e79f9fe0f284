// The rows that are selected: one selection for all views, which outlasts the table that it was
// made in. A particle is known again by its frame and place, as after a filter or a new `gap`.
import { numbersOf } from "./columns.js";

export const chosen = {
  /** @type {Table} */
  table: { count: 0, columns: [] },
  /** 1 for each selected row. */
  flags: new Uint8Array(0),
  count: 0,
  /** The row that the particle inspector shows, or -1. */
  focus: -1,
};

/** @type {Set<number>} */
let keys = new Set();
let focusKey = NaN;
/** @type {(() => void)[]} */
const listeners = [];

/** Rows without a place have NaN. The factors only keep different places apart. */
function keyMaker() {
  const names = ["frame", "x_um", "y_um", "z_um"];
  const [frame, x, y, z] = names.map((name) => numbersOf(chosen.table, name));
  /** @param {number} row */
  return (row) =>
    x && y
      ? (frame ? frame[row] : 0) * 1009.1 + x[row] + Math.PI * y[row] + Math.E * (z ? z[row] : 0)
      : NaN;
}

/** @param {() => void} listener */
export function onChoice(listener) {
  listeners.push(listener);
}

/**
 * @param {number[]} rows
 * @param {number} [focus] by default the row, if there is just one
 */
export function choose(rows, focus = rows.length === 1 ? rows[0] : -1) {
  const keyOf = keyMaker();
  chosen.flags = new Uint8Array(chosen.table.count);
  for (const row of rows) chosen.flags[row] = 1;
  Object.assign(chosen, { count: rows.length, focus });
  keys = new Set(rows.map(keyOf));
  keys.delete(NaN);
  focusKey = focus < 0 ? NaN : keyOf(focus);
  for (const listener of listeners) listener();
}

/** @param {(row: number) => boolean} holds */
export function rowsWhere(holds) {
  const rows = [];
  for (let row = 0; row < chosen.table.count; row++) if (holds(row)) rows.push(row);
  return rows;
}

/** @param {number} row joins the selection, or leaves it */
export function toggle(row) {
  const rows = rowsWhere((each) => Boolean(chosen.flags[each]) !== (each === row));
  choose(rows, chosen.flags[row] ? -1 : row);
}

/** @param {Table} table takes the place of the last one; nobody is told */
export function adopt(table) {
  Object.assign(chosen, { table, flags: new Uint8Array(table.count), count: 0, focus: -1 });
  const keyOf = keyMaker();
  for (let row = 0; keys.size && row < table.count; row++) {
    if (!keys.has(keyOf(row))) continue;
    chosen.flags[row] = 1;
    chosen.count++;
    if (keyOf(row) === focusKey) chosen.focus = row;
  }
}
