// Keeps the server's preview in step with the flow, one request at a time, and holds its results.
import { notify } from "./dialogs.js";
import { allNodes, copyOf, member } from "./graph.js";
import { ask, CONFLICT, freshNumber, hasStatus, messageOf, send } from "./server.js";
import { announce, listen, store, wholeName } from "./store.js";

const FRAME_MS = 33;
/** A request older than this is given up for a newer edit. */
const PATIENCE_MS = 200;
/** While it plays, the files are looked at this often. */
const CHECK_MS = 1000;
/** Files that have changed again this soon after a new start are still being written. */
const RESTLESS_MS = 1000;

export const preview = {
  /** @type {Map<string, NodeState>} */
  nodes: new Map(),
  step: 1,
  /** @type {number | null} */
  total: null,
  hasEnded: false,
  isPlaying: false,
  isBusy: false,
  /** In the server's cache. */
  keptBytes: 0,
  /** Why the results are out of date, if they are. */
  fault: "",
  /** Such files are not checked until the next rewind, or the preview would never rest. */
  hasRestlessFiles: false,
};

let page = freshNumber();
let task = 0;
let isLive = false;
let isWanted = false;
let lastText = "";
let patience = 0;
let watched = "";
let checkedAt = -Infinity;
/** When the results of changed files came; Infinity until they do. */
let rereadAt = -Infinity;

/** The flow without what cannot change a result. */
function essence() {
  const flow = copyOf(store.flow);
  for (const node of allNodes(flow)) {
    delete node.at;
    delete node.label;
    if (node.flow) delete node.flow.editor;
  }
  delete flow.editor;
  return JSON.stringify(flow);
}

/**
 * A camera, a pipe or a replay that is held back is no mistake, though the server calls it one.
 * @param {NodeState} state
 */
function withWaiting(state) {
  const warning = state.error.replace(/not opened here$/, "opened once you play");
  return warning === state.error ? state : { ...state, error: "", warning, waits: true };
}

/**
 * Whether it fits each frame by itself, and so can show one frame's model.
 * @param {FlowNode} node
 */
export function givesModel({ type, parameters, inputs }) {
  const [method, follow] = ["method", "follow"].map((name) => `${member(parameters, name)}`);
  const follows = /^(true|yes|on|1)$/i.test(follow) || member(inputs, "follow");
  return type === "holo.detect" && !/^threshold$/i.test(method) && !follows;
}

/**
 * What the particle inspector shows is kept from each fit, so that a click costs no second one.
 * @param {Flow} flow
 * @param {string} scope
 * @returns {string[]}
 */
function spareOutputs(flow, scope) {
  return Object.entries(flow.nodes).flatMap(([name, node]) => {
    if (node.flow) return spareOutputs(node.flow, `${scope}${name}/`);
    return givesModel(node) ? [`${scope}${name}.model`, `${scope}${name}.residual`] : [];
  });
}

/** @param {NodeState[]} states */
function takeStates(states) {
  const before = preview.nodes;
  preview.nodes = new Map();
  for (const state of states) {
    const old = before.get(state.node);
    const outputs = state.outputs || (old && old.runs === state.runs ? old.outputs : undefined);
    preview.nodes.set(state.node, { ...withWaiting(state), outputs });
  }
}

async function request() {
  const held = [...preview.nodes.values()].filter((state) => state.outputs);
  const asked = { page, step: preview.step, text: essence() };
  task = freshNumber();
  lastText = asked.text;
  const isDue = performance.now() > checkedAt + CHECK_MS;
  if (isDue) checkedAt = performance.now();
  const answer = await ask("preview", {
    ...asked,
    task,
    path: store.path,
    live: isLive,
    check: isDue && !preview.hasRestlessFiles,
    watch: watched,
    spare: spareOutputs(store.flow, "").join(" "),
    scope: wholeName(""),
    known: Object.fromEntries(held.map((state) => [state.node, state.runs])),
  });
  if (answer.changed) return takeChangedFiles(asked.page);
  if (asked.page !== page) return;
  rereadAt = Math.min(rereadAt, performance.now());
  takeAnswer(answer, asked.step);
}

/**
 * Starts anew at the same step, so that no old result is shown beside a new one.
 * @param {number} asked the page's number in the request that the server turned down
 */
export function takeChangedFiles(asked) {
  if (asked !== page) return;
  preview.hasRestlessFiles = performance.now() < rereadAt + RESTLESS_MS;
  rereadAt = Infinity;
  page = freshNumber();
  notify("An input file has changed, so the preview has started again.", "warning");
  update();
}

