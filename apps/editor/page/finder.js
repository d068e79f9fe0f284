// A search for a node at the pointer: for a wire's loose end, a wire's middle, or a bare place.
import { addNode, camera } from "./board.js";
import { CARD_WIDTH } from "./card.js";
import { groupOf } from "./catalog.js";
import { popUp } from "./dialogs.js";
import { button, html } from "./elements.js";
import { member, setWire } from "./graph.js";
import { cargoOf, fits, portsOfType, shortSource, typeOfInput } from "./ports.js";
import { findOffers } from "./search.js";
import { edit, shown } from "./store.js";

/** @typedef {import("./search.js").Offer} Offer */
/** @typedef {{from?: End, to?: End}} Ends what the new node takes, and what it feeds */

/**
 * The ports by which a node of this type would join the ends.
 * @param {string} type
 * @param {Ends} ends
 */
function portsFor(type, { from, to }) {
  const { inputs, outputs } = portsOfType(type);
  const input = from && inputs.find((port) => fits(cargoOf(from), port.type));
  const output = to && outputs.find((port) => fits(port.type, typeOfInput(to)));
  const isMain = (!input || input === inputs[0]) && (!output || output === outputs[0]);
  return { input, output, isMain, joins: Boolean((input || !from) && (output || !to)) };
}

/**
 * Without a query, what takes the wire as its main input comes first, and the neighbour's family.
 * @param {string} query
 * @param {Ends} ends
 */
function offersFor(query, ends) {
  const found = findOffers(query, ({ type }) => portsFor(type, ends).joins);
  const neighbour = ends.from || ends.to;
  if (query.trim() || !neighbour) return found;
  const family = groupOf(shown().nodes[neighbour.node].type);
  /** @param {Offer} offer */
  const rank = ({ type }) =>
    2 * Number(portsFor(type, ends).isMain) + Number(groupOf(type) === family);
  return found.sort((a, b) => rank(b) - rank(a));
}

/**
 * @param {Offer} offer
 * @param {Point} at
 * @param {Ends} ends
 */
function addBetween(offer, [x, y], { from, to }) {
  if ([from, to].some((end) => end && !member(shown().nodes, end.node))) return;
  const { input, output } = portsFor(offer.type, { from, to });
  const left = !to ? x : x - CARD_WIDTH / (from ? 2 : 1);
  const gesture = {};
  const node = addNode(offer, [left, from || to ? y - 55 : y], gesture);
  edit((flow) => {
    if (from && input) setWire(flow, { node, port: input.name }, shortSource(from));
    if (to && output) setWire(flow, to, shortSource({ node, port: output.name }));
  }, gesture);
}

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @param {Ends} ends
 */
export function findNode(pointer, ends = {}) {
  const at = camera.under(camera.inFrame(pointer));
  const box = html("input", { placeholder: "Search nodes and templates", spellcheck: "false" });
  const list = html("div", { class: "list" });
  const dialog = html("dialog", { class: "menu finder" }, box, list);
  /** @type {Offer[]} */
  let found = [];
  let current = 0;
  /** @param {number} index */
  const mark = (index) => {
    current = Math.max(Math.min(index, found.length - 1), 0);
    [...list.children].forEach((each, i) => each.classList.toggle("current", i === current));
    if (found.length) list.children[current].scrollIntoView({ block: "nearest" });
  };
  const show = () => {
    found = offersFor(box.value, ends);
    const entries = found.map(({ name, summary, type }, index) => {
      const face = [html("b", {}, name), html("small", {}, summary)];
      const entry = button(name, () => dialog.close(`${index}`), ...face);
      entry.style.setProperty("--hue", `${groupOf(type).hue}`);
      return entry;
    });
    list.replaceChildren(...entries);
    mark(0);
  };
  box.addEventListener("input", show);
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && found.length) dialog.close(`${current}`);
    else if (event.key === "ArrowDown") mark(current + 1);
    else if (event.key === "ArrowUp") mark(current - 1);
    else return;
    event.preventDefault();
  });
  show();
  return popUp(dialog, [pointer.clientX, pointer.clientY]).then(
    (index) => index && addBetween(found[+index], at, ends),
  );
}
