// The open flow, its history and the selection. All changes go through here, and are announced.
import { member } from "./graph.js";

/** @typedef {"opened" | "flow" | "scope" | "selection" | "results" | "transport"} Topic */
/** @typedef {{text: string, scope: string[]}} Moment */

const MOST_UNDONE = 200;

export const store = {
  /** @type {Flow} */
  flow: { cornu_flow: 1, nodes: {} },
  /** Relative to the editor's folder; "" until the first save. */
  path: "",
  /** The server's mark of the file as it was read. */
  stamp: "",
  /** The flow as it was opened or saved. */
  saved: "",
  /** @type {string[]} the subflows that lead to what the board shows */
  scope: [],
  /** @type {string[]} */
  selection: [],
  /** @type {End | null} where the selected wire arrives */
  wire: null,
  /** @type {Moment[]} */
  past: [],
  /** @type {Moment[]} */
  future: [],
};

const topics = new EventTarget();
/** @type {object | undefined} */
let lastGesture;

/**
 * @param {Topic[]} names
 * @param {() => void} listener
 */
export function listen(names, listener) {
  for (const name of names) topics.addEventListener(name, () => listener());
}

/** @param {Topic} name */
export function announce(name) {
  topics.dispatchEvent(new Event(name));
}

/** @param {string[]} scope */
export function flowAt(scope) {
  /** @type {Flow | undefined} */
  let flow = store.flow;
  for (const name of scope) {
    /** @type {FlowNode | undefined} */
    const node = flow && member(flow.nodes, name);
    flow = node && node.flow;
  }
  return flow;
}

/** The flow or subflow on the board. */
export function shown() {
  return flowAt(store.scope) || store.flow;
}

/** @param {string} name of a node on the board */
export function wholeName(name) {
  return [...store.scope, name].join("/");
}

export function isChanged() {
  return JSON.stringify(store.flow) !== store.saved;
}

function now() {
  return { text: JSON.stringify(store.flow), scope: store.scope };
}

function afterChange() {
  store.selection = store.selection.filter((name) => member(shown().nodes, name));
  store.wire = null;
  announce("flow");
}

/**
 * @param {(flow: Flow) => void} change is given the flow on the board
 * @param {object} [gesture] changes in a row with the same one are undone together
 */
export function edit(change, gesture) {
  const before = now();
  change(shown());
  if (now().text === before.text) return;
  if (!gesture || gesture !== lastGesture) store.past = [...store.past, before].slice(-MOST_UNDONE);
  lastGesture = gesture;
  store.future = [];
  afterChange();
}

/**
 * @param {Moment[]} from
 * @param {Moment[]} to
 */
function travel(from, to) {
  const moment = from.pop();
  if (!moment) return;
  to.push({ ...now(), scope: moment.scope });
  lastGesture = undefined;
  store.flow = JSON.parse(moment.text);
  if (`${moment.scope}` !== `${store.scope}`) enter(moment.scope);
  afterChange();
}

export function undo() {
  travel(store.past, store.future);
}

export function redo() {
  travel(store.future, store.past);
}

/**
 * @param {string[]} names
 * @param {End | null} wire
 */
export function select(names, wire = null) {
  store.selection = names;
  store.wire = wire;
  announce("selection");
}

/** @param {string[]} scope */
export function enter(scope) {
  Object.assign(store, { scope: flowAt(scope) ? scope : [], selection: [], wire: null });
  announce("scope");
}

/** @param {Partial<typeof store> & {flow: Flow}} opened */
export function open(opened) {
  const blank = { path: "", stamp: "", scope: [], selection: [], wire: null, past: [], future: [] };
  Object.assign(store, blank, { saved: JSON.stringify(opened.flow) }, opened);
  announce("opened");
  announce("scope");
}