/**
 * @param {{fresh: boolean, stopped?: boolean, done: number, total: number | null, ended: boolean,
 *   kept_bytes: number, nodes: NodeState[]}} answer
 * @param {number} step that was asked for
 */
function takeAnswer(answer, step) {
  if (answer.fresh) preview.nodes.clear();
  if (answer.stopped) {
    if (!isWanted) throw new Error("The preview was stopped; edit or step to go on");
    return;
  }
  takeStates(answer.nodes);
  Object.assign(preview, { total: answer.total, hasEnded: answer.ended, fault: "" });
  preview.keptBytes = answer.kept_bytes;
  if (preview.step !== step) return;
  if (answer.ended || answer.done < step) preview.isPlaying = false;
  if (answer.ended) preview.step = Math.max(answer.done, 1);
}

/** @type {(() => Promise<void>)[]} */
const readers = [];

/** @param {() => Promise<void>} reader fetches more of each new result before the flow goes on */
export function afterEachUpdate(reader) {
  readers.push(reader);
}

/** Moves on if it is playing, and tells whether a request is due. */
function takeTurn() {
  if (preview.isPlaying && !isWanted) preview.step++;
  preview.isBusy = isWanted || preview.isPlaying;
  isWanted = false;
  announce("transport");
  return preview.isBusy;
}

async function work() {
  while (takeTurn()) {
    const frame = new Promise((done) => setTimeout(done, preview.isPlaying ? FRAME_MS : 0));
    await request().catch((failure) => {
      Object.assign(preview, { fault: messageOf(failure), isPlaying: false });
    });
    clearTimeout(patience);
    patience = 0;
    announce("results");
    await Promise.all([frame, ...readers.map((reader) => reader())]);
  }
}

export function interrupt() {
  ask("stop", { task }).catch(() => undefined);
}

/** Also stops what keeps this page waiting: another tab's work, or a run from before a reload. */
export function stopComputing() {
  ask("stop", { current: true }).catch(() => undefined);
}

function update() {
  isWanted = true;
  checkedAt = -Infinity;
  if (!preview.isBusy) return work();
  const outdated = task;
  if (!patience) patience = setTimeout(() => task === outdated && interrupt(), PATIENCE_MS);
}

/** @param {number} step counted from 1 */
export function goTo(step) {
  preview.isPlaying = false;
  preview.step = step;
  update();
}

/** @param {End | null} output on the board, to be made though it may have no wire */
export function watch(output) {
  const name = output ? `${wholeName(output.node)}.${output.port}` : "";
  if (name === watched) return;
  watched = name;
  update();
}

/** It changes whenever the preview starts anew. */
export function pageNumber() {
  return page;
}

export function hasWaitingNodes() {
  return [...preview.nodes.values()].some((state) => state.waits);
}

/** Allowing them starts the preview anew, which a flow without any is spared. */
function allowLiveSources() {
  isLive = isLive || hasWaitingNodes();
}

export function stepOn() {
  const opens = !isLive && hasWaitingNodes();
  allowLiveSources();
  goTo(preview.step + (opens ? 0 : 1));
}

export function playOrPause() {
  preview.isPlaying = !preview.isPlaying;
  if (!preview.isPlaying) return announce("transport");
  allowLiveSources();
  if (preview.hasEnded) preview.step = 1;
  update();
}

/** Starts anew: files are read again, and live sources are closed. */
export function restart(step = 1) {
  page = freshNumber();
  isLive = preview.hasRestlessFiles = false;
  rereadAt = -Infinity;
  goTo(step);
}

/** @param {string} name of a node on the board */
export function stateOf(name) {
  return preview.nodes.get(wholeName(name));
}

/** @param {End} output on the board */
export function resultOf(output) {
  const state = stateOf(output.node);
  return state && member(state.outputs, output.port);
}

/**
 * @param {"plane" | "columns"} route
 * @param {End} output on the board
 * @param {object} choice
 */
export function fetchResult(route, output, choice) {
  const name = `${wholeName(output.node)}.${output.port}`;
  return send(route, { ...choice, page, output: name }).catch((failure) => {
    // Another tab has had the preview; a hidden one does not take it back.
    if (hasStatus(failure, CONFLICT) && document.hasFocus()) update();
    throw failure;
  });
}

export function startPreview() {
  listen(["opened"], () => {
    preview.nodes.clear();
    restart();
  });
  addEventListener("pagehide", () => navigator.sendBeacon("stop", JSON.stringify({ task })));
  // Files are changed in other windows.
  addEventListener("focus", () => lastText && !preview.isBusy && !preview.fault && update());
  listen(["scope"], update);
  listen(["flow"], () => essence() !== lastText && update());
}
