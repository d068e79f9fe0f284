// A cellular network's template: from the library, from a file, or the node's own, which its
// parameter `template` holds as the text of a template file (docs/cnn.md).
import { templates } from "./catalog.js";
import { cellText, counted } from "./format.js";

/** @typedef {Record<string, unknown>} Template with the keys of such a file */

const HEADING = { format: "cornu-template", format_version: 1 };

/** It passes the image on, so that there is something to see from the start. */
export const BLANK_TEMPLATE = JSON.stringify({ ...HEADING, A: 0, B: 1, z: 0 });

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
 * The weights of a file of Candy or CNNSim. The server has judged it, and runs it.
 * @param {string} text
 * @returns {Template}
 */
function weightsInFile(text) {
  const words = ` ${text.replace(/[%#].*/g, "").replace(/[\s:;,=[\]]+/g, " ")} `;
  /** @param {string} keywords */
  const after = (keywords) => {
    const block = new RegExp(` (?:${keywords})((?: [-+.\\d][-+.\\de]*)+)`, "i").exec(words);
    return block ? block[1].trim() : "0";
  };
  return { A: after("FEEDBACK|A"), B: after("CONTROL|B") };
}

/**
 * @param {string} text a name, or the text of a file
 * @returns {Template} empty where it is not known
 */
export function templateOf(text) {
  const known = templateNamed(text);
  if (known) {
    const { feedback: A, control: B, z, input, initial, boundary, dt_tau, time_tau } = known;
    return { A, B, z, input, initial, boundary, dt: dt_tau, time: time_tau };
  }
  try {
    return isOwn(text) ? JSON.parse(text) : text.includes("\n") ? weightsInFile(text) : {};
  } catch (failure) {
    return {};
  }
}

/** @param {Template} template */
export function ownText(template) {
  return JSON.stringify({ ...HEADING, ...template });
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
