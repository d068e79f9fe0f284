// The rows of a node's form: its parameters and its wires.
import { menu, notify } from "./dialogs.js";
import { button, html, icon } from "./elements.js";
import { controlFor, Setting } from "./fields.js";
import { spoken } from "./format.js";
import { member, setWire } from "./graph.js";
import { matrixEditor, templateList } from "./matrix.js";
import { descriptorOf, feederOf, outputsFor, shortSource } from "./ports.js";
import { edit, shown } from "./store.js";
import { connect } from "./wiring.js";

/** The parameters of cnn.run that come first, with their titles and controls. */
const TEMPLATE_PARTS = new Map([
  ["template", { title: "template", make: templateList }],
  ["feedback", { title: "feedback A", make: matrixEditor }],
  ["control", { title: "control B", make: matrixEditor }],
  ["z", { title: "bias z", make: controlFor }],
]);

/**
 * @param {string} title
 * @param {Control} control
 * @param {HTMLElement[]} tools
 * @returns {Control}
 */
export function row(title, control, help = "", tools = []) {
  const input = control.element.querySelector("input, select") || control.element;
  input.setAttribute("aria-label", title);
  const head = html("div", { class: "head" }, html("label", {}, title), ...tools);
  const element = html("div", { class: "row", title: help }, head, control.element);
  return { element, show: control.show };
}

/**
 * @param {HTMLElement} pressed
 * @param {End} input
 */
function chooseWire(pressed, input) {
  const choices = outputsFor(input.node, "scalar").map((output) => ({
    title: shortSource(output),
    act: () => connect(output, input),
  }));
  if (choices.length) menu(pressed, choices);
  else notify("First add a node that gives a scalar, such as constant or reduce.", "warning");
}

/**
 * @param {Setting} setting
 * @param {string} source
 * @returns {Control}
 */
function fedValue(setting, source) {
  const value = html("span");
  const input = { node: setting.node, port: setting.field.name };
  const cut = () => edit((flow) => setWire(flow, input, undefined));
  const parts = [icon("wire"), html("b", {}, source), value];
  return {
    element: html("div", { class: "fed" }, ...parts, button("Remove the wire", cut, icon("close"))),
    show: () => (value.textContent = setting.inUse()),
  };
}

/**
 * @param {string} name
 * @param {Field} field
 * @returns {Control}
 */
function parameterRow(name, field) {
  const node = shown().nodes[name];
  const special = node.type === "cnn.run" && TEMPLATE_PARTS.get(field.name);
  const { title, make } = special || { title: spoken(field.name), make: controlFor };
  const setting = new Setting(name, field);
  const source = member(node.inputs, field.name);
  if (source) return row(title, fedValue(setting, source), field.help);
  const reset = button("Back to the default", () => setting.set(""), icon("reset"));
  const input = { node: name, port: field.name };
  const wire = button("Feed it by a wire", (pressed) => chooseWire(pressed, input), icon("wire"));
  const made = row(title, make(setting), field.help, [reset, wire]);
  const show = () => {
    reset.hidden = !setting.text();
    made.element.classList.toggle("set", !reset.hidden);
    made.element.classList.toggle("missing", reset.hidden && field.use === "required");
    made.show();
  };
  return { element: made.element, show };
}

/** @param {string} name */
export function parameterRows(name) {
  const first = shown().nodes[name].type === "cnn.run" ? [...TEMPLATE_PARTS.keys()] : [];
  /** @param {Field} field */
  const rank = (field) => (first.includes(field.name) ? first.indexOf(field.name) : first.length);
  const fields = [...descriptorOf(name).parameters].sort((a, b) => rank(a) - rank(b));
  // A misspelt parameter gets a row too, or it could not be removed.
  const strays = Object.keys(shown().nodes[name].parameters || {})
    .filter((key) => !fields.some((field) => field.name === key))
    .map((key) => ({ name: key, type: "text" }));
  return [...strays, ...fields].map((field) => parameterRow(name, field));
}

/**
 * A list of sources for each input, so that wiring needs no mouse.
 * @param {string} node
 */
export function inputRows(node) {
  return descriptorOf(node).inputs.map(({ name: port, type, help }) => {
    const feeder = feederOf({ node, port });
    const current = feeder ? shortSource(feeder) : member(shown().nodes[node].inputs, port) || "";
    const sources = new Set(["", current, ...outputsFor(node, type).map(shortSource)]);
    const options = [...sources].map((each) => new Option(each || "–", each));
    const element = html("select", {}, ...options);
    element.addEventListener("change", () =>
      edit((flow) => setWire(flow, { node, port }, element.value || undefined)),
    );
    return row(spoken(port), { element, show: () => (element.value = current) }, help);
  });
}
