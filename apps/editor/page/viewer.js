// The large view of one node's results. It covers the board, so the form and time stay at hand.
import { button, html, icon, part } from "./elements.js";
import { cellText, sizeText, spoken } from "./format.js";
import { member, sourceOf } from "./graph.js";
import { backdropsOf, hasPositions, spotsOf } from "./particles.js";
import { fetchPlane } from "./planes.js";
import { descriptorOf } from "./ports.js";
import { afterEachUpdate, fetchResult, resultOf } from "./preview.js";
import { messageOf } from "./server.js";
import { PAGE_ROWS, Sheet } from "./sheet.js";
import { Stage } from "./stage.js";
import { listen, select, shown } from "./store.js";

const MOST_SPOTS = 50000;

/** @type {End | null} */
let subject = null;
let isOutdated = false;
/** @type {Promise<void> | null} */
let loading = null;

const title = html("h2");
const tabs = html("div", { class: "tabs" });
const metadata = html("small");
const backdrops = html("select", { title: "The image under the particles" });
const message = html("p", { class: "message" });
const depth = html("input", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Plane" });
const depthText = html("output");
const depthBar = html("div", { class: "depth" }, depth, depthText);
const stage = new Stage();
const sheet = new Sheet(refresh, (row) => {
  const spot = stage.spots[row];
  stage.marked = row;
  if (spot && !stage.isFitted && isFinite(spot.x + spot.y)) stage.camera.aim([spot.x, spot.y]);
  else stage.draw();
});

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
  const index = depth.valueAsNumber;
  const plane = await fetchPlane(output, image, index);
  const where = z === null ? "" : `z ${cellText(z + index * (step || 0))} µm · `;
  depthText.textContent = `${where}plane ${index + 1} of ${planes}`;
  depthBar.hidden = planes < 2;
  stage.element.hidden = false;
  stage.pixel = pixel;
  stage.show(plane);
}

/**
 * @param {End} output
 * @param {TableResult} table
 */
async function showTable(output, table) {
  /**
   * @param {number} first
   * @param {number} count
   * @returns {Promise<TableResult>}
   */
  const rows = async (first, count) =>
    Math.min(first + count, table.count) <= table.rows.length
      ? { ...table, rows: table.rows.slice(first, first + count) }
      : (await fetchResult("rows", output, { first, count })).json();
  if (sheet.first >= table.count || sheet.first < 0) sheet.first = 0;
  const images = hasPositions(table) ? backdropsOf(output.node) : [];
  const names = images.map((each) => sourceOf(each.output));
  if (`${names}` !== `${[...backdrops.options].map((option) => option.value)}`)
    backdrops.replaceChildren(...names.map((name) => new Option(`on ${name}`, name)));
  const backdrop = images[backdrops.selectedIndex];
  backdrops.hidden = !backdrop;
  sheet.show(await rows(sheet.first, PAGE_ROWS));
  if (!backdrop) return;
  stage.spots = spotsOf(await rows(0, MOST_SPOTS), backdrop);
  if (stage.spots.length < table.count) metadata.append(`, ${stage.spots.length} drawn`);
  await showImage(backdrop.output, backdrop.image, backdrop.pixel);
}

/** @param {End} output */
async function load(output) {
  const result = resultOf(output);
  const hasSize = result && result.type !== "scalar";
  const [first] = descriptorOf(output.node).outputs;
  const none = first && first.name === output.port ? "" : " Some outputs are made only if wired.";
  title.textContent = shown().nodes[output.node].label || output.node;
  metadata.textContent = hasSize ? sizeText(result) : "";
  message.textContent = result ? "" : `No result at this step.${none}`;
  if (result && result.type === "scalar") message.textContent = result.text;
  sheet.element.hidden = !result || result.type !== "table";
  backdrops.hidden = backdrops.hidden || sheet.element.hidden;
  if (result && result.type === "image") {
    stage.spots = [];
    return showImage(output, result, result.metadata.pixel_um);
  }
  if (result && result.type === "table") await showTable(output, result);
  if (backdrops.hidden) stage.element.hidden = depthBar.hidden = true;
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
 * @param {string} [port] by default the first
 */
export function view(node, port) {
  const names = descriptorOf(node).outputs.map((output) => output.name);
  if (!names.length) return;
  subject = { node, port: port || names[0] };
  const buttons = names.map((name) => button(spoken(name), () => view(node, name)));
  buttons[names.indexOf(subject.port)].setAttribute("aria-pressed", "true");
  tabs.replaceChildren(...(names.length > 1 ? buttons : []));
  part("viewer").hidden = false;
  sheet.first = 0;
  sheet.marked = -1;
  stage.clear();
  select([node]);
  refresh();
}

export function closeViewer() {
  subject = null;
  part("viewer").hidden = true;
}

export function isViewing() {
  return Boolean(subject);
}

export function fitViewer() {
  stage.fit();
}

export function startViewer() {
  const close = button("Close (Esc)", closeViewer, icon("close"));
  const header = html("header", {}, title, tabs, metadata, backdrops, close);
  part("viewer").append(header, message, stage.element, depthBar, sheet.element);
  depth.addEventListener("input", refresh);
  backdrops.addEventListener("change", refresh);
  afterEachUpdate(refresh);
  listen(["scope"], closeViewer);
  listen(["flow"], () => subject && !member(shown().nodes, subject.node) && closeViewer());
}
