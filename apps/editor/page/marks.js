// Rows as dots and lines, for the picture, the 3D view and the plot.
import { PAINTS, PALETTE } from "./colours.js";
import { html, penOf } from "./elements.js";

/**
 * Places are on the canvas, and NaN where a row is not drawn. `links` joins rows, as linksOf gives
 * them. Of two rows, the one of less depth is in front.
 * @typedef {{xs: Float32Array, ys: Float32Array, depths?: Float32Array, links?: Int32Array,
 *   shades: Uint8Array, radius: number}} Marks
 */
/** @typedef {{flags: Uint8Array, count: number, focus: number}} Choice */

/** More rows than this are written straight into pixels, as a canvas takes too long for each. */
const MOST_SMOOTH = 3000;
/** Of the rows outside a selection of several. */
const FADED = 0.22;

/**
 * @param {Choice | null} choice
 * @param {number} row
 */
export function opacityOf(choice, row) {
  return choice && choice.count > 1 && !choice.flags[row] ? FADED : 1;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Marks} marks
 * @param {Choice | null} choice
 */
function drawSmoothly(pen, { xs, ys, depths, links, shades, radius }, choice) {
  const rows = [...xs.keys()].filter((row) => isFinite(xs[row] + ys[row]));
  if (depths) rows.sort((a, b) => depths[b] - depths[a]);
  pen.lineWidth = 1.5;
  for (const row of rows) {
    pen.globalAlpha = opacityOf(choice, row);
    pen.fillStyle = pen.strokeStyle = PAINTS[shades[row]];
    if (links && links[row] >= 0) {
      pen.beginPath();
      pen.moveTo(xs[links[row]], ys[links[row]]);
      pen.lineTo(xs[row], ys[row]);
      pen.stroke();
    }
    pen.beginPath();
    pen.arc(xs[row], ys[row], radius, 0, 2 * Math.PI);
    pen.fill();
  }
  pen.globalAlpha = 1;
}

const layer = html("canvas");
let raster = { image: new ImageData(1, 1), nearest: new Float32Array(1) };
/** Each shade as a pixel, faded and then opaque. */
const WORDS = new Uint32Array(
  Uint8Array.from(PALETTE.flatMap((rgb) => [...rgb, 255 * FADED, ...rgb, 255])).buffer,
);

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Marks} marks
 * @param {Choice | null} choice
 */
function drawQuickly(pen, { xs, ys, depths, links, shades, radius }, choice) {
  const [{ width, height }, ratio] = [pen.canvas, pen.getTransform().a];
  if (raster.image.width !== width || raster.image.height !== height) {
    raster = { image: new ImageData(width, height), nearest: new Float32Array(width * height) };
    Object.assign(layer, { width, height });
  }
  const pixels = new Uint32Array(raster.image.data.buffer).fill(0);
  const nearest = raster.nearest.fill(Infinity);
  /** @type {(x: number, y: number, depth: number, word: number) => void} */
  const put = (x, y, depth, word) => {
    const at = (y | 0) * width + (x | 0);
    if (!(x >= 0 && y >= 0 && x < width && y < height) || depth > nearest[at]) return;
    nearest[at] = depth;
    pixels[at] = word;
  };
  const side = Math.max(Math.round(1.6 * radius * ratio), 1);
  for (let row = 0; row < xs.length; row++) {
    const isFaded = opacityOf(choice, row) < 1;
    const x = xs[row] * ratio;
    const y = ys[row] * ratio;
    const depth = (depths ? depths[row] : 0) + (isFaded ? 1e6 : 0);
    const word = WORDS[2 * shades[row] + (isFaded ? 0 : 1)];
    for (let down = 0; down < side; down++)
      for (let across = 0; across < side; across++)
        put(x + across - (side >> 1), y + down - (side >> 1), depth, word);
    if (!links || links[row] < 0) continue;
    const dx = xs[links[row]] * ratio - x;
    const dy = ys[links[row]] * ratio - y;
    // Only the part within the canvas, along the line's longer direction.
    const isWide = Math.abs(dx) > Math.abs(dy);
    const [start, run, end] = isWide ? [x, dx, width] : [y, dy, height];
    const last = Math.min(Math.max(start, start + run), end);
    for (let at = Math.max(Math.min(start, start + run), 0); at < last; at++)
      put(x + (dx * (at - start)) / run, y + (dy * (at - start)) / run, depth, word);
  }
  penOf(layer).putImageData(raster.image, 0, 0);
  pen.drawImage(layer, 0, 0, width / ratio, height / ratio);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Marks} marks
 * @param {Choice | null} choice
 */
export function drawMarks(pen, marks, choice) {
  (marks.xs.length > MOST_SMOOTH ? drawQuickly : drawSmoothly)(pen, marks, choice);
}

/**
 * Rings the inspected row, and stresses its track.
 * @param {CanvasRenderingContext2D} pen
 * @param {Marks} marks
 * @param {number} focus
 */
export function drawFocus(pen, { xs, ys, links }, focus, ink = "#fff", radius = 8) {
  if (focus < 0) return;
  Object.assign(pen, { strokeStyle: ink, lineWidth: 2.5, lineJoin: "round" });
  pen.beginPath();
  if (links) {
    let last = focus;
    for (let row = focus + 1; row < links.length; row++) if (links[row] === last) last = row;
    // A line through a whole table is no track.
    const track = [];
    for (let row = last; row >= 0; row = links[row]) track.push(row);
    if (track.length < links.length) for (const row of track) pen.lineTo(xs[row], ys[row]);
  }
  pen.moveTo(xs[focus] + radius, ys[focus]);
  pen.arc(xs[focus], ys[focus], radius, 0, 2 * Math.PI);
  pen.stroke();
}

/**
 * A size of dot that keeps this many apart.
 * @param {number} count
 */
export function dotRadius(count) {
  return Math.min(Math.max(70 / Math.sqrt(count), 0.8), 3.5);
}
