// A cellular network's template: from the library, from a file, or the node's own, which its
// parameter `template` holds as the text of a template file (docs/cnn.md).
import { templates } from "./catalog.js";
import { cellText, counted } from "./format.js";

/** @typedef {Record<string, any>} Template with the keys of such a file */

/** The keys that each layer has for itself. */
const OF_A_LAYER = ["A", "B", "z", "initial"];
const PLAIN_WORD = /^([-+.\d].*|[abcz]|feedback|control|current|neighbou?rhood|boundary|)$/i;
const BOUNDARY_WORD = /^(constant|zero-?flux|periodic|white|black)$/i;

/** It passes the image on, so that there is something to see from the start. */
export const BLANK_TEMPLATE = ownText({ A: 0, B: 1, z: 0 });

/** @param {string} text of the parameter `template` */
export function isOwn(text) {
  return text.trimStart().startsWith("{");
}

/** @param {string} name */
export function templateNamed(name) {
  return templates().find((each) =>
    `${each.name} ${each.other_names}`.toLowerCase().split(" ").includes(name.toLowerCase() || " "),
  );
}

/**
 * The weights of a file of Candy or CNNSim, if it has one linear layer. They are only shown: the
 * server reads the file for itself.
 * @param {string} text
 * @returns {Template}
 */
function weightsInFile(text) {
  const words = ` ${text.replace(/[%#].*/g, "").replace(/[\s:;,=[\]]+/g, " ")} `;
  if (!words.split(" ").every((word) => PLAIN_WORD.test(word) || BOUNDARY_WORD.test(word)))
    return {};
  /** @param {string} keywords */
  const after = (keywords) => {
    const block = new RegExp(` (?:${keywords})((?: [-+.\\d][-+.\\de]*)+)`, "i").exec(words);
    return block ? block[1].trim() : "0";
  };
  return { A: after("FEEDBACK|A"), B: after("CONTROL|B") };
}

/**
 * The part of a template that has this key.
 * @param {Template} template
 * @param {string} key
 * @param {number} layer from 1; 0 for the one that gives the result
 * @returns {Template}
 */
export function holderOf(template, key, layer = 0) {
  const { layers, output_layer: given } = template;
  if (!Array.isArray(layers) || !OF_A_LAYER.includes(key)) return template;
  return Object(layers[(layer || given || layers.length) - 1]);
}

/**
 * @param {string} text a name, or the text of a file
 * @returns {Template} empty where it is not known
 */
export function templateOf(text) {
  const known = templateNamed(text);
  if (known) {
    const { feedback: A, control: B, z, input, initial, boundary, dt_tau, time_tau } = known;
    const template = { input, boundary, dt: dt_tau, time: time_tau };
    Object.assign(template, JSON.parse(known.more || "{}"));
    const rows = (/** @type {string} */ matrix) => matrix.replace(/[[\]]/g, "");
    Object.assign(holderOf(template, "A"), { A: rows(A), B: rows(B), z, initial });
    return template;
  }
  try {
    return isOwn(text) ? JSON.parse(text) : text.includes("\n") ? weightsInFile(text) : {};
  } catch (failure) {
    return {};
  }
}

/** @param {Template} template */
export function ownText(template) {
  const version = template.terms || template.layers ? 2 : 1;
  return JSON.stringify({ format: "cornu-template", format_version: version, ...template });
}

/**
 * What a template has beyond the matrices A and B of one layer, in words; or "".
 * @param {Template} template
 */
export function furtherParts(template) {
  const layers = Array.isArray(template.layers) ? template.layers : [template];
  const terms = layers.flatMap((layer) => Object(layer).terms || []).length;
  const parts = [
    layers.length > 1 && counted(layers.length, "layer"),
    terms && `${counted(terms, "term")} beyond A and B`,
  ];
  return parts.filter(Boolean).join(" and ");
}

/**
 * The simulated time of a plane of `snapshots`, by the rule of src/cnn/run.c; "" if it is unknown.
 * @param {NodeState | undefined} state
 * @param {number} plane from 0
 */
export function snapshotTime(state, plane) {
  const { time, dt, every } = (state && state.values) || { time: "", dt: "", every: "" };
  if (!(+time > 0 && +dt > 0)) return "";
  const steps = Math.max(Math.ceil((+every || 1) / +dt - 1e-6), 1);
  return `${cellText(Math.min(plane * steps * +dt, +time))} τ`;
}

/**
 * The time that the last frame was simulated for, short and in full; "" before it has run.
 * @param {NodeState | undefined} state
 */
export function simulatedTime(state) {
  const { time, dt } = (state && !state.error && state.values) || { time: "", dt: "" };
  if (!(+time > 0 && +dt > 0)) return { short: "", full: "" };
  const [short, steps] = [`${cellText(+time, 4)} τ`, counted(Math.round(+time / +dt), "step")];
  return { short, full: `Simulated ${short}, in ${steps} of ${cellText(+dt, 4)} τ` };
}
