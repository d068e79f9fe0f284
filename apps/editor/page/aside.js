// A second preview, of a part of the flow at one frame. Tracks come at the end of a recording, so
// the first cannot go back to a particle's frame without losing them. The two share the cache.
import { copyOf, member } from "./graph.js";
import { lineOf, valueAmong } from "./particles.js";
import { fetchPlane } from "./planes.js";
import { pageNumber, preview, takeChangedFiles } from "./preview.js";
import { ask, freshNumber } from "./server.js";
import { store, wholeName } from "./store.js";

/** What a call throws when an edit has cut it short. */
export const STOPPED = new Error("stopped");

/** The request that is under way, or 0. */
let task = 0;

/**
 * @param {string} node
 * @param {number} frame its number in the recording
 */
function stepOf(node, frame) {
  const sources = lineOf(node).filter((name) => valueAmong([name], "path"));
  const [first, , stride] = valueAmong(sources, "frames").split(":").map(Number);
  return 1 + Math.max(Math.round((frame - (first || 0)) / (stride || 1)), 0);
}

/**
 * Computes outputs on the board, or of added nodes, for one frame. Each can be fetched until the
 * next call.
 * @param {End[]} outputs
 * @param {string} node whose recording has the frame
 * @param {number} frame
 * @param {Record<string, FlowNode>} added
 * @returns {Promise<ImageResult[]>}
 */
export async function computeAside(outputs, node, frame, added = {}) {
  const flow = copyOf(store.flow);
  Object.assign(
    store.scope.reduce((outer, name) => outer.nodes[name].flow || outer, flow).nodes,
    added,
  );
  const needed = [...lineOf(node), ...Object.keys(added)].map(wholeName);
  const request = {
    aside: true,
    page: pageNumber(),
    task: (task = freshNumber()),
    path: store.path,
    live: false,
    check: !preview.hasRestlessFiles,
    text: JSON.stringify(flow),
    watch: outputs.map((output) => `${wholeName(output.node)}.${output.port}`).join(" "),
    step: stepOf(node, frame),
    scope: wholeName(""),
  };
  /** @type {{nodes?: NodeState[], changed?: boolean}} */
  const { nodes, changed } = await ask("preview", request).finally(() => (task = 0));
  if (changed) takeChangedFiles(request.page);
  if (!nodes) throw STOPPED;
  return outputs.map(({ node: name, port }) => {
    const state = nodes.find((each) => each.node === wholeName(name));
    const result = state && member(state.outputs, port);
    const failed = nodes.find((each) => each.error && needed.includes(each.node));
    if (!result || result.type !== "image")
      throw new Error(failed ? failed.error : `Frame ${frame} gives no ${port}`);
    return result;
  });
}

/**
 * @param {End} output
 * @param {ImageResult} image
 * @param {Parameters<typeof fetchPlane>[2]} choice
 */
export function fetchAside(output, image, choice) {
  return fetchPlane(output, image, { ...choice, aside: true });
}

/** An edit must not wait for it. */
export function stopAside() {
  if (task) ask("stop", { task }).catch(() => undefined);
}
