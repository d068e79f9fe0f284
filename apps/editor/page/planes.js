// One plane of an image: its values, and a picture of them.
import { holdsCells } from "./cells.js";
import { html, penOf } from "./elements.js";
import { cellText } from "./format.js";
import { fetchResult } from "./preview.js";

/** @type {Record<string, new (bytes: ArrayBuffer) => ArrayLike<number>>} */
const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
};

/** @type {Record<string, string[]>} Colours at even steps, from the least value to the greatest. */
export const COLOUR_MAPS = {
  Grey: ["#000", "#fff"],
  Inverted: ["#fff", "#000"],
  Heat: ["#05041a", "#4a1070", "#b3345c", "#f58220", "#fdf6b0"],
  Signed: ["#2559b8", "#f4f4f4", "#c0302b"],
};

/**
 * @param {End} output
 * @param {ImageResult} image
 * @param {{plane?: number, aside?: boolean,
 *   window?: {left: number, top: number, width: number, height: number}}} choice
 * @returns {Promise<Plane>}
 */
export async function fetchPlane(output, image, choice) {
  const bytes = await (await fetchResult("plane", output, choice)).arrayBuffer();
  const [, wholeHeight, wholeWidth, channels] = image.shape;
  const { width, height } = choice.window || { width: wholeWidth, height: wholeHeight };
  const complex = image.dtype === "complex64";
  const cells = holdsCells(output, image);
  return { width, height, channels, complex, cells, values: new ARRAYS[image.dtype](bytes) };
}

/**
 * Of a complex sample, the amplitude.
 * @param {Plane} plane
 * @param {number} index
 */
function sample({ values, complex }, index) {
  return complex ? Math.hypot(values[2 * index], values[2 * index + 1]) : values[index];
}

/**
 * The least and greatest finite value; white and black where all cells are alike.
 * @param {Plane} plane
 * @returns {Point}
 */
export function extremesOf(plane) {
  let [low, high] = [Infinity, -Infinity];
  for (let i = 0; i < plane.width * plane.height * plane.channels; i++) {
    const value = sample(plane, i);
    if (value < low && value > -Infinity) low = value;
    if (value > high && value < Infinity) high = value;
  }
  if (plane.cells && low >= high) return [-1, 1];
  return low <= high ? [low, high] : [0, 1];
}

/**
 * A text for each channel of a pixel.
 * @param {Plane} plane
 * @param {number} x
 * @param {number} y
 * @param {number} digits
 */
export function pixelTexts({ width, channels, values, complex }, x, y, digits) {
  const parts = channels * (complex ? 2 : 1);
  return Array.from({ length: parts }, (_, i) => {
    const text = cellText(values[(y * width + x) * parts + i], digits);
    return complex && i % 2 ? `${text.startsWith("-") ? "" : "+"}${text}i` : text;
  });
}

/** @param {string[]} colours */
function tableOf(colours) {
  const pen = penOf(html("canvas", { width: 256, height: 1 }));
  const gradient = pen.createLinearGradient(0.5, 0, 255.5, 0);
  colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
  pen.fillStyle = gradient;
  pen.fillRect(0, 0, 256, 1);
  return pen.getImageData(0, 0, 256, 1).data;
}

/**
 * NaN is left clear. A flat 8-bit plane keeps its grey.
 * @param {Plane} plane
 * @param {Point} range
 * @param {string[]} colours for planes that have none of their own
 */
export function pictureOf(plane, [low, high], colours) {
  const { width, height, channels } = plane;
  const [offset, gain] = high === low ? [0, 1] : [low, 255 / (high - low)];
  const table = tableOf(channels >= 3 ? COLOUR_MAPS.Grey : colours);
  const picture = new ImageData(width, height);
  const bytes = picture.data;
  for (let pixel = 0; pixel < width * height; pixel++)
    for (let colour = 0; colour < 3; colour++) {
      const value = sample(plane, pixel * channels + (channels >= 3 ? colour : 0));
      const level = Math.min(Math.max(Math.round((value - offset) * gain), 0), 255);
      bytes[4 * pixel + colour] = table[4 * (level | 0) + colour];
      if (!Number.isNaN(value)) bytes[4 * pixel + 3] = 255;
    }
  const canvas = html("canvas", { width, height });
  penOf(canvas).putImageData(picture, 0, 0);
  return canvas;
}
