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
 */
function insert(added) {
  const nodes = Object.values(placeNodes(added).nodes);
  if (!nodes.length) return;
  const first = nodes[0].at || [0, 0];
  const middle = camera.under(camera.middle());
  const corner = camera.under([0, 0]);
  const isInView = [0, 1].every((i) => Math.abs(first[i] - middle[i]) < middle[i] - corner[i]);
  let place = isInView ? first : onGrid(middle);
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

/** @param {ClipboardEvent} event */
export function onClipboard(event) {
  if (!event.clipboardData) return;
  if (event.type === "paste") {
    try {
      insert(parseFlow(event.clipboardData.getData("text/plain")));
    } catch (failure) {
      notify("The clipboard holds no nodes.", "warning");
    }
  } else if (store.selection.length && !`${getSelection()}`) {
    event.preventDefault();
    event.clipboardData.setData("text/plain", JSON.stringify(selectedPart(), null, 2));
    if (event.type === "cut") removeSelection();
  }
}
