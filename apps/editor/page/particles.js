// Rows of a table as rings and trails on the image that they were found in.
import { PAINTS } from "./colours.js";
import { linksOf, numbersOf } from "./columns.js";
import { member } from "./graph.js";
import { drawFocus, drawMarks, opacityOf } from "./marks.js";
import { descriptorOf, feederOf } from "./ports.js";
import { resultOf, stateOf } from "./preview.js";
import { shown } from "./store.js";
import { micrometres } from "./units.js";

/**
 * Lengths are in µm. `corner` is that of a region of interest, in pixels, and `source` the distance
 * of a point source or 0.
 * @typedef {{pixel: number | null, corner: Point, source: number}} Optics
 * @typedef {{output: End, image: ImageResult, optics: Optics}} Backdrop
 */
/**
 * In the image's pixels. Only the rows of its own frame are present.
 * @typedef {{xs: Float32Array, ys: Float32Array, radii: Float32Array, isPresent: Uint8Array,
 *   links?: Int32Array}} Spots
 */

/** More would only hide the image. */
const MOST_RINGS = 5000;

/** @param {Table} table */
export function hasPositions(table) {
  return ["um", "px"].some(
    (unit) => numbersOf(table, `x_${unit}`) && numbersOf(table, `y_${unit}`),
  );
}

/**
 * What feeds a node, its main input first.
 * @param {string} node
 */
function feedersOf(node) {
  const declared = descriptorOf(node).inputs.map((port) => port.name);
  const ports = new Set([...declared, ...Object.keys(shown().nodes[node].inputs || {})]);
  return [...ports].flatMap((port) => feederOf({ node, port }) || []);
}

/**
 * A node and all before it, nearest first.
 * @param {string} name
 */
export function lineOf(name) {
  const nodes = new Set([name]);
  for (const node of nodes) for (const output of feedersOf(node)) nodes.add(output.node);
  return [...nodes];
}

/**
 * The value in use at the nearest of these nodes that has one, or "".
 * @param {string[]} nodes
 * @param {string} parameter
 */
export function valueAmong(nodes, parameter) {
  const states = nodes.map(stateOf);
  return states.map((state) => state && member(state.values, parameter)).find(Boolean) || "";
}

/**
 * @param {string[]} nodes
 * @returns {Optics}
 */
export function opticsAmong(nodes) {
  const [left, top] = valueAmong(nodes, "roi").split(",").map(Number);
  return {
    pixel: micrometres(valueAmong(nodes, "pixel")),
    corner: [left || 0, top || 0],
    source: micrometres(valueAmong(nodes, "source_distance")) || 0,
  };
}

/**
 * The images that lead to a node, and its own, nearest first.
 * @param {string} name
 * @returns {Backdrop[]}
 */
export function backdropsOf(name) {
  const nodes = lineOf(name);
  const optics = opticsAmong(nodes);
  /** @type {Backdrop[]} */
  const found = [];
  for (const node of nodes.filter((each) => shown().nodes[each].type !== "plot")) {
    const own = descriptorOf(node).outputs.map((port) => ({ node, port: port.name }));
    for (const output of [...feedersOf(node), ...own]) {
      const image = resultOf(output);
      if (image && image.type === "image" && !found.some((each) => each.image === image))
        found.push({ output, image, optics });
    }
  }
  return found;
}

/**
 * Gives the place of a point in an image's pixels, which count from its corner, and the pixels for
 * each µm there. A diverging beam magnifies a hologram about its middle, and reconstructs it so.
 * @param {ImageResult} image
 * @param {Optics} optics
 * @param {boolean} isResampled as the fit's images are, by the angle from the source
 */
export function locator(image, { pixel, corner, source }, isResampled = false) {
  const {
    shape: [, height, width],
    metadata,
  } = image;
  const sensor = pixel || metadata.pixel_um || NaN;
  const own = metadata.pixel_um || sensor;
  const middle = [(width - 1) / 2, (height - 1) / 2];
  const isHologram = isResampled || (metadata.z_um === null && !(own < sensor));
  /** @type {(x: number, y: number, z: number) => number[]} */
  return (x, y, z) => {
    if (!source) return [x / own - corner[0] + 0.5, y / own - corner[1] + 0.5, 1 / own];
    const scale = isHologram ? source / (source - z) / sensor : 1 / own;
    const [across, down] = [x, y].map((at, i) => (at - (corner[i] + middle[i]) * sensor) * scale);
    const tangent = (Math.hypot(across, down) * sensor) / source;
    const shrink = isResampled ? 2 / (1 + Math.hypot(1, tangent)) : 1;
    return [middle[0] + shrink * across + 0.5, middle[1] + shrink * down + 0.5, scale];
  };
}

/**
 * Null if the size of a pixel is needed and unknown.
 * @param {Table} table
 * @param {Backdrop} backdrop
 * @returns {Spots | null}
 */
export function spotsOf(table, { image, optics }) {
  const unit = numbersOf(table, "x_px") ? "px" : "um";
  const [x, y, z, diameter, frame, track] = [
    ...["x", "y", "z", "diameter"].map((name) => `${name}_${unit}`),
    "frame",
    "particle",
  ].map((name) => numbersOf(table, name));
  if (!x || !y || (unit === "um" && !optics.pixel && !image.metadata.pixel_um)) return null;
  const locate =
    unit === "um"
      ? locator(image, optics)
      : locator({ ...image, metadata: {} }, { ...optics, pixel: 1, source: 0 });
  const [xs, ys, radii] = [0, 1, 2].map(() => new Float32Array(table.count));
  const isPresent = new Uint8Array(table.count).fill(1);
  const hasFrames = frame && frame.some((each) => each !== frame[0]);
  for (let row = 0; row < table.count; row++) {
    const [across, down, scale] = locate(x[row], y[row], z ? z[row] : 0);
    [xs[row], ys[row], radii[row]] = [across, down, (diameter && (diameter[row] * scale) / 2) || 0];
    if (frame && hasFrames && frame[row] !== image.metadata.frame) isPresent[row] = 0;
  }
  return { xs, ys, radii, isPresent, links: track && linksOf(track) };
}

/**
 * Rows of other frames show as dots.
 * @param {CanvasRenderingContext2D} pen
 * @param {Spots} spots
 * @param {{x: number, y: number, scale: number}} view from pixels to the canvas
 * @param {import("./colours.js").Colouring} colouring
 * @param {import("./marks.js").Choice | null} choice
 */
export function drawSpots(pen, spots, view, { shades }, choice) {
  const xs = spots.xs.map((x) => view.x + x * view.scale);
  const ys = spots.ys.map((y) => view.y + y * view.scale);
  const marks = { xs, ys, links: spots.links, shades, radius: 1 };
  /** @param {number} row */
  const radiusOf = (row) => spots.radii[row] * view.scale + 5;
  const present = spots.isPresent.reduce((sum, each) => sum + each, 0);
  if (present < xs.length || present > MOST_RINGS) drawMarks(pen, marks, choice);
  pen.lineWidth = 1.5;
  for (let row = 0; present <= MOST_RINGS && row < xs.length; row++) {
    if (!spots.isPresent[row]) continue;
    pen.globalAlpha = opacityOf(choice, row);
    pen.strokeStyle = PAINTS[shades[row]];
    pen.beginPath();
    pen.arc(xs[row], ys[row], Math.abs(radiusOf(row)), 0, 2 * Math.PI);
    pen.stroke();
  }
  pen.globalAlpha = 1;
  if (choice) drawFocus(pen, marks, choice.focus, "#fff", Math.abs(radiusOf(choice.focus)) + 3);
  return marks;
}
