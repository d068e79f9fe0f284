// Whole tables, a typed array for each column, so that long ones sort and draw quickly.
import { cellText } from "./format.js";
import { fetchResult } from "./preview.js";

/** The endings of columns' names, and the units that they stand for. */
const UNITS = [
  ["_um_per_frame", "µm/frame"],
  ["_um_per_s2", "µm/s²"],
  ["_um_per_s", "µm/s"],
  ["_per_s", "1/s"],
  ["_um2", "µm²"],
  ["_um", "µm"],
  ["_deg", "°"],
  ["_rad", "rad"],
  ["_s", "s"],
];

/**
 * apps/editor/rows.h gives the layout.
 * @param {End} output
 * @returns {Promise<Table>}
 */
export async function fetchTable(output) {
  const bytes = await (await fetchResult("columns", output, {})).arrayBuffer();
  const cells = new Float64Array(bytes);
  /** @type {Table} */
  const table = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 8, cells[0])));
  let used = 2 + Math.floor(cells[0] / 8);
  for (const column of table.columns)
    column.numbers = cells.subarray(used, (used += column.texts ? 0 : table.count));
  return table;
}

/**
 * The numbers in the rows that came with a node's state.
 * @param {TableResult} result
 * @returns {Table}
 */
export function tableOf({ columns, rows }) {
  /** @param {number} i */
  const numbers = (i) =>
    Float64Array.from(rows, (row) => (typeof row[i] === "number" ? Number(row[i]) : NaN));
  return {
    count: rows.length,
    columns: columns.map((name, i) => ({ name, whole: false, numbers: numbers(i) })),
  };
}

/**
 * Undefined unless it has such a column of numbers.
 * @param {Table} table
 * @param {string} name
 */
export function numbersOf(table, name) {
  const column = table.columns.find((each) => each.name === name && !each.texts);
  return column && column.numbers;
}

/** @param {Table} table */
export function numericNames(table) {
  return table.columns.filter((column) => !column.texts).map((column) => column.name);
}

/**
 * @param {Column} column
 * @param {number} row
 * @returns {Cell}
 */
export function cellAt({ texts, numbers }, row) {
  return texts ? texts[row] : Number.isNaN(numbers[row]) ? null : numbers[row];
}

/** @type {WeakMap<Float64Array, number>} */
const knownDigits = new WeakMap();

/**
 * The digits that tell a column's values apart, as times since 1970 need. They are judged from its
 * first rows, and the closest tenth of those may be close by chance.
 * @param {Float64Array} numbers
 */
function digitsOf(numbers) {
  let digits = knownDigits.get(numbers);
  if (digits === undefined) {
    const sorted = numbers.slice(0, 2000).sort();
    const gaps = sorted.map((value, i) => (value - sorted[i - 1]) / Math.abs(value));
    const steps = gaps.filter((gap) => gap > 0).sort();
    digits = Math.min(1 + Math.ceil(-Math.log10(steps[Math.floor(steps.length / 10)] || 1)), 17);
    knownDigits.set(numbers, digits);
  }
  return digits;
}

/**
 * @param {Column} column
 * @param {Cell} value one of its cells
 */
export function textIn(column, value, leastDigits = 6) {
  return cellText(value, Math.max(digitsOf(column.numbers), leastDigits));
}

/**
 * The least and greatest finite value; 0 and 1 if there is none.
 * @param {Float64Array} numbers
 * @returns {Point}
 */
export function rangeOf(numbers) {
  let [low, high] = [Infinity, -Infinity];
  for (let row = 0; row < numbers.length; row++) {
    if (numbers[row] < low && numbers[row] > -Infinity) low = numbers[row];
    if (numbers[row] > high && numbers[row] < Infinity) high = numbers[row];
  }
  return low <= high ? [low, high] : [0, 1];
}

/** @type {WeakMap<Float64Array, Int32Array>} */
const knownLinks = new WeakMap();

/**
 * For each row, the one before it with the same value, as along a track; or -1.
 * @param {Float64Array} groups
 */
export function linksOf(groups) {
  const known = knownLinks.get(groups);
  if (known) return known;
  /** @type {Map<number, number>} */
  const last = new Map();
  const links = new Int32Array(groups.length).fill(-1);
  groups.forEach((group, row) => {
    const before = last.get(group);
    if (before !== undefined) links[row] = before;
    if (!Number.isNaN(group)) last.set(group, row);
  });
  knownLinks.set(groups, links);
  return links;
}

/**
 * vx_um_per_s gives vx and µm/s.
 * @param {string} name
 */
export function quantityOf(name) {
  const [ending, unit] = UNITS.find(([end]) => name.endsWith(end) && name !== end) || ["", ""];
  return { words: name.slice(0, name.length - ending.length).replace(/_/g, " "), unit };
}

/** @param {string} name */
export function titleOf(name) {
  const { words, unit } = quantityOf(name);
  return unit ? `${words} (${unit})` : words;
}
