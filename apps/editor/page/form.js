// The rows of a node's form: its parameters and its wires.
import { applies } from "./applies.js";
import { complain, menu, notify } from "./dialogs.js";
import { button, html, icon } from "./elements.js";
import { controlFor, Setting } from "./fields.js";
import { suggestRange } from "./focusing.js";
import { spoken } from "./format.js";
import { member, setWire } from "./graph.js";
import { matrixEditor, templateList, TemplatePart } from "./matrix.js";
import { descriptorOf, feederOf, outputsFor, shortSource } from "./ports.js";
import { edit, shown, store } from "./store.js";
import { connect } from "./wiring.js";

/** The parameters of cnn.run that come first, with their titles and controls. */
const TEMPLATE_PARTS = new Map([
  ["template", { title: "template", make: templateList }],
  ["feedback", { title: "feedback A", make: matrixEditor }],
  ["control", { title: "control B", make: matrixEditor }],
  ["z", { title: "bias z", make: controlFor }],
  ["input", { title: "input u", make: controlFor }],
  ["initial", { title: "initial state", make: controlFor }],
  ["boundary", { title: "boundary", make: controlFor }],
]);

/** It is no parameter, so only an own template has it. */
const INPUT_FIELD = {
  name: "input",
  type: "text",
  default: "image",
  help: "What feeds u: image, white, black or a number",
};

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
 * The button that sets z to the range in which things come into focus.
 * @param {Setting} setting
 */
function suggestButton(setting) {
  /** @param {HTMLButtonElement} pressed */
  const suggest = async (pressed) => {
    const [flow, scope] = [store.flow, store.scope];
    pressed.disabled = true;
    pressed.textContent = "Focusing…";
    const names = [...scope, setting.node];
    await suggestRange(flow, names, { path: store.path }).then(({ z, account }) => {
      if (store.flow !== flow || store.scope !== scope) return;
      setting.set(z);
      notify(account);
    }, complain);
    pressed.disabled = false;
    pressed.textContent = "Suggest";
  };
  const made = button("Find where things come into focus", suggest, "Suggest");
  made.classList.add("suggest");
  return made;
}

/**
 * Hides a row that the node's method does not use. One that is filled in stays, to be emptied.
 * @param {string} name
 * @param {Field} field
 * @param {Control} control
 * @returns {Control}
 */
function whereUsed(name, field, { element, show }) {
  const showIfUsed = () => {
    const node = shown().nodes[name];
    const isFilled = field.name in { ...node.inputs, ...node.parameters };
    const isUsed =
      field === INPUT_FIELD ? new TemplatePart(name, field).isInTemplate() : applies(node, field);
    element.hidden = !isUsed && !isFilled;
    element.classList.toggle("idle", !isUsed);
    show();
  };
  return { element, show: showIfUsed };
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
  const setting = new (node.type === "cnn.run" ? TemplatePart : Setting)(name, field);
  const source = member(node.inputs, field.name);
  if (source) return row(title, fedValue(setting, source), field.help);
  const reset = button("Back to the default", () => setting.set(""), icon("reset"));
  const input = { node: name, port: field.name };
  const wire = button("Feed it by a wire", (pressed) => chooseWire(pressed, input), icon("wire"));
  const focuses = field.name === "z" && field.use === "required" && member(node.inputs, "hologram");
  const tools = [...(focuses ? [suggestButton(setting)] : []), reset, wire];
  wire.hidden = field === INPUT_FIELD;
  const made = row(title, make(setting), field.help, tools);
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
  const { parameters } = descriptorOf(name);
  const fields = [...parameters, ...(first.length ? [INPUT_FIELD] : [])];
  fields.sort((a, b) => rank(a) - rank(b));
  // A misspelt parameter gets a row too, or it could not be removed.
  const strays = Object.keys(shown().nodes[name].parameters || {})
    .filter((key) => !fields.some((field) => field.name === key))
    .map((key) => ({ name: key, type: "text" }));
  return [...strays, ...fields].map((field) => whereUsed(name, field, parameterRow(name, field)));
}

/**
 * A list of sources for each input, so that wiring needs no mouse.
 * @param {string} node
 */
export function inputRows(node) {
  return descriptorOf(node).inputs.map((field) => {
    const { name: port, type, help } = field;
    const feeder = feederOf({ node, port });
    const current = feeder ? shortSource(feeder) : member(shown().nodes[node].inputs, port) || "";
    const sources = new Set(["", current, ...outputsFor(node, type).map(shortSource)]);
    const options = [...sources].map((each) => new Option(each || "–", each));
    const element = html("select", {}, ...options);
    element.addEventListener("change", () =>
      edit((flow) => setWire(flow, { node, port }, element.value || undefined)),
    );
    const made = row(spoken(port), { element, show: () => (element.value = current) }, help);
    return whereUsed(node, field, made);
  });
}
