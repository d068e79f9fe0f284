// The menus of the right button: on nodes, on a wire, on a note, and on the bare board.
import { camera, fit } from "./board.js";
import { copy, duplicate, paste, removeSelection } from "./clipboard.js";
import { menu } from "./dialogs.js";
import { around, part } from "./elements.js";
import { openInside } from "./files.js";
import { findNode } from "./finder.js";
import { holdsFlow, setWire, wiresOf } from "./graph.js";
import { group, isPlainGroup, ungroup } from "./grouping.js";
import { arrange } from "./layout.js";
import { addNote, changeNote } from "./notes.js";
import { descriptorOf, feederOf } from "./ports.js";
import { edit, select, shown, store } from "./store.js";
import { view } from "./viewer.js";

function disconnect() {
  const { selection } = store;
  edit((flow) => {
    for (const { from, to } of wiresOf(flow))
      if (selection.includes(from.node) !== selection.includes(to.node))
        setWire(flow, to, undefined);
  });
}

function rename() {
  document.body.classList.remove("wide");
  /** @type {HTMLInputElement} */ (part("inspector").querySelector("[name=own-name]")).select();
}

/** @param {string} name */
function nodeChoices(name) {
  if (!store.selection.includes(name)) select([name]);
  const node = shown().nodes[name];
  const isAlone = store.selection.length === 1;
  const hasGroup = store.selection.some((each) => isPlainGroup(shown().nodes[each]));
  const hasResult = descriptorOf(name).outputs.length > 0;
  const cut = () => {
    copy();
    removeSelection();
  };
  return [
    isAlone && hasResult && { title: "View", keys: "Enter", act: () => view(name) },
    isAlone && holdsFlow(node) && { title: "Go inside", act: () => openInside(name) },
    isAlone && { title: "Rename", act: rename },
    { title: "Group into a subflow", keys: "Ctrl+G", act: group },
    hasGroup && { title: "Ungroup", keys: "Ctrl+Shift+G", act: ungroup },
    { title: "Duplicate", keys: "Ctrl+D", act: duplicate },
    { title: "Copy", keys: "Ctrl+C", act: copy },
    { title: "Cut", keys: "Ctrl+X", act: cut },
    { title: "Disconnect", act: disconnect },
    { title: "Delete", keys: "Delete", act: removeSelection },
  ].flatMap((choice) => choice || []);
}

/**
 * @param {MouseEvent} event
 * @param {End} to
 */
function wireChoices(event, to) {
  select([], to);
  return [
    { title: "Insert a node", act: () => findNode(event, { from: feederOf(to) || undefined, to }) },
    { title: "Delete", keys: "Delete", act: removeSelection },
  ];
}

/** @param {MouseEvent} event */
function boardChoices(event) {
  const at = camera.under(camera.inFrame(event));
  return [
    { title: "Add a node", keys: "Double-click", act: () => findNode(event) },
    { title: "Add a note", keys: "N", act: () => addNote(at) },
    { title: "Paste", keys: "Ctrl+V", act: () => paste(at) },
    { title: "Select all", keys: "Ctrl+A", act: () => select(Object.keys(shown().nodes)) },
    { title: "Arrange in columns", act: () => edit(arrange) },
    { title: "Fit", keys: "F", act: fit },
  ];
}

/** @param {MouseEvent} event */
function choicesAt(event) {
  const [card, wire, note] = [".card", ".wire", ".note"].map((kind) => around(event.target, kind));
  if (card) return nodeChoices(`${card.dataset.node}`);
  if (wire) return wireChoices(event, { node: `${wire.dataset.to}`, port: `${wire.dataset.port}` });
  if (note) return [{ title: "Delete", act: () => changeNote(Number(note.dataset.note), null) }];
  return boardChoices(event);
}

export function startMenus() {
  part("board").addEventListener("contextmenu", (event) => {
    // Text keeps the browser's menu.
    if (around(event.target, "textarea")) return;
    event.preventDefault();
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    menu([event.clientX, event.clientY], choicesAt(event));
  });
}
