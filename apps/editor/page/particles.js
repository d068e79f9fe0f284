// Rows of a table as rings and trails on the image that they were found in.
import { member } from "./graph.js";
import { descriptorOf, feederOf } from "./ports.js";
import { resultOf, stateOf } from "./preview.js";
import { shown } from "./store.js";
import { micrometres } from "./units.js";

/** @typedef {{output: End, image: ImageResult, pixel: number | null}} Backdrop */

/** @param {TableResult} table */
export function hasPositions(table) {
  return ["um", "px"].some((unit) =>
    ["x", "y"].every((axis) => table.columns.includes(`${axis}_${unit}`)),
  );
}

/**
 * The images of a node and of those before it, nearest first, each with its pixel size in µm.
 * @param {string} name
 * @returns {Backdrop[]}
 */
export function backdropsOf(name) {
  /** @type {{output: End, image: ImageResult}[]} */
  const found = [];
  /** @type {number | null} */
  let pixel = null;
  const nodes = new Set([name]);
  for (const node of nodes) {
    const state = stateOf(node);
    pixel = pixel || micrometres((state && member(state.values, "pixel")) || "");
    const inputs = Object.keys(shown().nodes[node].inputs || {});
    const fed = inputs.flatMap((port) => feederOf({ node, port }) || []);
    const own = descriptorOf(node).outputs.map((port) => ({ node, port: port.name }));
    for (const output of [...fed, ...own]) {
      nodes.add(output.node);
      const image = resultOf(output);
      if (image && image.type === "image" && !found.some((each) => each.image === image))
        found.push({ output, image });
    }
  }
  return found.map((each) => ({ ...each, pixel: each.image.metadata.pixel_um || pixel }));
}

/**
 * Each row's place and radius in pixels; none if the size of a pixel is needed and unknown.
 * @param {TableResult} table
 * @param {Backdrop} backdrop
 */
export function spotsOf(table, backdrop) {
  const unit = table.columns.includes("x_px") ? "px" : "um";
  const pixel = unit === "px" ? 1 : backdrop.pixel;
  if (!pixel) return [];
  const [x, y, z, diameter, frame, track] = [
    ...["x", "y", "z", "diameter"].map((name) => `${name}_${unit}`),
    "frame",
    "particle",
  ].map((name) => table.columns.indexOf(name));
  const isOneFrame = table.rows.every((row) => row[frame] === table.rows[0][frame]);
  /** @param {Cell} cell */
  const number = (cell) => (typeof cell === "number" ? cell : NaN);
  return table.rows.map((row) => ({
    // The origin is the centre of the first pixel.
    x: number(row[x]) / pixel + 0.5,
    y: number(row[y]) / pixel + 0.5,
    z: number(row[z]),
    radius: number(row[diameter]) / pixel / 2 || 0,
    track: number(row[track]),
    isPresent: isOneFrame || row[frame] === backdrop.image.metadata.frame,
  }));
}

/**
 * The colour runs from blue at the least z to red at the greatest, as in `cornu mark`.
 * @param {CanvasRenderingContext2D} pen
 * @param {ReturnType<typeof spotsOf>} spots
 * @param {{x: number, y: number, scale: number}} view from pixels to the canvas
 * @param {number} marked the row to stress
 */
export function drawSpots(pen, spots, view, marked = -1) {
  const low = spots.reduce((least, spot) => (spot.z < least ? spot.z : least), Infinity);
  const high = spots.reduce((most, spot) => (spot.z > most ? spot.z : most), -Infinity);
  /** @type {Map<number, Point>} */
  const lastSeen = new Map();
  spots.forEach((spot, row) => {
    const x = view.x + spot.x * view.scale;
    const y = view.y + spot.y * view.scale;
    const hue = 210 * (1 - ((spot.z - low) / (high - low) || 0));
    pen.strokeStyle = row === marked ? "#fff" : `hsl(${hue} 100% 58%)`;
    pen.lineWidth = row === marked ? 4 : 2;
    pen.beginPath();
    const before = lastSeen.get(spot.track);
    if (before) {
      pen.moveTo(...before);
      pen.lineTo(x, y);
    }
    if (spot.track >= 0) lastSeen.set(spot.track, [x, y]);
    if (spot.isPresent || row === marked) {
      const radius = spot.radius * view.scale + 7;
      pen.moveTo(x + radius, y);
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    }
    pen.stroke();
  });
}
