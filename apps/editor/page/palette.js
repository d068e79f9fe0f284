// The list of types and templates, to search and to drag from.
import { addNode, camera, cards } from "./board.js";
import { CARD_WIDTH } from "./card.js";
import { groupOf, GROUPS } from "./catalog.js";
import { around, follow, html, part } from "./elements.js";
import { findOffers } from "./search.js";
import { closeViewer } from "./viewer.js";

/** @typedef {import("./search.js").Offer} Offer */

export const search = html("input", { type: "search", placeholder: "Nodes and templates  /" });

/**
 * Puts the node mid-board, or as near to the right of that as there is room.
 * @param {Offer} offer
 */
function addInView(offer) {
  const [middle, level] = camera.under(camera.middle());
  const boxes = [...cards.values()].map((card) => card.box());
  const [top, bottom] = [level - 110, level + 110];
  /** @param {number} x */
  const isTaken = (x) =>
    boxes.some((b) => b.left < x + 240 && b.right > x - 50 && b.top < bottom && b.bottom > top);
  let left = middle - CARD_WIDTH / 2;
  while (isTaken(left)) left += 20;
  closeViewer();
  addNode(offer, [left, top]);
  if ((left + CARD_WIDTH) * camera.scale + camera.x > part("board").clientWidth)
    camera.aim([left, level]);
}

/**
 * @param {PointerEvent} press
 * @param {Offer} offer
 */
function carry(press, offer) {
  const ghost = html("div", { class: "ghost" }, offer.name);
  ghost.style.setProperty("--hue", `${groupOf(offer.type).hue}`);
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
        addNode(offer, [x - CARD_WIDTH / 2, y - 20]);
      else if (!hasMoved && event.type === "pointerup") addInView(offer);
    },
  );
}

/** @param {Offer} offer */
function entry(offer) {
  const { name, summary } = offer;
  const attributes = { class: "entry", tabindex: 0, title: summary, "data-type": name };
  const made = html("div", attributes, html("b", {}, name), html("small", {}, summary));
  made.addEventListener("pointerdown", (press) => press.button === 0 && carry(press, offer));
  made.addEventListener("keydown", (event) => event.key === "Enter" && addInView(offer));
  return made;
}

function sections() {
  const found = findOffers(search.value);
  const groups = search.value ? [...new Set(found.map(({ type }) => groupOf(type)))] : GROUPS;
  return groups.flatMap((group) => {
    const entries = found.filter(({ type }) => groupOf(type) === group).map(entry);
    const section = html("section", {}, html("h2", {}, group.title), ...entries);
    section.style.setProperty("--hue", `${group.hue}`);
    return entries.length ? [section] : [];
  });
}

export function startPalette() {
  const list = html("div", { class: "list" }, ...sections());
  search.addEventListener("input", () => list.replaceChildren(...sections()));
  search.addEventListener("keydown", (event) => {
    const [first] = event.key === "Enter" ? findOffers(search.value) : [];
    if (!first) return;
    // The keys go back to the board, which must not take this Enter for its own.
    event.stopPropagation();
    search.value = "";
    search.blur();
    list.replaceChildren(...sections());
    addInView(first);
  });
  part("palette").append(search, list);
}
