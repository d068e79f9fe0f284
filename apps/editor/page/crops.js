// The images round one particle: refocused, and as recorded beside the fit's model.
import { computeAside, fetchAside } from "./aside.js";
import { freeName } from "./graph.js";
import { lineOf, locator, opticsAmong, valueAmong } from "./particles.js";
import { givesModel } from "./preview.js";
import { shown } from "./store.js";
import { micrometres } from "./units.js";

/**
 * Lengths are in µm; `size` is its longest extent.
 * @typedef {{detector: string, frame: number, x: number, y: number, z: number,
 *   size: number}} Particle
 */
/**
 * `at` is the particle's place in it, and `scale` its pixels for each µm.
 * @typedef {{plane: Plane, at: Point, scale: number}} Crop
 */

/** What holo.reconstruct takes over from holo.detect. */
const SHARED = "hologram background dark wavelength pixel index source_distance flatten".split(" ");
const LEAST_SIDE = 24;
const MOST_SIDE = 1024;

/**
 * The holo.detect that a node's rows stem from.
 * @param {string} name
 */
export function detectorOf(name) {
  return lineOf(name).find((node) => shown().nodes[node].type === "holo.detect");
}

/** @param {string} detector */
export function hasModel(detector) {
  return givesModel(shown().nodes[detector]);
}

/**
 * In the medium.
 * @param {string} detector
 */
function wavelengthOf(detector) {
  const index = Number(valueAmong([detector], "index")) || 1;
  return (micrometres(valueAmong([detector], "wavelength")) || NaN) / index;
}

/**
 * How far to either side a particle goes well out of focus.
 * @param {Particle} particle
 */
export function focusReach({ detector, z, size }) {
  const { pixel, source } = opticsAmong(lineOf(detector));
  const detail = Math.max(size, 4 * (pixel || 0) * (source ? 1 - z / source : 1));
  const room = Math.min(Math.abs(z) || Infinity, source ? source - z : Infinity);
  return Math.min(detail ** 2 / wavelengthOf(detector), 0.6 * room);
}

/**
 * A square about the particle, moved inwards at the edges.
 * @param {End} output
 * @param {ImageResult} image
 * @param {Particle} particle
 * @param {number} side in µm
 * @returns {Promise<Crop>}
 */
async function cut(output, image, particle, side) {
  const locate = locator(
    image,
    opticsAmong(lineOf(particle.detector)),
    output.node === particle.detector,
  );
  const [x, y, scale] = locate(particle.x, particle.y, particle.z);
  const [, height, width] = image.shape;
  const pixels = Math.min(
    Math.max(Math.round(side * scale) || 0, LEAST_SIDE),
    MOST_SIDE,
    width,
    height,
  );
  /** @type {(at: number, end: number) => number} */
  const start = (at, end) => Math.min(Math.max(Math.round(at - pixels / 2), 0), end - pixels);
  const window = { left: start(x, width), top: start(y, height), width: pixels, height: pixels };
  const plane = await fetchAside(output, image, { window });
  return { plane, at: [x - window.left, y - window.top], scale };
}

/**
 * The complex light in a plane near the particle.
 * @param {Particle} particle
 * @param {number} z
 */
export async function refocus(particle, z) {
  const detector = shown().nodes[particle.detector];
  /** @type {<T>(entries: Record<string, T> | undefined) => Record<string, T>} */
  const shared = (entries) =>
    Object.fromEntries(
      Object.entries(entries || {}).filter(([name]) => SHARED.includes(name.replace(/-/g, "_"))),
    );
  const output = { node: freeName("refocused", Object.keys(shown().nodes)), port: "image" };
  const parameters = { ...shared(detector.parameters), kind: "complex", z: `${z.toFixed(4)}um` };
  const added = {
    [output.node]: { type: "holo.reconstruct", inputs: shared(detector.inputs), parameters },
  };
  const [image] = await computeAside([output], particle.detector, particle.frame, added);
  return cut(output, image, particle, 3 * particle.size);
}

/**
 * The model and the residual over the particle's first few fringes. The data are their sum.
 * @param {Particle} particle
 */
export async function fitOf(particle) {
  const { detector, frame, z, size } = particle;
  const outputs = ["model", "residual"].map((port) => ({ node: detector, port }));
  const images = await computeAside(outputs, detector, frame);
  const { source } = opticsAmong(lineOf(detector));
  const zone = Math.sqrt(wavelengthOf(detector) * Math.abs(z) * (source ? 1 - z / source : 1));
  const side = 2 * size + 6 * zone;
  const [model, residual] = await Promise.all(
    outputs.map((output, i) => cut(output, images[i], particle, side)),
  );
  const values = Float32Array.from(
    model.plane.values,
    (each, i) => each + residual.plane.values[i],
  );
  return { data: { ...model, plane: { ...model.plane, values } }, model, residual };
}
