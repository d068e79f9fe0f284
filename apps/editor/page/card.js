// One node on the board.
import { groupOf } from "./catalog.js";
import { html } from "./elements.js";
import { sizeText, spoken, timeText } from "./format.js";
import { member } from "./graph.js";
import { cargoOf, descriptorOf, feederOf, inputsOf, outputsOf } from "./ports.js";
import { preview, resultOf, stateOf } from "./preview.js";
import { shown, store, wholeName } from "./store.js";
import { isOwn, simulatedTime } from "./templates.js";
import { thumbnailOf } from "./thumbnails.js";

// These agree with board.css.
export const CARD_WIDTH = 192;
const FIRST_PORT_Y = 55;
const PORT_PITCH = 18;

/**
 * What is wrong with a node, or with one inside it.
 * @param {string} name
 * @param {"error" | "warning"} kind
 */
export function troubleOf(name, kind) {
  const whole = wholeName(name);
  const own = stateOf(name);
  if (own && own[kind]) return own[kind];
  const inner = [...preview.nodes.values()].find(
    (state) => state[kind] && state.node.startsWith(`${whole}/`),
  );
  return inner ? `${inner.node.slice(whole.length + 1)}: ${inner[kind]}` : "";
}

/**
 * @param {Field} port
 * @param {"in" | "out"} side
 * @param {string} cargo
 * @param {boolean} isWired
 */
function portElement(port, side, cargo, isWired) {
  const attributes = {
    class: `port ${side} ${cargo}${isWired ? " wired" : ""}`,
    title: `${port.help || port.name} (${cargo})`,
    "data-port": port.name,
  };
  return html("div", attributes, html("i"), html("span", {}, spoken(port.name)));
}

/**
 * The type, and the setting that tells most about the node.
 * @param {FlowNode} node
 */
function subtitleOf(node) {
  const keys = ["template", "path", "file", "operation", "operator", "statistic"];
  const telling = keys.map((key) => member(node.parameters, key)).find(Boolean);
  return telling ? `${node.type} · ${isOwn(`${telling}`) ? "own template" : telling}` : node.type;
}

export class Card {
  /** @param {string} name */
  constructor(name) {
    this.name = name;
    this.title = html("b");
    this.subtitle = html("small");
    this.time = html("time");
    this.ports = html("div", { class: "ports" });
    this.picture = html("div", { class: "picture", title: "Double-click to look closer" });
    this.caption = html("span");
    this.trouble = html("p", { class: "trouble" });
    const header = html("header", {}, this.title, this.subtitle);
    const footer = html("footer", {}, this.caption, this.time);
    const parts = [header, this.ports, this.picture, footer, this.trouble];
    this.element = html("article", { class: "card", "data-node": name }, ...parts);
    /** @type {Field[]} */
    this.inputs = [];
    /** @type {Field[]} */
    this.outputs = [];
    this.portsKey = "";
    /** @type {Result | undefined | null} */
    this.result = null;
  }

  /** @param {{from: End}[]} wires */
  show(wires) {
    const node = shown().nodes[this.name];
    const [x, y] = this.corner();
    this.element.style.transform = `translate(${x}px, ${y}px)`;
    this.element.style.setProperty("--hue", `${groupOf(node.type).hue}`);
    this.element.classList.toggle("selected", store.selection.includes(this.name));
    this.title.textContent = this.title.title = node.label || this.name;
    this.subtitle.textContent = subtitleOf(node);
    this.showPorts(wires);
    this.showResult();
  }

  /** @param {{from: End}[]} wires */
  showPorts(wires) {
    const node = this.name;
    this.inputs = inputsOf(node);
    this.outputs = outputsOf(node, wires);
    const leaving = wires.filter(({ from }) => from.node === node).map(({ from }) => from.port);
    const inputs = this.inputs.map((port) => {
      const feeder = feederOf({ node, port: port.name });
      const cargo = port.type === "any" && feeder ? cargoOf(feeder) : port.type;
      return { port, cargo, isWired: Boolean(feeder) };
    });
    const outputs = this.outputs.map((port, i) => ({
      port,
      cargo: cargoOf({ node, port: port.name }),
      isWired: leaving.includes(port.name) || (i === 0 && leaving.includes("")),
    }));
    const key = JSON.stringify([inputs, outputs]);
    if (key === this.portsKey) return;
    this.portsKey = key;
    this.ports.replaceChildren(
      html("div", {}, ...inputs.map((p) => portElement(p.port, "in", p.cargo, p.isWired))),
      html("div", {}, ...outputs.map((p) => portElement(p.port, "out", p.cargo, p.isWired))),
    );
  }

  showResult() {
    const state = stateOf(this.name);
    const error = troubleOf(this.name, "error");
    const [first] = descriptorOf(this.name).outputs;
    const output = { node: this.name, port: first ? first.name : "" };
    const result = resultOf(output);
    const hasTime = state && state.time_ms !== null && result;
    this.time.textContent = hasTime ? timeText(Number(state.time_ms)) : "";
    const simulated = shown().nodes[this.name].type === "cnn.run" && simulatedTime(state);
    this.time.title = simulated ? simulated.full : "";
    if (hasTime && simulated && simulated.short) this.time.prepend(`${simulated.short} in `);
    this.trouble.textContent = error || troubleOf(this.name, "warning");
    this.element.classList.toggle("failed", Boolean(error));
    this.picture.hidden = !first || (Boolean(error) && !result);
    this.picture.classList.toggle("short", cargoOf(output) === "scalar");
    if (result === this.result) return;
    this.result = result;
    this.picture.replaceChildren(result ? thumbnailOf(output, result) : "No result yet");
    this.caption.textContent = result && result.type !== "scalar" ? sizeText(result) : "";
  }

  /**
   * Where a wire meets a port, on the board.
   * @param {"in" | "out"} side
   * @param {string} port "" for the first
   * @returns {Point}
   */
  socket(side, port) {
    const [x, y] = this.corner();
    const row = (side === "in" ? this.inputs : this.outputs).findIndex((p) => p.name === port);
    return [side === "in" ? x : x + CARD_WIDTH, y + FIRST_PORT_Y + PORT_PITCH * Math.max(row, 0)];
  }

  /** @returns {Point} */
  corner() {
    return shown().nodes[this.name].at || [0, 0];
  }

  box() {
    const [left, top] = this.corner();
    return { left, top, right: left + CARD_WIDTH, bottom: top + this.element.offsetHeight };
  }
}
