// Copy and paste. Nodes travel as the text of a flow, so they go between tabs and to text editors.
import { camera, onGrid } from "./board.js";
import { notify } from "./dialogs.js";
import { copyOf, merge, parseFlow, removeNodes, setWire } from "./graph.js";
import { placeNodes } from "./layout.js";
import { edit, select, shown, store } from "./store.js";

const OFFSET = 40;

function selectedPart() {
  const nodes = Object.fromEntries(store.selection.map((name) => [name, shown().nodes[name]]));
  return copyOf({ cornu_flow: 1, nodes });
}

/**
 * The nodes keep their places if these are in view, but never lie right on others.
 * @param {Flow} added
 * @param {Point} [at] where the first goes instead
 */
function insert(added, at) {
  const nodes = Object.values(placeNodes(added).nodes);
  if (!nodes.length) return;
  const first = nodes[0].at || [0, 0];
  const middle = camera.under(camera.middle());
  const corner = camera.under([0, 0]);
  const isInView = [0, 1].every((i) => Math.abs(first[i] - middle[i]) < middle[i] - corner[i]);
  let place = isInView && !at ? first : onGrid(at || middle);
  const taken = Object.values(shown().nodes).map((node) => `${node.at}`);
  while (taken.includes(`${place}`)) place = [place[0] + OFFSET, place[1] + OFFSET];
  for (const node of nodes) {
    const [x, y] = node.at || first;
    node.at = [x + place[0] - first[0], y + place[1] - first[1]];
  }
  edit((flow) => merge(flow, added));
  select(Object.keys(added.nodes));
}

export function duplicate() {
  insert(selectedPart());
}

export function removeSelection() {
  const { wire, selection } = store;
  edit((flow) => (wire ? setWire(flow, wire, undefined) : removeNodes(flow, selection)));
}

/**
 * @param {string} text
 * @param {Point} [at]
 */
function insertText(text, at) {
  try {
    insert(parseFlow(text), at);
  } catch (failure) {
    notify("The clipboard holds no nodes.", "warning");
  }
}

/** A menu may be denied the clipboard, and then pastes what this page copied last. */
let copied = "";

function copiedText() {
  copied = JSON.stringify(selectedPart(), null, 2);
  return copied;
}

export function copy() {
  navigator.clipboard.writeText(copiedText()).catch(() => undefined);
}

/** @param {Point} at */
export async function paste(at) {
  insertText(await navigator.clipboard.readText().catch(() => copied), at);
}

/** @param {ClipboardEvent} event */
export function onClipboard(event) {
  if (!event.clipboardData) return;
  if (event.type === "paste") {
    insertText(event.clipboardData.getData("text/plain"));
  } else if (store.selection.length && !`${getSelection()}`) {
    event.preventDefault();
    event.clipboardData.setData("text/plain", copiedText());
    if (event.type === "cut") removeSelection();
  }
}
