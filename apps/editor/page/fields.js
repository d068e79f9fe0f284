// The control for each type of parameter.
import { followMethod } from "./applies.js";
import { browse } from "./browse.js";
import { button, html, icon } from "./elements.js";
import { cellText } from "./format.js";
import { member, setParameter } from "./graph.js";
import { folderOf, seenFrom } from "./paths.js";
import { stateOf } from "./preview.js";
import { edit, shown, store, wholeName } from "./store.js";
import { isNumber, joinUnit, QUANTITIES, splitUnit } from "./units.js";

/** One parameter of a node on the board. */
export class Setting {
  /**
   * @param {string} node
   * @param {Field} field
   */
  constructor(node, field) {
    this.node = node;
    this.field = field;
  }

  /** As the flow has it; "" if it has none. */
  text() {
    const value = member(shown().nodes[this.node].parameters, this.field.name);
    return value === undefined ? "" : `${value}`;
  }

  /** As the preview last used it. */
  inUse() {
    const state = stateOf(this.node);
    return (state && member(state.values, this.field.name)) || "";
  }

  /** Where a path in it starts. */
  folder() {
    return folderOf(store.path);
  }

  /** What holds while there is no text. */
  defaultValue() {
    const declared = this.field.default || "";
    return declared === "auto" && !this.text() ? this.inUse() || declared : declared;
  }

  /**
   * @param {Value} value "" for the default
   * @param {object} [gesture]
   */
  set(value, gesture) {
    const kept = value === "" ? undefined : value;
    edit((flow) => {
      const node = member(flow.nodes, this.node);
      if (!node) return;
      setParameter(node, this.field.name, kept);
      followMethod(node, wholeName(this.node), this.field.name);
    }, gesture);
  }
}

/**
 * A box that shows a text whenever that changes, and otherwise leaves the user's typing alone.
 * @template {HTMLInputElement | HTMLTextAreaElement} Box
 * @param {Box} element
 * @param {() => string} read
 * @param {(text: string) => void} write
 */
export function bound(element, read, write) {
  /** @type {string | null} */
  let last = null;
  element.spellcheck = false;
  const show = () => {
    if (read() !== last) element.value = last = read();
  };
  element.addEventListener("change", () => {
    write(element.value);
    // What was typed may have gone to other boxes, or have been refused.
    last = null;
    if (element.isConnected) show();
  });
  return { element, show };
}

/**
 * @param {Setting} setting
 * @returns {Control}
 */
function textBox(setting) {
  const { name, type, use } = setting.field;
  const isNumeric = type === "integer" || type === "real";
  const box = bound(
    html("input", { name }),
    () => setting.text(),
    (text) => setting.set(isNumeric && `${+text}` === text && isNumber(text) ? +text : text.trim()),
  );
  const show = () => {
    const defaultValue = setting.defaultValue();
    const short = isNumber(defaultValue) ? cellText(+defaultValue) : defaultValue;
    const hint = use === "required" ? "required" : type === "size" ? "WIDTHxHEIGHT" : "";
    const isWorkedOut = setting.field.default === "auto" && defaultValue !== "auto";
    box.element.placeholder = isWorkedOut ? `auto: ${short}` : short || hint;
    box.show();
  };
  return { element: box.element, show };
}

/**
 * @param {Control} control
 * @param {HTMLElement} extra
 * @returns {Control}
 */
function beside(control, extra, showExtra = () => {}) {
  const show = () => {
    control.show();
    showExtra();
  };
  return { element: html("div", { class: "pair" }, control.element, extra), show };
}

