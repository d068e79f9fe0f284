// Which images hold the values of a cellular network's cells, where 1 is black and -1 white.
import { endOf, member } from "./graph.js";
import { flowAt, store } from "./store.js";

/** @type {Record<string, string[]>} The inputs whose kind of value these types pass on. */
const PASSED_ON = {
  delay: ["value"],
  switch: ["if_true", "if_false"],
  output: ["value"],
  "filter.blur": ["image"],
  "filter.crop": ["image"],
  "filter.resize": ["image"],
};

/**
 * @param {string[]} scope
 * @param {End} output
 * @param {Set<FlowNode>} seen ends the way round a loop
 * @returns {boolean}
 */
function stemsFromNetwork(scope, output, seen) {
  const flow = flowAt(scope);
  const node = flow && member(flow.nodes, output.node);
  if (!node) return false;
  if (node.type === "cnn.run") return true;
  if (node.flow) {
    const inner = Object.entries(node.flow.nodes).filter(([, each]) => each.type === "output");
    const name = output.port || (inner.length ? inner[0][0] : "");
    return stemsFromNetwork([...scope, output.node], { node: name, port: "" }, seen);
  }
  if (seen.has(node)) return false;
  seen.add(node);
  const around = node.type === "input" && scope.length ? flowAt(scope.slice(0, -1)) : undefined;
  const fed = around ? around.nodes[scope[scope.length - 1]] : node;
  return (around ? [output.node] : member(PASSED_ON, node.type) || []).some((port) => {
    const source = member(fed.inputs, port);
    return source && stemsFromNetwork(around ? scope.slice(0, -1) : scope, endOf(source), seen);
  });
}

/**
 * @param {End} output on the board
 * @param {ImageResult} image
 */
export function holdsCells(output, image) {
  return image.dtype === "float32" && stemsFromNetwork(store.scope, output, new Set());
}
