// The keyboard.
import { fit } from "./board.js";
import { duplicate, onClipboard, removeSelection } from "./clipboard.js";
import { around } from "./elements.js";
import { chooseAndOpen, save, saveAs } from "./files.js";
import { group, ungroup } from "./grouping.js";
import { addNote } from "./notes.js";
import { search } from "./palette.js";
import { playOrPause, stepOn } from "./preview.js";
import { enter, redo, select, shown, store, undo } from "./store.js";
import { closeViewer, fitViewer, isViewing, view } from "./viewer.js";

function escape() {
  if (isViewing()) closeViewer();
  else if (store.selection.length || store.wire) select([]);
  else if (store.scope.length) enter(store.scope.slice(0, -1));
}

/** @type {Record<string, (() => unknown) | undefined>} These work while typing too. */
const EVERYWHERE = { "ctrl+s": save, "ctrl+shift+s": saveAs, "ctrl+o": chooseAndOpen };

/** @type {Record<string, (() => unknown) | undefined>} A box keeps these for what is half typed. */
const HISTORY = { "ctrl+z": undo, "ctrl+shift+z": redo, "ctrl+y": redo };

/** @type {EventTarget | null} the box whose text has not reached the flow yet */
let halfTyped = null;

/** @type {Record<string, (() => unknown) | undefined>} */
const ON_THE_BOARD = {
  "ctrl+g": group,
  "ctrl+shift+g": ungroup,
  n: () => isViewing() || addNote(),
  "ctrl+a": () => select(Object.keys(shown().nodes)),
  "ctrl+d": duplicate,
  delete: removeSelection,
  backspace: removeSelection,
  escape,
  enter: () => store.selection.length === 1 && view(store.selection[0]),
  f: () => (isViewing() ? fitViewer() : fit()),
  "/": () => search.select(),
  " ": playOrPause,
  ".": stepOn,
};

/** @param {Event} event */
function isTyping(event) {
  const typed = "textarea, select, input:not([type=range], [type=checkbox])";
  return Boolean(around(event.target, typed) || document.querySelector("dialog"));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (document.querySelector("dialog") || event.altKey) return;
  const prefix = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "";
  const key = prefix + event.key.toLowerCase();
  const focused = around(event.target, "button, input, select, textarea, summary, .entry");
  if (focused && (EVERYWHERE[key] || key === "escape")) focused.blur();
  const isPressable = focused && !focused.matches("[type=range]");
  const isForControl = isTyping(event) || (isPressable && (key === "enter" || key === " "));
  const inHistory = event.target === halfTyped ? undefined : HISTORY[key];
  const act = EVERYWHERE[key] || inHistory || (isForControl ? undefined : ON_THE_BOARD[key]);
  if (!act) return;
  event.preventDefault();
  act();
}

/**
 * A button that the mouse pressed would keep the focus, and take the next Space for itself.
 * @param {MouseEvent} event
 */
function releaseFocus(event) {
  const pressed = around(event.target, "button");
  if (pressed && event.detail > 0) pressed.blur();
}

export function startKeys() {
  addEventListener("keydown", onKey);
  addEventListener("input", (event) => (halfTyped = isTyping(event) ? event.target : null));
  for (const type of ["change", "focusout"]) addEventListener(type, () => (halfTyped = null));
  for (const type of /** @type {const} */ (["copy", "cut", "paste"]))
    document.addEventListener(type, (event) => isTyping(event) || onClipboard(event));
  // Before the button acts, or a dialog that it opens would hand the focus back.
  addEventListener("click", releaseFocus, { capture: true });
}
