// From the files of a recording to the flow that finds its particles.
import { letterPattern, matching, rolesAmong, seriesPattern, WILDCARD } from "./filenames.js";
import { folderOf, joined, nameOf } from "./paths.js";
import { ask } from "./server.js";

/** @typedef {Record<string, string | undefined>} Answers by the names of parameters and ports */

const PICTURE = /\.(tiff?|btf|tf8|png|jpe?g|bmp|p[gpbn]m|npy|b16|cine|mraw|seq|avi|mp4|mov|mkv)$/i;

/** The parameters of holography that belong to the whole set-up. */
export const OPTICS = ["wavelength", "pixel", "index", "source_distance"];

/**
 * Tells the frames from the background and the dark frame beside them, by their names.
 * @param {string} path a file, a folder or a pattern
 * @returns {Promise<{answers: Answers, unused: string[]}>} `unused` are those that no pattern takes
 */
export async function sortFiles(path) {
  /** @type {{path: string, folders: string[], files: string[]}} */
  const { path: folder, folders, files } = await ask("list", { path }).catch(() =>
    ask("list", { path: folderOf(path) }),
  );
  const isFolder = folder === joined("", path);
  const pictures = files.filter((name) => PICTURE.test(name)).sort();
  const named = files.includes(nameOf(path)) ? [nameOf(path)] : matching(nameOf(path), pictures);
  const roleOf = rolesAmong(pictures, isFolder ? pictures : named);
  const roles = pictures.map(roleOf);
  /** @param {string} role */
  const having = (role) => pictures.filter((_, i) => roles[i] === role);
  const stem = nameOf(path).replace(/\.[^.]*$/, "");
  /** @type {string[]} */
  const unused = [];
  /** @param {string} role */
  const find = (role) => {
    const own = isFolder ? [] : having(role).filter((name) => name.split(/[-_. ]/).includes(stem));
    const names = own.length ? own : having(role);
    const first = names[0] || folders.find((name) => roleOf(name) === role);
    const pattern =
      names.length > 1 &&
      (seriesPattern(folder, names, files) || letterPattern(folder, names, files));
    if (!pattern) unused.push(...names.slice(1));
    return pattern || (first && joined(folder, first));
  };
  const [frames, background, dark] = [having("frames"), find("background"), find("dark")];
  const isMixed = isFolder && frames.length > 0 && frames.length < pictures.length;
  // A folder leaves out the references that are in use by itself.
  const apart = () =>
    frames.length === 1
      ? joined(folder, frames[0])
      : seriesPattern(folder, frames, files) ||
        (unused.length && letterPattern(folder, frames, files));
  return { answers: { frames: (isMixed && apart()) || path, background, dark }, unused };
}

/**
 * The sources, the optics, and a detector called `particles`.
 * @param {Answers} answers
 * @returns {Flow}
 */
export function detectionFlow(answers) {
  const { frames = "", background, dark, z, method } = answers;
  /** @type {Record<string, FlowNode>} */
  const nodes = { frames: { type: "read", at: [0, 0], parameters: { path: frames } } };
  /** @type {Record<string, string>} */
  const inputs = { hologram: "frames" };
  for (const [name, path] of Object.entries({ background, dark })) {
    if (!path || path === "none") continue;
    /** @type {Point} */
    const at = [0, 240 * Object.keys(nodes).length];
    nodes[name] =
      name === "background" && path === "median"
        ? { type: "background", at, inputs: { frames: "frames" } }
        : { type: "read", at, parameters: { path, median: true } };
    inputs[name] = name;
  }
  const top = 240 * Object.keys(nodes).length;
  OPTICS.filter((name) => answers[name]).forEach((name, row) => {
    const value = `${answers[name]}`;
    nodes[name] = { type: "constant", at: [0, top + 150 * row], parameters: { value } };
    inputs[name] = name;
  });
  const parameters = { ...(z ? { z } : {}), ...(method ? { method } : {}) };
  nodes.particles = { type: "holo.detect", at: [300, 160], inputs, parameters };
  return { cornu_flow: 1, nodes };
}

/**
 * Adds the tracks, if there is more than one frame, and the files that Run writes.
 * @param {Flow} flow from detectionFlow
 * @param {string} recording
 * @param {boolean} moves
 */
export function addResults(flow, recording, moves) {
  const own = WILDCARD.test(recording) ? folderOf(recording) : joined("", recording);
  const stem = nameOf(own).replace(/\.[^.]*$/, "").replace(/%/g, "_");
  /**
   * @param {string} data
   * @param {Point} at
   * @returns {FlowNode}
   */
  const write = (data, at) => {
    const path = `${stem ? `${stem}-` : ""}${data}.csv`;
    return { type: "write", at, inputs: { data }, parameters: { path } };
  };
  flow.title = stem ? `Particles in ${stem}` : "Particles";
  flow.nodes.save_particles = write("particles", [560, 40]);
  if (!moves) return;
  flow.nodes.tracks = { type: "track", at: [560, 160], inputs: { particles: "particles" } };
  flow.nodes.save_tracks = write("tracks", [820, 160]);
}
