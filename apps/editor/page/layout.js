// Places for nodes: columns from the sources on the left to the sinks on the right.
import { member, wiresOf } from "./graph.js";

export const COLUMN = 260;
const ROW = 280;

/**
 * Each node's column. A delay stands by its initial value, which breaks its loop.
 * @param {Flow} flow
 */
function columnsOf(flow) {
  const wires = wiresOf(flow).filter(
    ({ from, to }) =>
      member(flow.nodes, from.node) &&
      !(flow.nodes[to.node].type === "delay" && to.port === "value"),
  );
  /** @type {Map<string, number>} */
  const columns = new Map();
  /**
   * @param {string} name
   * @returns {number}
   */
  const columnOf = (name) => {
    if (!columns.has(name)) {
      columns.set(name, 0);
      const before = wires.filter(({ to }) => to.node === name);
      columns.set(name, Math.max(-1, ...before.map(({ from }) => columnOf(from.node))) + 1);
    }
    return columns.get(name) || 0;
  };
  return Object.keys(flow.nodes).map(columnOf);
}

/**
 * Gives a place to each node that has none, below those that have.
 * @param {Flow} flow
 */
export function placeNodes(flow) {
  const nodes = Object.values(flow.nodes);
  for (const node of nodes) if (node.flow) placeNodes(node.flow);
  if (nodes.every((node) => node.at)) return flow;
  const top = Math.max(0, ...nodes.map((node) => (node.at ? node.at[1] + ROW : 0)));
  /** @type {number[]} */
  const filled = [];
  columnsOf(flow).forEach((column, index) => {
    if (nodes[index].at) return;
    const row = filled[column] || 0;
    filled[column] = row + 1;
    nodes[index].at = [column * COLUMN, top + row * ROW];
  });
  return flow;
}

/**
 * Places all nodes anew.
 * @param {Flow} flow
 */
export function arrange(flow) {
  for (const node of Object.values(flow.nodes)) delete node.at;
  placeNodes(flow);
}