/** @param {Setting} setting */
function numberBox(setting) {
  const { minimum, maximum, type, name } = setting.field;
  const span = Number(maximum) - Number(minimum);
  if (!(span <= (type === "integer" ? 256 : 100))) return textBox(setting);
  const step = type === "integer" ? 1 : 10 ** Math.floor(Math.log10(span / 100));
  const min = Math.ceil(Number(minimum) / step) * step;
  const slider = html("input", { type: "range", min, max: `${maximum}`, step, "aria-label": name });
  let gesture = {};
  slider.addEventListener("input", () => setting.set(+cellText(slider.valueAsNumber), gesture));
  slider.addEventListener("change", () => (gesture = {}));
  return beside(textBox(setting), slider, () => {
    const value = setting.text() || setting.defaultValue();
    slider.value = isNumber(value) ? value : `${min}`;
  });
}

/**
 * Numbers and one unit for them. A number may still be typed with a unit of its own.
 * @param {Setting} setting
 * @param {NonNullable<QUANTITIES[string]>} quantity
 * @returns {Control}
 */
function quantityBoxes(setting, { units, usual, parts }) {
  const { name, use } = setting.field;
  const options = Object.keys(units).map((each) => new Option(each.replace("u", "µ"), each));
  const unit = html("select", { class: "unit", "aria-label": `Unit of ${name}` }, ...options);
  unit.value = name === "wavelength" ? "nm" : usual;
  const write = () => {
    const texts = boxes.map(({ element }) => element.value);
    setting.set(joinUnit(texts, unit.value));
  };
  const boxes = parts.map((title, index) => {
    // The last box shows all that is left, so that nothing is saved unseen.
    const end = index + 1 < parts.length ? index + 1 : undefined;
    const read = () => splitUnit(setting.text(), units).numbers.slice(index, end).join(":");
    return bound(html("input", { name: index ? `${name}-${title}` : name }), read, write);
  });
  unit.addEventListener("change", write);
  let last = "";
  const show = () => {
    const usualValue = splitUnit(setting.text() ? "" : setting.defaultValue(), units);
    const shownUnit = splitUnit(setting.text(), units).unit || usualValue.unit;
    if (shownUnit && (setting.text() || shownUnit !== last)) unit.value = last = shownUnit;
    boxes.forEach((box, index) => {
      const number = usualValue.numbers[index];
      const hint = parts[index] || (use === "required" ? "required" : "");
      box.element.placeholder = number && isNumber(number) ? cellText(+number, 4) : number || hint;
      box.show();
    });
  };
  const elements = boxes.map((box) => box.element);
  return { element: html("div", { class: "pair" }, ...elements, unit), show };
}

/**
 * @param {Setting} setting
 * @returns {Control}
 */
function choiceList(setting) {
  const { name, choices = "", default: usual = "" } = setting.field;
  const all = new Set([usual, ...choices.split("|"), setting.text() || usual]);
  const element = html("select", { name }, ...[...all].map((each) => new Option(each, each)));
  element.addEventListener("change", () => setting.set(element.value));
  return { element, show: () => (element.value = setting.text() || usual) };
}

/**
 * @param {Setting} setting
 * @returns {Control}
 */
function checkBox(setting) {
  const element = html("input", { type: "checkbox", name: setting.field.name });
  element.addEventListener("change", () => setting.set(element.checked));
  const isOn = () => /^(true|yes|on|1)$/.test(setting.text() || setting.defaultValue());
  return { element, show: () => (element.checked = isOn()) };
}

/** @param {Setting} setting */
export function fileButton(setting) {
  const choose = async () => {
    const folder = setting.folder();
    const path = await browse({ title: "Choose a file", verb: "Choose", folder });
    if (path) setting.set(seenFrom(folder, path));
  };
  return button("Choose a file", choose, icon("folder"));
}

/**
 * @param {Setting} setting
 * @returns {Control}
 */
export function controlFor(setting) {
  const { type, path, file } = setting.field;
  const quantity = QUANTITIES[type];
  if (quantity) return quantityBoxes(setting, quantity);
  if (type === "flag") return checkBox(setting);
  if (type === "choice") return choiceList(setting);
  if (type === "integer" || type === "real") return numberBox(setting);
  return path || file ? beside(textBox(setting), fileButton(setting)) : textBox(setting);
}
