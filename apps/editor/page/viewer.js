// The large view of one node's results. It covers the board, so the form and time stay at hand.
import { computeAside, fetchAside, stopAside } from "./aside.js";
import { chosen, onChoice } from "./chosen.js";
import { fetchTable, numbersOf } from "./columns.js";
import { button, html, icon, part } from "./elements.js";
import { Explorer } from "./explorer.js";
import { cellText, sizeText, spoken } from "./format.js";
import { member, sourceOf } from "./graph.js";
import { backdropsOf, hasPositions, lineOf, spotsOf } from "./particles.js";
import { fetchPlane } from "./planes.js";
import { outputsOf } from "./ports.js";
import { afterEachUpdate, goTo, pageNumber, preview, resultOf, stateOf, watch } from "./preview.js";
import { messageOf } from "./server.js";
import { Stage } from "./stage.js";
import { listen, select, shown } from "./store.js";
import { snapshotTime } from "./templates.js";

const PLANE_MS = 80;

/** @type {End | null} */
let subject = null;
let isOutdated = false;
/** @type {Promise<void> | null} */
let loading = null;
let isLoadingAside = false;
let asideRequests = 0;
/** What the panes hold, so that nothing is fetched twice. */
const held = {
  /** @type {Result | undefined} */
  table: undefined,
  /** @type {Result | undefined} */
  image: undefined,
  plane: -1,
  /** @type {import("./particles.js").Backdrop | undefined} at the preview's own step */
  backdrop: undefined,
  /** @type {ImageResult | undefined} the image on the stage, which may be of another step */
  staged: undefined,
};
let playing = 0;

