// Draws the flow or subflow: cards, wires, and the trail back out.
import { Camera } from "./camera.js";
import { Card } from "./card.js";
import { groupOf, typeNamed } from "./catalog.js";
import { button, html, icon, part, svg } from "./elements.js";
import { freeName, member, newNode, setWire, sourceOf, wiresOf } from "./graph.js";
import { noteBoxes } from "./notes.js";
import { cargoOf, spelledOut } from "./ports.js";
import { preview } from "./preview.js";
import { pathOf } from "./curves.js";
import { OPTICS } from "./recording.js";
import { edit, enter, listen, select, shown, store } from "./store.js";

const GRID = 10;

/** @type {Map<string, Card>} */
export const cards = new Map();

const percent = button("Actual size", () => camera.zoom(1 / camera.scale), "100%");

/** Cards get their heights with the first results, so an untouched view is fitted again then. */
let awaitsFit = false;

/** @type {Camera} */
export const camera = new Camera(part("board"), [0.1, 2.5], () => {
  const { x, y, scale } = camera;
  const dots = 2 * GRID * scale * (scale < 0.5 ? 4 : 1);
  part("world").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  part("board").style.backgroundPosition = `${x}px ${y}px`;
  part("board").style.backgroundSize = `${dots}px ${dots}px`;
  percent.textContent = `${Math.round(100 * scale)}%`;
  awaitsFit = false;
});

/**
 * @param {Point} point
 * @returns {Point}
 */
export function onGrid([x, y]) {
  return [Math.round(x / GRID) * GRID, Math.round(y / GRID) * GRID];
}

/**
 * @param {{from: End, to: End}} wire
 * @param {Point[]} corners of all cards
 */
function wireElement({ from, to }, corners) {
  const [source, target] = [cards.get(from.node), cards.get(to.node)];
  if (!source || !target) return [];
  const [start, end] = [source.socket("out", from.port), target.socket("in", to.port)];
  const d = pathOf(start, end, source.corner(), target.corner(), corners);
  const classes = ["wire", cargoOf(spelledOut(from) || from)];
  if (store.wire && sourceOf(store.wire) === sourceOf(to)) classes.push("selected");
  if (shown().nodes[to.node].type === "delay" && to.port === "value") classes.push("delayed");
  const attributes = { class: classes.join(" "), "data-to": to.node, "data-port": to.port };
  return [svg("g", attributes, svg("path", { d, class: "reach" }), svg("path", { d }))];
}

function draw() {
  const { nodes } = shown();
  const wires = wiresOf(shown());
  for (const [name, card] of cards) {
    if (member(nodes, name)) continue;
    card.element.remove();
    cards.delete(name);
  }
  for (const name of Object.keys(nodes)) {
    const card = cards.get(name) || new Card(name);
    if (!cards.has(name)) part("world").append(card.element);
    cards.set(name, card);
    card.show(wires);
  }
  const corners = [...cards.values()].map((card) => card.corner());
  part("wires").replaceChildren(...wires.flatMap((wire) => wireElement(wire, corners)));
  part("welcome").hidden = cards.size > 0;
  part("board").classList.toggle("stale", Boolean(preview.fault));
}

export function fit() {
  const boxes = [...[...cards.values()].map((card) => card.box()), ...noteBoxes()];
  if (!boxes.length) return camera.aim([0, 0], [60, 60], 1);
  const all = {
    left: Math.min(...boxes.map((box) => box.left)),
    top: Math.min(...boxes.map((box) => box.top)),
    right: Math.max(...boxes.map((box) => box.right)),
    bottom: Math.max(...boxes.map((box) => box.bottom)),
  };
  camera.fit(all, 44, 1);
}

/**
 * A node of holography takes the optics from the constants that are named after them.
 * @param {{type: string, parameters?: Record<string, Value>}} offer
 * @param {Point} at
 * @param {object} [gesture]
 */
export function addNode({ type, parameters }, at, gesture) {
  const last = type.replace(/.*\./, "");
  const vague = ["run", "list", "simulate", "flow"].includes(last);
  const name = freeName(vague ? type.replace(".", "_") : last, Object.keys(shown().nodes));
  const fields = groupOf(type) === groupOf("holo.detect") ? typeNamed(type).parameters : [];
  edit((flow) => {
    flow.nodes[name] = { ...newNode(type, onGrid(at)), ...(parameters && { parameters }) };
    for (const { name: port } of fields.filter((field) => OPTICS.includes(field.name))) {
      const given = member(flow.nodes, port);
      if (given && given.type === "constant") setWire(flow, { node: name, port }, port);
    }
  }, gesture);
  select([name]);
  return name;
}

function showScope() {
  for (const card of cards.values()) card.element.remove();
  cards.clear();
  draw();
  fit();
  awaitsFit = cards.size > 0;
  const stops = ["Flow", ...store.scope].flatMap((name, depth) => [
    html("span", {}, depth ? "›" : ""),
    button(name, () => enter(store.scope.slice(0, depth))),
  ]);
  part("trail").replaceChildren(...(store.scope.length ? stops : []));
}

function togglePanels() {
  document.body.classList.toggle("wide");
  fit();
}

export function startBoard() {
  part("zoom").append(
    button("Zoom out", () => camera.zoom(0.8), icon("less")),
    percent,
    button("Zoom in", () => camera.zoom(1.25), icon("add")),
    button("Fit (F)", fit, icon("fit")),
    button("Hide or show the panels", togglePanels, icon("panels")),
  );
  listen(["scope"], showScope);
  listen(["flow", "selection", "results"], draw);
  listen(["flow"], () => (awaitsFit = false));
  listen(["results"], () => awaitsFit && fit());
}
