// Pulling a wire from one port to another.
import { applies } from "./applies.js";
import { camera, cards } from "./board.js";
import { curve } from "./curves.js";
import { menu, notify } from "./dialogs.js";
import { around, follow, part, svg } from "./elements.js";
import { findNode } from "./finder.js";
import { spoken } from "./format.js";
import { setWire } from "./graph.js";
import { cargoOf, descriptorOf, feederOf, fits, shortSource, typeOfInput } from "./ports.js";
import { edit, shown } from "./store.js";

/**
 * @param {End} output
 * @param {End} input
 * @param {object} [gesture]
 */
export function connect(output, input, gesture) {
  const [cargo, type] = [cargoOf(output), typeOfInput(input)];
  if (fits(cargo, type)) edit((flow) => setWire(flow, input, shortSource(output)), gesture);
  else notify(`${input.node}.${input.port} takes ${type}s, not ${cargo}s.`, "warning");
}

/**
 * A wire that is dropped on a card goes to its first free input. A scalar may go to any parameter.
 * @param {End} output
 * @param {string} node
 * @param {PointerEvent} drop
 * @param {object} gesture
 */
function connectToCard(output, node, drop, gesture) {
  const cargo = cargoOf(output);
  const { inputs, parameters } = descriptorOf(node);
  const fitting = inputs.filter((port) => fits(cargo, port.type));
  const fields = [...fitting, ...(cargo === "scalar" ? parameters : [])];
  const used = fields.filter((field) => applies(shown().nodes[node], field));
  const choices = used.map((field) => ({
    title: spoken(field.name),
    port: field.name,
    act: () => connect(output, { node, port: field.name }, gesture),
  }));
  if (!choices.length) notify(`${node} takes no ${cargo}s.`, "warning");
  else if (cargo === "scalar" && choices.length > 1) menu([drop.clientX, drop.clientY], choices);
  else (choices.find(({ port }) => !feederOf({ node, port })) || choices[0]).act();
}

/**
 * @param {End} held
 * @param {boolean} isOutput
 * @param {PointerEvent} drop
 * @param {object} gesture
 */
function dropWire(held, isOutput, drop, gesture) {
  const target = document.elementFromPoint(drop.clientX, drop.clientY);
  const card = around(target, ".card");
  const port = around(target, isOutput ? ".port.in" : ".port.out");
  const node = card ? `${card.dataset.node}` : held.node;
  if (node === held.node) return;
  const other = { node, port: port ? `${port.dataset.port}` : "" };
  if (isOutput && port) return connect(held, other, gesture);
  if (isOutput) return connectToCard(held, node, drop, gesture);
  const outputs = descriptorOf(node).outputs.map((each) => ({ node, port: each.name }));
  const output = port ? other : outputs.find((each) => fits(cargoOf(each), typeOfInput(held)));
  if (output) connect(output, held, gesture);
}

/**
 * Pulling at an input that has a wire takes that wire off. A new wire that is dropped on the bare
 * board asks for a node to end at.
 * @param {PointerEvent} press
 * @param {End} pressed
 * @param {boolean} isPressedOutput
 */
export function pullWire(press, pressed, isPressedOutput) {
  const feeder = isPressedOutput ? null : feederOf(pressed);
  const held = feeder || pressed;
  const isOutput = isPressedOutput || Boolean(feeder);
  const cargo = isOutput ? cargoOf(held) : typeOfInput(held);
  const line = svg("path", {});
  const loose = svg("svg", { class: "loose" }, svg("g", { class: `wire ${cargo}` }, line));
  /** @param {PointerEvent} event */
  const stretch = (event) => {
    const card = cards.get(held.node);
    if (!card) return;
    if (!loose.isConnected) {
      if (feeder) edit((flow) => setWire(flow, pressed, undefined), press);
      part("world").append(loose);
      part("board").dataset.seeks = `${isOutput ? "in" : "out"} ${cargo}`;
    }
    const socket = card.socket(isOutput ? "out" : "in", held.port);
    const pointer = camera.under(camera.inFrame(event));
    line.setAttribute("d", isOutput ? curve(socket, pointer) : curve(pointer, socket));
  };
  follow(press, stretch, (event, hasMoved) => {
    delete part("board").dataset.seeks;
    const isDropped = hasMoved && cards.has(held.node) && event.type === "pointerup";
    const target = isDropped ? document.elementFromPoint(event.clientX, event.clientY) : null;
    if (around(target, "#board") && !around(target, ".card") && !feeder)
      return findNode(event, isOutput ? { from: held } : { to: held }).then(() => loose.remove());
    loose.remove();
    if (isDropped) dropWire(held, isOutput, event, press);
  });
}
