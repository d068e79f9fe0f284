// The form of a cellular network's template: the library's list, and the weights as matrices.
import { templates } from "./catalog.js";
import { notify } from "./dialogs.js";
import { button, html } from "./elements.js";
import { bound, fileButton, Setting } from "./fields.js";
import { member } from "./graph.js";
import { stateOf } from "./preview.js";
import {
  BLANK_TEMPLATE,
  furtherParts,
  holderOf,
  isOwn,
  ownText,
  simulatedTime,
  templateNamed,
  templateOf,
} from "./templates.js";
import { isNumber } from "./units.js";

/** @typedef {import("./templates.js").Template} Template */

/** @type {Record<string, string>} the key in a template for each row of the form */
const KEYS = {
  feedback: "A",
  control: "B",
  ...Object.fromEntries(["z", "input", "initial", "boundary", "time", "dt"].map((k) => [k, k])),
};
const SIDES = [3, 5, 7];
const OWN = "{own}";

/** @param {string} node */
function templateSetting(node) {
  return new Setting(node, { name: "template", type: "text" });
}

/**
 * The text of a file comes from the server.
 * @param {string} node
 */
function templateIn(node) {
  const setting = templateSetting(node);
  const isFile = !isOwn(setting.text()) && /[\n{]/.test(setting.inUse());
  return templateOf(isFile && !templateNamed(setting.text()) ? setting.inUse() : setting.text());
}

/**
 * The part of the node's template that has this key: its chosen layer, or all of it.
 * @param {string} node
 * @param {Template} template
 * @param {string} key
 */
function partOf(node, template, key) {
  return holderOf(template, key, +new Setting(node, { name: "layer", type: "text" }).text());
}

/** A parameter of cnn.run. If the template is the node's own, what belongs to it is kept there. */
export class TemplatePart extends Setting {
  isInTemplate() {
    const text = templateSetting(this.node).text();
    const isSound = isOwn(text) && Object.keys(templateOf(text)).length > 0;
    return isSound && Boolean(member(KEYS, this.field.name));
  }

  text() {
    if (super.text() || !this.isInTemplate()) return super.text();
    const key = KEYS[this.field.name];
    const value = partOf(this.node, templateIn(this.node), key)[key];
    return value === undefined ? "" : `${value}`;
  }

  /**
   * @param {Value} value
   * @param {object} gesture
   */
  set(value, gesture = {}) {
    if (!this.isInTemplate()) return super.set(value, gesture);
    const [key, template] = [KEYS[this.field.name], templateIn(this.node)];
    const none = key === "A" || key === "B" ? 0 : undefined;
    partOf(this.node, template, key)[key] = value === "" || value === "auto" ? none : value;
    templateSetting(this.node).set(ownText(template), gesture);
    super.set("", gesture);
  }
}

/**
 * The node's template as it stands, with what was typed over it, as the text of an own one.
 * @param {string} node
 */
function ownCopy(node) {
  const template = templateIn(node);
  if (!Object.keys(template).length) return BLANK_TEMPLATE;
  for (const [name, key] of Object.entries(KEYS)) {
    const setting = new Setting(node, { name, type: "text" });
    const part = partOf(node, template, key);
    const typed = setting.text().replace(/^auto$/, "");
    // Only the server reads these from a file of another format.
    const used = ["z", "boundary"].includes(key) && !(key in part) ? setting.inUse() : "";
    part[key] = typed || used.replace(/^auto$/, "") || part[key];
    if (typed && key === "B") template.input = "image";
  }
  return ownText(template);
}

/**
 * All of an own template, a key on each line, for what the form has no row for.
 * @param {string} node
 * @returns {Control}
 */
function templateText(node) {
  const setting = templateSetting(node);
  const read = () => {
    const lines = Object.entries(isOwn(setting.text()) ? templateOf(setting.text()) : {}).map(
      ([key, value]) => `  ${JSON.stringify(key)}: ${JSON.stringify(value)}`,
    );
    return lines.length ? `{\n${lines.join(",\n")}\n}` : setting.text();
  };
  const box = bound(html("textarea", { name: "template-text" }), read, (text) =>
    setting.set(text.trim()),
  );
  const element = html("details", {}, html("summary", {}, "As text"), box.element);
  const show = () => {
    element.hidden = !isOwn(setting.text());
    box.show();
  };
  return { element, show };
}

/**
 * @param {Setting} setting
 * @returns {Control}
 */
export function templateList(setting) {
  const other = new Option();
  const listed = templates()
    .sort((a, b) => a.name.localeCompare(b.name))
    .map(({ name, description }) => html("option", { value: name, title: description }, name));
  const options = [other, new Option("Own template", OWN), ...listed];
  const list = html("select", { name: setting.field.name }, ...options);
  const description = html("small");
  const further = html("small");
  const time = html("small", { class: "simulated" });
  const whole = templateText(setting.node);
  list.addEventListener("change", () => {
    const [gesture, text] = [{}, list.value === OWN ? ownCopy(setting.node) : list.value];
    // Weights that were changed for one template make no sense for the next.
    for (const name of isOwn(text) ? Object.keys(KEYS) : ["feedback", "control", "z"])
      new Setting(setting.node, { name, type: "text" }).set("", gesture);
    setting.set(text, gesture);
  });
  const show = () => {
    const [known, own] = [templateNamed(setting.text()), isOwn(setting.text())];
    other.hidden = Boolean(known) || own;
    other.value = other.hidden ? "" : setting.text();
    other.text = other.value || "Choose a template";
    list.value = known ? known.name : own ? OWN : other.value;
    description.textContent = known ? known.description : "";
    const parts = furtherParts(templateIn(setting.node));
    further.textContent = parts && `It has ${parts}.${own ? "" : " Own template shows them."}`;
    whole.show();
    time.textContent = simulatedTime(stateOf(setting.node)).full;
  };
  const choice = html("div", { class: "pair" }, list, fileButton(setting));
  return { element: html("div", {}, choice, description, further, time, whole.element), show };
}

/** @param {string} text */
function weightsIn(text) {
  /** @type {string[]} */
  const weights = text.match(/[^\s,;[\]]+/g) || [];
  return { weights, isSquare: [1, ...SIDES].includes(Math.sqrt(weights.length)) };
}

/**
 * The weights about their centre, cut or padded with zeros.
 * @param {string[]} weights
 * @param {number} side
 */
function resized(weights, side) {
  const old = Math.sqrt(weights.length);
  const shift = (old - side) / 2;
  return Array.from({ length: side * side }, (_, i) => {
    const [row, column] = [Math.floor(i / side) + shift, (i % side) + shift];
    return Math.min(row, column) >= 0 && Math.max(row, column) < old
      ? weights[row * old + column]
      : "0";
  });
}

/**
 * A square of weights; blanks where they are not known.
 * @param {Setting} setting
 */
function weightsOf(setting) {
  const template = templateIn(setting.node);
  const key = KEYS[setting.field.name];
  const isKnown = Object.keys(template).length > 0;
  const listed = isKnown ? `${partOf(setting.node, template, key)[key] || 0}` : "";
  const { weights, isSquare } = weightsIn(setting.text().replace(/^auto$/, "") || listed);
  if (!isSquare) return new Array(9).fill("");
  return resized(weights, Math.max(Math.sqrt(weights.length), 3));
}

/** @param {string[]} weights */
function nextSide(weights) {
  return SIDES[(SIDES.indexOf(Math.sqrt(weights.length)) + 1) % SIDES.length];
}

/**
 * @param {Setting} setting
 * @returns {Control}
 */
export function matrixEditor(setting) {
  const grid = html("div", { class: "matrix" });
  /** @param {string[]} weights */
  const write = (weights) => {
    const side = Math.sqrt(weights.length);
    const text = weights.map((weight, i) => `${i % side ? " " : "; "}${weight || 0}`).join("");
    setting.set(text.slice(2));
  };
  const resize = button("Change the size", () => {
    const weights = weightsOf(setting);
    write(resized(weights, nextSide(weights)));
  });
  /** @param {number} index */
  const cellAt = (index) =>
    bound(
      html("input", { name: `${setting.field.name}-${index}`, inputmode: "decimal" }),
      () => weightsOf(setting)[index],
      (typed) => {
        const weight = typed.trim().replace(",", ".");
        const pasted = weightsIn(typed);
        if (!weight || isNumber(weight))
          write(weightsOf(setting).map((old, i) => (i === index ? weight : old)));
        else if (pasted.isSquare && pasted.weights.every(isNumber)) write(pasted.weights);
        else notify("Type one weight, or paste a whole matrix.", "warning");
      },
    );
  /** @type {ReturnType<typeof cellAt>[]} */
  let cells = [];
  const show = () => {
    const weights = weightsOf(setting);
    if (cells.length !== weights.length) {
      cells = weights.map((_, index) => cellAt(index));
      grid.style.setProperty("--side", `${Math.sqrt(weights.length)}`);
      grid.replaceChildren(...cells.map((cell) => cell.element));
      resize.textContent = `${nextSide(weights)}×${nextSide(weights)}`;
    }
    const largest = Math.max(...weights.map((weight) => Math.abs(+weight) || 0));
    cells.forEach(({ element, show: showCell }, index) => {
      const share = +weights[index] / largest || 0;
      const strength = share && 0.12 + 0.38 * Math.abs(share);
      element.style.background = `hsl(${share > 0 ? 18 : 215} 90% 55% / ${strength})`;
      showCell();
    });
  };
  return { element: html("div", { class: "weights" }, grid, resize), show };
}
