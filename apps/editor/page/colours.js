/* global format */
// Rows coloured by a column, and legends.
import { numbersOf, rangeOf, titleOf } from "./columns.js";

/**
 * `shades` has each row's place in PALETTE. Values beyond the ends have the ends' colours.
 * @typedef {{name: string, low: number, high: number, isClipped: boolean,
 *   shades: Uint8Array}} Colouring
 */

/** As cn_depth_colour, which the reports and the node plot use. */
const STOPS = [
  [70, 90, 255],
  [0, 200, 255],
  [40, 220, 90],
  [255, 215, 0],
  [255, 50, 40],
];
const SHADES = 64;
const [EMPTY, PLAIN] = [SHADES, SHADES + 1];
/** From this many rows on, the outer 1% at each end do not stretch the scale. */
const MANY = 500;

/** Red, green and blue. */
export const PALETTE = [
  ...Array.from({ length: SHADES }, (_, shade) => {
    const place = (shade / (SHADES - 1)) * (STOPS.length - 1);
    const below = Math.min(Math.floor(place), STOPS.length - 2);
    const mix = place - below;
    return STOPS[below].map((low, i) => Math.round(low + mix * (STOPS[below + 1][i] - low)));
  }),
  [150, 150, 150],
  [46, 150, 220],
];
export const PAINTS = PALETTE.map((colour) => `rgb(${colour})`);
export const PLAIN_PAINT = PAINTS[PLAIN];

/**
 * Without such a column, all rows are alike and the name is empty.
 * @param {Table} table
 * @param {string} name
 * @returns {Colouring}
 */
export function colouringOf(table, name) {
  const numbers = numbersOf(table, name);
  const shades = new Uint8Array(table.count).fill(PLAIN);
  if (!numbers) return { name: "", low: 0, high: 0, isClipped: false, shades };
  const stride = Math.ceil(table.count / 5000);
  const sample = numbers.filter((value, row) => row % stride === 0 && isFinite(value)).sort();
  const outer = Math.floor(sample.length / 100);
  const isClipped = sample.length >= MANY && sample[outer] < sample[sample.length - 1 - outer];
  const ends = isClipped ? sample.subarray(outer, sample.length - outer) : numbers;
  const [low, high] = rangeOf(ends);
  numbers.forEach((value, row) => {
    const share = high > low ? Math.min(Math.max((value - low) / (high - low), 0), 1) : 0;
    shades[row] = Number.isNaN(value) ? EMPTY : Math.round(share * (SHADES - 1));
  });
  return { name, low, high, isClipped, shades };
}

export const LEGEND = { width: 176, height: 38 };

/**
 * With a ground of its own, so that it reads on any picture.
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} corner top left
 * @param {{title: string, ends: string[], paints: string[]}} legend
 */
export function drawScale(
  pen,
  [left, top],
  { title, ends, paints },
  inks = ["#e4e9f2", "#0e1117d0"],
) {
  const [start, end] = [left + 8, left + LEGEND.width - 8];
  const bar = pen.createLinearGradient(start, 0, end, 0);
  paints.forEach((paint, i) => bar.addColorStop(i / (paints.length - 1), paint));
  pen.save();
  pen.fillStyle = inks[1];
  pen.fillRect(left, top, LEGEND.width, LEGEND.height);
  pen.fillStyle = bar;
  pen.fillRect(start, top + 17, end - start, 6);
  Object.assign(pen, { fillStyle: inks[0], font: "11px sans-serif", textBaseline: "middle" });
  pen.textAlign = "left";
  pen.fillText(title, start, top + 9, end - start);
  pen.fillText(ends[0], start, top + 31);
  pen.textAlign = "right";
  pen.fillText(ends[1], end, top + 31);
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} corner top left
 * @param {Colouring} colouring
 * @param {string[]} [inks] of the text and the ground
 */
export function drawLegend(pen, corner, { name, low, high, isClipped }, inks) {
  const digits = Math.min(3 + Math.max(Math.log10(Math.abs(high) / (high - low)) | 0, 0), 9);
  const signs = isClipped ? ["≤ ", "≥ "] : ["", ""];
  const ends = [low, high].map((end, i) => signs[i] + format(end, digits));
  if (name && high > low)
    drawScale(pen, corner, { title: titleOf(name), ends, paints: PAINTS.slice(0, SHADES) }, inks);
}
