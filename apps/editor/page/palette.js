// The list of types, to search and to drag from.
import { addNode, camera, cards } from "./board.js";
import { CARD_WIDTH } from "./card.js";
import { catalog, groupOf, GROUPS } from "./catalog.js";
import { around, follow, html, part } from "./elements.js";
import { closeViewer } from "./viewer.js";

export const search = html("input", { type: "search", placeholder: "Search nodes  /" });

/**
 * Puts the node mid-board, or as near to the right of that as there is room.
 * @param {string} type
 */
function addInView(type) {
  const [middle, level] = camera.under(camera.middle());
  const boxes = [...cards.values()].map((card) => card.box());
  const [top, bottom] = [level - 110, level + 110];
  /** @param {number} x */
  const isTaken = (x) =>
    boxes.some((b) => b.left < x + 240 && b.right > x - 50 && b.top < bottom && b.bottom > top);
  let left = middle - CARD_WIDTH / 2;
  while (isTaken(left)) left += 20;
  closeViewer();
  addNode(type, [left, top]);
  if ((left + CARD_WIDTH) * camera.scale + camera.x > part("board").clientWidth)
    camera.aim([left, level]);
}

/**
 * @param {PointerEvent} press
 * @param {string} type
 */
function carry(press, type) {
  const ghost = html("div", { class: "ghost" }, type);
  ghost.style.setProperty("--hue", `${groupOf(type).hue}`);
  follow(
    press,
    (event) => {
      closeViewer();
      ghost.style.transform = `translate(${event.clientX}px, ${event.clientY}px)`;
      document.body.append(ghost);
    },
    (event, hasMoved) => {
      ghost.remove();
      const [x, y] = camera.under(camera.inFrame(event));
      if (hasMoved && around(document.elementFromPoint(event.clientX, event.clientY), "#board"))
        addNode(type, [x - CARD_WIDTH / 2, y - 20]);
      else if (!hasMoved && event.type === "pointerup") addInView(type);
    },
  );
}

/** @param {Descriptor} type */
function entry({ name, summary }) {
  const attributes = { class: "entry", tabindex: 0, title: summary, "data-type": name };
  const made = html("div", attributes, html("b", {}, name), html("small", {}, summary));
  made.addEventListener("pointerdown", (press) => press.button === 0 && carry(press, name));
  made.addEventListener("keydown", (event) => event.key === "Enter" && addInView(name));
  return made;
}

/** Those with every word somewhere; if some have them all in their name, these come first. */
function matches() {
  const words = search.value.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const hasAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  return catalog.types
    .filter(({ name, summary }) => hasAll(`${name} ${summary} ${groupOf(name).title}`))
    .sort((a, b) => Number(hasAll(b.name)) - Number(hasAll(a.name)));
}

function sections() {
  const found = matches();
  const groups = search.value ? [...new Set(found.map(({ name }) => groupOf(name)))] : GROUPS;
  return groups.flatMap((group) => {
    const entries = found.filter(({ name }) => groupOf(name) === group).map(entry);
    const section = html("section", {}, html("h2", {}, group.title), ...entries);
    section.style.setProperty("--hue", `${group.hue}`);
    return entries.length ? [section] : [];
  });
}

export function startPalette() {
  const list = html("div", { class: "list" }, ...sections());
  search.addEventListener("input", () => list.replaceChildren(...sections()));
  search.addEventListener("keydown", (event) => {
    const [first] = matches();
    if (event.key !== "Enter" || !first) return;
    addInView(first.name);
    search.select();
  });
  part("palette").append(search, list);
}
