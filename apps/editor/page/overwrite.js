// Run asks before it replaces a file, unless that is still as this flow's last run left it.
import { question } from "./dialogs.js";
import { ask } from "./server.js";
import { listen } from "./store.js";

/** @typedef {{path: string, text: string}} Request */

const MOST_NAMED = 6;

/** @type {Map<string, number>} the server's stamps */
let written = new Map();
listen(["opened"], () => (written = new Map()));

/**
 * @param {Request} request
 * @returns {Promise<Record<string, number>>}
 */
async function existingOutputs(request) {
  return (await ask("replaced", request)).files;
}

/**
 * The files that the run may replace; null if the user calls it off.
 * @param {Request} request
 */
export async function leaveToReplace(request) {
  const files = await existingOutputs(request);
  const others = Object.keys(files).filter((path) => written.get(path) !== files[path]);
  const more = others.length > MOST_NAMED ? [`and ${others.length - MOST_NAMED} more`] : [];
  const lead = `Run would replace ${others.length > 1 ? "these files" : "this file"}:`;
  const text = [lead, ...others.slice(0, MOST_NAMED), ...more].join("\n");
  return !others.length || (await question(text, ["Replace"])) ? files : null;
}

/**
 * @param {Request} request
 * @param {Record<string, number>} before what leaveToReplace gave
 */
export async function noteWritten(request, before) {
  const record = written;
  for (const [path, stamp] of Object.entries(await existingOutputs(request)))
    if (before[path] !== stamp) record.set(path, stamp);
}
