// Putting nodes into a subflow and taking them out again, with the same results.
import { typeNamed } from "./catalog.js";
import { notify } from "./dialogs.js";
import {
  ancestorsOf,
  copyOf,
  endOf,
  freeName,
  member,
  merge,
  notesOf,
  setNotes,
  setWire,
  sourceOf,
  wiresOf,
} from "./graph.js";
import { COLUMN } from "./layout.js";
import { descriptorOf, shortSource, spelledOut } from "./ports.js";
import { edit, select, shown, store } from "./store.js";

const PORT_PITCH = 240;

/** Inputs that look at the node before them, and so cannot be fed through a port. */
const STRAIGHT = /^(background\.frames|(report|archive)\.(table|objects))$/;

/** @param {FlowNode} node */
function isPort(node) {
  return node.type === "input" || node.type === "output";
}

/**
 * The nodes before these that hold results back, as `track` does until the end.
 * @param {Flow} flow
 * @param {string[]} names
 */
function holdersBefore(flow, names) {
  /** @type {(node: FlowNode) => boolean} */
  const holdsBack = ({ type, flow: inside }) =>
    inside
      ? Object.values(inside.nodes).some(holdsBack)
      : (type.includes(".") || type === "track") &&
        typeNamed(type).reach !== "frame" &&
        typeNamed(type).inputs.some((port) => port.use === "required");
  return [...ancestorsOf(flow, names)].filter((name) => holdsBack(flow.nodes[name]));
}

/**
 * Why the nodes would not work as before in a subflow, or "".
 * @param {Flow} flow
 * @param {string[]} names
 */
function obstacle(flow, names) {
  const wires = wiresOf(flow).filter(({ from }) => member(flow.nodes, from.node));
  const crossing = wires.filter(
    ({ from, to }) => names.includes(from.node) !== names.includes(to.node),
  );
  for (const { from, to } of crossing) {
    const { type } = flow.nodes[to.node];
    const { origin, inputs } = typeNamed(type);
    if (STRAIGHT.test(`${type}.${to.port}`) || (origin && inputs[0].name === to.port))
      return `${to.node} must be wired straight to ${from.node}; group both or neither.`;
  }
  const feeders = crossing.filter(({ to }) => names.includes(to.node)).map(({ from }) => from.node);
  const before = ancestorsOf(flow, feeders, false);
  const between = crossing.find(
    ({ from, to }) =>
      names.includes(from.node) && before.has(to.node) && flow.nodes[to.node].type !== "delay",
  );
  if (between) return `${between.to.node} lies between the selected nodes; select it too.`;
  // A subflow waits until all of its inputs have a value.
  for (const holder of holdersBefore(flow, feeders).filter((name) => !names.includes(name))) {
    const early = names.find(
      (name) => flow.nodes[name].type !== "constant" && !ancestorsOf(flow, [name]).has(holder),
    );
    if (early) return `${early} would wait for ${holder}, and miss frames; select ${holder} too.`;
  }
  return "";
}

/**
 * A median takes the dark frame of the node that it serves, but not through a port.
 * @param {Flow} flow
 * @param {string[]} names
 */
function wireDarkFrames(flow, names) {
  for (const { from, to } of wiresOf(flow)) {
    const dark = member(flow.nodes[to.node].inputs, "dark");
    const median = member(flow.nodes, from.node);
    if (to.port !== "background" || !dark || !median || member(median.inputs, "dark")) continue;
    const takesDark = descriptorOf(from.node).inputs.some((port) => port.name === "dark");
    if (takesDark && names.includes(from.node) !== names.includes(to.node))
      setWire(flow, { node: from.node, port: "dark" }, dark);
  }
}

/**
 * @param {FlowNode[]} nodes
 * @returns {Point} their top left corner
 */
function cornerOf(nodes) {
  const [xs, ys] = [0, 1].map((axis) => nodes.map(({ at = [0, 0] }) => at[axis]));
  return [Math.min(...xs), Math.min(...ys)];
}

/**
 * @param {Flow} flow is changed
 * @param {string[]} names
 * @param {string} name of the new subflow
 */