const title = html("h2");
const tabs = html("div", { class: "tabs" });
const metadata = html("small");
const backdrops = html("select", { title: "The image under the particles" });
const message = html("p", { class: "message" });
const depth = html("input", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Plane" });
const depthText = html("output");
const play = button(
  "Play through the planes",
  () => playPlanes(!playing),
  icon("play"),
  icon("pause"),
);
const depthBar = html("div", { class: "depth" }, play, depth, depthText);
const stage = new Stage();
const explorer = new Explorer(stage.element, refresh, view);

/** @param {boolean} plays */
function playPlanes(plays) {
  clearInterval(playing);
  const next = () => {
    if (!loading) depth.value = `${(depth.valueAsNumber + 1) % (Number(depth.max) + 1)}`;
    refresh();
  };
  playing = plays ? setInterval(next, PLANE_MS) : 0;
  play.setAttribute("aria-pressed", `${plays}`);
}

/**
 * @param {End} output
 * @param {ImageResult} image
 * @param {number | null} pixel
 */
async function showImage(output, image, pixel) {
  const [planes] = image.shape;
  const { z_um: z, z_step_um: step } = image.metadata;
  if (depth.max !== `${planes - 1}`) {
    depth.max = `${planes - 1}`;
    depth.value = `${planes >> 1}`;
  }
  const plane = depth.valueAsNumber;
  if (held.image === image && held.plane === plane) return;
  stage.pixel = pixel;
  stage.show(await fetchPlane(output, image, { plane }));
  Object.assign(held, { image, plane, staged: image });
  const time = output.port === "snapshots" && snapshotTime(stateOf(output.node), plane);
  const where = time ? `t ${time}` : z !== null && `z ${cellText(z + plane * (step || 0))} µm`;
  depthText.textContent = `${where ? `${where} · ` : ""}plane ${plane + 1} of ${planes}`;
}

function showSpots() {
  const { backdrop, staged: image } = held;
  const spots = backdrop && image && spotsOf(chosen.table, { ...backdrop, image });
  stage.mark(spots ? { spots, colouring: explorer.colouring } : null);
  const frame = image && backdrop ? image.metadata.frame : null;
  if (held.table && held.table.type === "table")
    metadata.textContent = sizeText(held.table) + (frame === null ? "" : `, on frame ${frame}`);
}

/**
 * Moves the picture to the inspected particle's frame, and tells whether it had to.
 * @param {string} node
 */
async function followFocus(node) {
  const { backdrop, staged } = held;
  const frame = (numbersOf(chosen.table, "frame") || [])[chosen.focus];
  if (!backdrop || !staged || stage.element.hidden || !(frame >= 0)) return false;
  if (staged.metadata.frame === null || staged.metadata.frame === frame) return false;
  const [image] = await computeAside([backdrop.output], node, frame);
  const plane = await fetchAside(backdrop.output, image, { plane: held.plane });
  if (held.staged !== staged) return true;
  if (image.metadata.frame !== frame) return false;
  Object.assign(held, { staged: image });
  stage.show(plane);
  showSpots();
  return true;
}

/** Beside the preview, which does not wait for it. */
async function loadAside() {
  asideRequests++;
  if (isLoadingAside) return;
  isLoadingAside = true;
  const { closeup } = explorer;
  for (let hasWorked = true; hasWorked && subject && held.table && !preview.isPlaying; ) {
    closeup.element.setAttribute("aria-busy", "true");
    const asked = asideRequests;
    const hasMoved = await followFocus(subject.node).catch(() => false);
    const hasLoaded = !closeup.element.hidden && (await closeup.load());
    hasWorked = hasMoved || hasLoaded || asked < asideRequests;
  }
  closeup.element.setAttribute("aria-busy", "false");
  isLoadingAside = false;
}

/**
 * @param {End} output
 * @param {TableResult} result
 */
async function showTable(output, result) {
  if (held.table !== result) {
    const table = await fetchTable(output);
    if (output !== subject) return;
    stage.overlay = null;
    explorer.show(table, result.count);
    Object.assign(held, { table: result });
  }
  const images = hasPositions(chosen.table) ? backdropsOf(output.node) : [];
  const names = images.map((each) => sourceOf(each.output));
  if (`${names}` !== `${[...backdrops.options].map((option) => option.value)}`)
    backdrops.replaceChildren(...names.map((name) => new Option(`on ${name}`, name)));
  const backdrop = images[backdrops.selectedIndex];
  Object.assign(held, { backdrop });
  backdrops.hidden = images.length < 2;
  explorer.arrange(true, Boolean(backdrop));
  const nodes = lineOf(output.node).map((name) => shown().nodes[name]);
  const causes = nodes.slice(nodes.findIndex((node) => node.type === "holo.detect"));
  const version = [pageNumber(), causes.map((node) => [node.inputs, node.parameters])];
  explorer.closeup.show(output.node, JSON.stringify(version));
  if (backdrop) {
    const { image, optics } = backdrop;
    await showImage(backdrop.output, image, image.metadata.pixel_um || optics.pixel);
  }
  showSpots();
  loadAside();
}

/** @param {End} output */
function explainAbsence(output) {
  const failed = lineOf(output.node).flatMap((name) => {
    const state = stateOf(name);
    return state && state.error ? `${name}: ${state.error}` : [];
  });
  const { total } = preview;
  if (failed.length) return [failed[0]];
  if (preview.hasEnded || !total) return ["No result at this step."];
  return ["No result at this step. ", button("Go to the last step", () => goTo(total))];
}

/** @param {End} output */
async function load(output) {
  const result = resultOf(output);
  title.textContent = shown().nodes[output.node].label || output.node;
  const absence = preview.isBusy ? ["Computing…"] : explainAbsence(output);
  message.replaceChildren(...(!result ? absence : result.type === "scalar" ? [result.text] : []));
  if (result && result.type === "table") {
    await showTable(output, result);
  } else {
    const image = result && result.type === "image" ? result : undefined;
    held.table = held.backdrop = undefined;
    metadata.textContent = image ? sizeText(image) : "";
    backdrops.hidden = true;
    stage.mark(null);
    explorer.arrange(false, Boolean(image));
    if (image) await showImage(output, image, image.metadata.pixel_um);
  }
  depthBar.hidden = stage.element.hidden || depth.max === "0";
}

/** Loads one state at a time, and ends with the latest. */
function refresh() {
  const work = async () => {
    while (isOutdated && subject) {
      isOutdated = false;
      await load(subject).catch((failure) => (message.textContent = messageOf(failure)));
    }
  };
  isOutdated = true;
  loading = loading || work().finally(() => (loading = null));
  return loading;
}

/**
 * @param {string} node
 * @param {string} [port] by default the first, or of a plot its rows, where they can be selected
 */
export function view(node, port) {
  const names = outputsOf(node).map((output) => output.name);
  if (!names.length) return;
  subject = { node, port: port || (shown().nodes[node].type === "plot" ? "rows" : names[0]) };
  const buttons = names.map((name) => button(spoken(name), () => view(node, name)));
  buttons[names.indexOf(subject.port)].setAttribute("aria-pressed", "true");
  tabs.replaceChildren(...(names.length > 1 ? buttons : []));
  part("viewer").hidden = false;
  held.table = held.image = held.staged = undefined;
  playPlanes(false);
  stage.clear();
  explorer.start(subject);
  explorer.arrange(false, false);
  select([node]);
  watch(subject.port === names[0] ? null : subject);
  refresh();
}

export function closeViewer() {
  subject = null;
  part("viewer").hidden = true;
  playPlanes(false);
  stopAside();
  watch(null);
}

export function isViewing() {
  return Boolean(subject);
}

export function fitViewer() {
  stage.fit();
}

export function startViewer() {
  const close = button("Close (Esc)", closeViewer, icon("close"));
  const header = html("header", {}, title, tabs, metadata, backdrops, explorer.tools, close);
  play.classList.add("play");
  part("viewer").append(header, message, explorer.element, depthBar);
  depth.addEventListener("input", refresh);
  backdrops.addEventListener("change", refresh);
  onChoice(() => stage.reveal());
  afterEachUpdate(refresh);
  listen(["scope"], closeViewer);
  listen(["flow"], stopAside);
  listen(["flow"], () => subject && !member(shown().nodes, subject.node) && closeViewer());
  listen(["transport", "flow"], () => preview.isBusy || refresh());
}
