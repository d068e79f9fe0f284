// The panel on the right: the selected node's form, or the flow's own.
import { troubleOf } from "./card.js";
import { groupOf, typeNamed } from "./catalog.js";
import { duplicate, removeSelection } from "./clipboard.js";
import { notify } from "./dialogs.js";
import { button, html, part } from "./elements.js";
import { bound } from "./fields.js";
import { openInside } from "./files.js";
import { counted } from "./format.js";
import { inputRows, parameterRows, row } from "./form.js";
import { allNodes, holdsFlow, member, renameNode, renamePort } from "./graph.js";
import { group } from "./grouping.js";
import { arrange } from "./layout.js";
import { descriptorOf } from "./ports.js";
import { edit, flowAt, listen, select, shown, store } from "./store.js";
import { view } from "./viewer.js";

const HINTS = [
  ["Add a node", "Drag it from the left"],
  ["Wire", "Drag from port to port"],
  ["Look closer", "Double-click a picture"],
  ["Pan, zoom, fit", "Drag, wheel, F"],
  ["Select several", "Shift and drag"],
  ["More", "Right button"],
  ["Play, step", "Space, full stop"],
];

/**
 * @param {HTMLElement} element
 * @returns {Control}
 */
function fixed(element) {
  return { element, show: () => undefined };
}

/**
 * A box for one key of the flow or of a node; without text, the key is removed.
 * @param {"input" | "textarea"} tag
 * @param {string} key
 * @param {(flow: Flow) => any} holderIn
 * @param {(text: string) => Value} parse
 */
function keyBox(tag, key, holderIn, parse = (text) => text) {
  return bound(
    html(tag, { name: `own-${key}` }),
    () => `${holderIn(shown())[key] || ""}`,
    (text) =>
      edit((flow) => {
        const holder = holderIn(flow) || {};
        if (parse(text)) holder[key] = parse(text);
        else delete holder[key];
      }),
  );
}

/**
 * @param {string} old
 * @param {string} name
 * @returns {string} why it cannot be, or ""
 */
function rename(old, name) {
  if (!/^[A-Za-z][\w-]*$/.test(name))
    return "A name is letters, digits, _ and -, and starts with a letter. A label may be any text.";
  if (member(shown().nodes, name)) return `There is already a node called ${name}.`;
  const outer = store.scope.length ? flowAt(store.scope.slice(0, -1)) : undefined;
  const port = { node: store.scope[store.scope.length - 1], port: old };
  edit((flow) => {
    if (outer) renamePort(outer, port, name, flow.nodes[old].type);
    renameNode(flow, old, name);
  });
  select([name]);
  return "";
}

/** @param {string} name */
function nameBox(name) {
  const element = html("input", { name: "own-name", value: name, spellcheck: "false" });
  element.addEventListener("change", () => {
    const refusal = element.value.trim() === name ? "" : rename(name, element.value.trim());
    if (refusal) notify(refusal, "warning");
    element.value = name;
  });
  return fixed(element);
}

/** @param {string} name */
function nodeForm(name) {
  const node = shown().nodes[name];
  const { summary, help } = typeNamed(node.type);
  const heading = html("header", {}, html("h2", {}, node.type), html("p", {}, summary));
  heading.style.setProperty("--hue", `${groupOf(node.type).hue}`);
  const trouble = html("p", { class: "trouble" });
  const showTrouble = () => {
    trouble.textContent = troubleOf(name, "error") || troubleOf(name, "warning");
    trouble.classList.toggle("failed", Boolean(troubleOf(name, "error")));
  };
  const actions = html("div", { class: "actions" });
  if (descriptorOf(name).outputs.length) actions.append(button("View", () => view(name)));
  if (holdsFlow(node)) actions.append(button("Inside", () => openInside(name)));
  actions.append(button("Duplicate", duplicate), button("Delete", removeSelection));
  /**
   * @param {string} title
   * @param {Control[]} rows
   */
  const section = (title, rows) => (rows.length ? [fixed(html("h3", {}, title)), ...rows] : []);
  const label = keyBox("input", "label", (flow) => member(flow.nodes, name));
  return [
    fixed(heading),
    fixed(actions),
    ...section("Parameters", parameterRows(name)),
    ...section("Inputs", inputRows(name)),
    ...section("Node", [row("name", nameBox(name)), row("label", label)]),
    ...section("About", help ? [fixed(html("p", { class: "about" }, help))] : []),
    { element: trouble, show: showTrouble },
  ];
}

function flowForm() {
  /** @param {Flow} flow */
  const itself = (flow) => flow;
  const size = html("p");
  const heading = html("header", {}, html("h2", {}, store.scope.length ? "Subflow" : "Flow"), size);
  const showSize = () => (size.textContent = counted(allNodes(shown()).length, "node"));
  const steps = keyBox("input", "steps", itself, (text) => Math.max(Math.floor(+text), 0));
  steps.element.placeholder = "until the sources end";
  const hints = HINTS.flatMap(([what, how]) => [html("dt", {}, what), html("dd", {}, how)]);
  return [
    { element: heading, show: showSize },
    fixed(html("div", { class: "actions" }, button("Arrange in columns", () => edit(arrange)))),
    row("title", keyBox("input", "title", itself)),
    row("note", keyBox("textarea", "note", itself)),
    ...(store.scope.length ? [] : [row("steps", steps, "The most steps to take")]),
    fixed(html("h3", {}, "How to")),
    fixed(html("dl", {}, ...hints)),
  ];
}

/** @returns {Control[]} */
function form() {
  const { selection, wire } = store;
  if (selection.length === 1) return nodeForm(selection[0]);
  if (!selection.length && !wire) return flowForm();
  const title = wire ? `Wire to ${wire.node}.${wire.port}` : counted(selection.length, "node");
  const actions = wire ? [] : [button("Group", group), button("Duplicate", duplicate)];
  return [
    fixed(html("header", {}, html("h2", {}, title))),
    fixed(html("div", { class: "actions" }, ...actions, button("Delete", removeSelection))),
  ];
}

/** What decides which controls there are. The form is made anew only when this changes. */
function shapeOfForm() {
  if (store.selection.length !== 1) return [];
  const [name] = store.selection;
  const { type, inputs } = shown().nodes[name];
  return [type, inputs, Object.keys(shown().nodes), descriptorOf(name).inputs];
}

export function startInspector() {
  /** @type {Control[]} */
  let controls = [];
  let [subject, shape] = ["", ""];
  listen(["opened"], () => (subject = ""));
  listen(["flow", "scope", "selection", "results"], () => {
    const panel = part("inspector");
    const before = { subject, shape };
    subject = JSON.stringify([store.scope, store.selection, store.wire]);
    shape = JSON.stringify(shapeOfForm());
    if (subject !== before.subject || shape !== before.shape) {
      const scrolled = subject === before.subject ? panel.scrollTop : 0;
      controls = form();
      panel.replaceChildren(...controls.map((control) => control.element));
      for (const control of controls) control.show();
      panel.scrollTop = scrolled;
    } else {
      for (const control of controls) control.show();
    }
  });
}
