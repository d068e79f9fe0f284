// What the pointer does on the board: select, move, pan and open.
import { camera, cards, onGrid } from "./board.js";
import { around, follow, html, part } from "./elements.js";
import { openInside } from "./files.js";
import { findNode } from "./finder.js";
import { holdsFlow } from "./graph.js";
import { edit, select, shown, store } from "./store.js";
import { view } from "./viewer.js";
import { pullWire } from "./wiring.js";

/** @param {MouseEvent} event */
function isAdding(event) {
  return event.shiftKey || event.ctrlKey || event.metaKey;
}

/**
 * @param {PointerEvent} press
 * @param {string} name
 */
function moveCards(press, name) {
  const wasSelected = store.selection.includes(name);
  if (!wasSelected) select(isAdding(press) ? [...store.selection, name] : [name]);
  const starts = store.selection.map((each) => ({ each, at: shown().nodes[each].at || [0, 0] }));
  follow(
    press,
    (_, dx, dy) =>
      edit((flow) => {
        for (const { each, at } of starts.filter((start) => store.selection.includes(start.each)))
          flow.nodes[each].at = onGrid([at[0] + dx / camera.scale, at[1] + dy / camera.scale]);
      }, press),
    (_, hasMoved) => {
      if (hasMoved || !wasSelected) return;
      select(isAdding(press) ? store.selection.filter((each) => each !== name) : [name]);
    },
  );
}

/** @param {PointerEvent} press */
function selectInBox(press) {
  const before = store.selection;
  const [x0, y0] = camera.under(camera.inFrame(press));
  const outline = html("div", { class: "marquee" });
  /** @param {PointerEvent} event */
  const stretch = (event) => {
    const [x, y] = camera.under(camera.inFrame(event));
    const [left, right] = [Math.min(x0, x), Math.max(x0, x)];
    const [top, bottom] = [Math.min(y0, y), Math.max(y0, y)];
    outline.style.transform = `translate(${left}px, ${top}px)`;
    outline.style.width = `${right - left}px`;
    outline.style.height = `${bottom - top}px`;
    part("world").append(outline);
    const touched = [...cards.values()].filter((card) => {
      const box = card.box();
      return box.left < right && box.right > left && box.top < bottom && box.bottom > top;
    });
    select([...new Set([...before, ...touched.map((card) => card.name)])]);
  };
  follow(press, stretch, () => outline.remove());
}

/** @param {PointerEvent} press */
function onPress(press) {
  if (press.button > 1 || around(press.target, ".note textarea")) return;
  const [card, port, wire] = [".card", ".port", ".wire"].map((kind) => around(press.target, kind));
  // What is being typed must reach its node before the selection changes.
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  const node = card ? `${card.dataset.node}` : "";
  if (press.button === 1) camera.pan(press);
  else if (around(press.target, ".note")) select([]);
  else if (port) pullWire(press, { node, port: `${port.dataset.port}` }, port.matches(".out"));
  else if (card) moveCards(press, node);
  else if (wire) select([], { node: `${wire.dataset.to}`, port: `${wire.dataset.port}` });
  else if (isAdding(press)) selectInBox(press);
  else camera.pan(press, () => select([]));
}

/** @param {MouseEvent} event */
function onDoubleClick(event) {
  const card = around(event.target, ".card");
  if (!card) return event.target === part("board") && findNode(event);
  const name = `${card.dataset.node}`;
  if (holdsFlow(shown().nodes[name]) && !around(event.target, ".picture")) openInside(name);
  else view(name);
}

export function startGestures() {
  part("board").addEventListener("pointerdown", onPress);
  part("board").addEventListener("dblclick", onDoubleClick);
}