function enclose(flow, names, name) {
  const [left, top] = cornerOf(names.map((each) => flow.nodes[each]));
  const right = Math.max(...names.map((each) => (flow.nodes[each].at || [0, 0])[0]));
  /** @type {Flow} */
  const inside = { nodes: Object.fromEntries(names.map((each) => [each, flow.nodes[each]])) };
  /** @type {Record<string, string>} */
  const inputs = {};
  /** @type {Map<string, string>} the port for each output that crosses the border */
  const ports = new Map();
  for (const { from, to } of wiresOf(flow)) {
    const source = spelledOut(from);
    const enters = names.includes(to.node);
    if (!source || enters === names.includes(from.node)) continue;
    const known = ports.get(sourceOf(source));
    // A port hides the subflow's parameter of the same name.
    const taken = [...Object.keys(inside.nodes), "enable", "file"];
    const wanted = enters ? to.port : source.port;
    const apart = `${wanted}_${enters ? "in" : "out"}`;
    const port = known || freeName(taken.includes(wanted) ? apart : wanted, taken);
    const type = enters ? "input" : "output";
    const row = Object.values(inside.nodes).filter((node) => node.type === type).length;
    /** @type {Point} */
    const at = [enters ? left - COLUMN : right + COLUMN, top + PORT_PITCH * row];
    if (!known) inside.nodes[port] = { type, at };
    if (enters) inputs[port] = shortSource(source);
    else setWire(inside, { node: port, port: "value" }, shortSource(source));
    ports.set(sourceOf(source), port);
    setWire(flow, to, enters ? port : `${name}.${port}`);
  }
  for (const each of names) delete flow.nodes[each];
  flow.nodes[name] = { type: "subflow", at: [left, top], inputs, flow: inside };
}

export function group() {
  const flow = shown();
  const names = Object.keys(flow.nodes).filter(
    (name) => store.selection.includes(name) && !isPort(flow.nodes[name]),
  );
  if (!names.length) return;
  const trial = copyOf(flow);
  wireDarkFrames(trial, names);
  const refusal = obstacle(trial, names);
  if (refusal) return notify(refusal, "warning");
  const name = freeName("group", Object.keys(flow.nodes));
  edit(() => {
    wireDarkFrames(flow, names);
    enclose(flow, names, name);
  });
  select([name]);
}

/**
 * One that has `enable` does more than hold its nodes.
 * @param {FlowNode} node
 */
export function isPlainGroup({ type, flow, inputs, parameters }) {
  const isSwitched = [inputs, parameters].some((each) => member(each, "enable") !== undefined);
  return type === "subflow" && Boolean(flow) && !isSwitched;
}

/**
 * @param {Flow} flow is changed
 * @param {string} name
 * @returns {string[]} the nodes that came out
 */
function dissolve(flow, name) {
  const { flow: inside = { nodes: {} }, inputs, at = [0, 0] } = flow.nodes[name];
  const users = wiresOf(flow).filter(({ from }) => from.node === name);
  const oldNames = Object.keys(inside.nodes);
  const plain = Object.values(inside.nodes).filter((node) => !isPort(node));
  const [left, top] = plain.length ? cornerOf(plain) : at;
  /** @type {(place?: Point) => Point} */
  const moved = ([x, y] = [left, top]) => [x + at[0] - left, y + at[1] - top];
  for (const node of plain) node.at = moved(node.at);
  setNotes(flow, [...notesOf(flow), ...notesOf(inside).map((n) => ({ ...n, at: moved(n.at) }))]);
  const added = merge(flow, inside);
  const ports = added.filter((each) => isPort(flow.nodes[each]));
  /** @type {(source: string | undefined) => string | undefined} what a source stands for outside */
  const beyond = (source) => {
    const { node } = endOf(source || "");
    return ports.includes(node) ? member(inputs, oldNames[added.indexOf(node)]) : source;
  };
  const outputs = ports.filter((each) => flow.nodes[each].type === "output");
  for (const { from, to } of wiresOf(inside)) setWire(flow, to, beyond(sourceOf(from)));
  for (const { from, to } of users) {
    const port = member(flow.nodes, from.port ? added[oldNames.indexOf(from.port)] : outputs[0]);
    setWire(flow, to, port && member(port.inputs, "value"));
  }
  for (const each of [name, ...ports]) delete flow.nodes[each];
  return added.filter((each) => !ports.includes(each));
}

export function ungroup() {
  const groups = store.selection.filter((name) => isPlainGroup(shown().nodes[name]));
  /** @type {string[]} */
  let freed = [];
  if (!groups.length) return;
  edit((flow) => (freed = groups.flatMap((name) => dissolve(flow, name))));
  select(freed);
}
