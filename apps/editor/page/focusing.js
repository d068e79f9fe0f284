// The range of z that holo.focus suggests for a node of holography.
import { typeNamed } from "./catalog.js";
import { counted } from "./format.js";
import { ancestorsOf, copyOf } from "./graph.js";
import { ask } from "./server.js";

/** The first, the middle and the last, as particles may drift along z. */
const SAMPLES = 3;

/**
 * A copy in which holo.focus stands for the node, without all that does not lead there.
 * @param {Flow} whole
 * @param {string[]} names of the subflows around the node, and its own
 */
function focusFlow(whole, names) {
  const copy = copyOf(whole);
  const flow = names.slice(0, -1).reduce((outer, name) => outer.nodes[name].flow || outer, copy);
  const node = flow.nodes[names[names.length - 1]];
  const { inputs, parameters } = typeNamed("holo.focus");
  const known = [...inputs, ...parameters].map(({ name }) => name).filter((name) => name !== "z");
  /** @type {<T>(record?: Record<string, T>) => Record<string, T>} */
  const shared = (record = {}) =>
    Object.fromEntries(Object.entries(record).filter(([key]) => known.includes(key)));
  node.type = "holo.focus";
  node.inputs = shared(node.inputs);
  node.parameters = shared(node.parameters);
  const needed = ancestorsOf(copy, [names[0]]);
  for (const name of Object.keys(copy.nodes)) if (!needed.has(name)) delete copy.nodes[name];
  return copy;
}

/**
 * The range that holds those of all sampled frames, and a sentence on where it comes from.
 * @param {Flow} flow
 * @param {string[]} names of the subflows around the node, and its own
 * @param {{path: string, task?: number}} request
 */
export async function suggestRange(flow, names, request) {
  const text = JSON.stringify(focusFlow(flow, names));
  /** @type {{results: TableResult[]}} */
  const { results } = await ask("probe", {
    ...request,
    text,
    output: names.join("/"),
    samples: SAMPLES,
  });
  const found = results.flatMap(({ columns, rows }) =>
    rows.flatMap((row) => {
      const [low, high, advice] = ["z_min_um", "z_max_um", "suggestion"].map(
        (name) => row[columns.indexOf(name)],
      );
      const [, from, to, wider] = /--z (\S+):(\S+)( or wider)?/.exec(`${advice}`) || [];
      return from ? [{ low: Number(low), high: Number(high), from, to, wider }] : [];
    }),
  );
  if (!found.length)
    throw new Error("Nothing comes into focus. Check the optics, or type a range of z.");
  const { from } = found.reduce((least, each) => (each.low < least.low ? each : least));
  const { to } = found.reduce((most, each) => (each.high > most.high ? each : most));
  const wider = found.some((each) => each.wider) ? " More may lie beyond it." : "";
  const frames = counted(results.length, "frame");
  const account = `Focusing ${frames} gave z from ${from} to ${to}.${wider}`;
  return { z: `${from}:${to}`, account };
}
