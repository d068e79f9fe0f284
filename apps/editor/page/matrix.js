// A cellular network's template: the library's list, and the weights as matrices.
import { templates } from "./catalog.js";
import { button, html } from "./elements.js";
import { bound, fileButton, Setting } from "./fields.js";

/** @param {string} name */
function templateNamed(name) {
  return templates().find((each) =>
    `${each.name} ${each.other_names}`.toLowerCase().split(" ").includes(name.toLowerCase() || " "),
  );
}

/**
 * @param {Setting} setting
 * @returns {Control}
 */
export function templateList(setting) {
  const own = new Option();
  const listed = templates()
    .sort((a, b) => a.name.localeCompare(b.name))
    .map(({ name, description }) => html("option", { value: name, title: description }, name));
  const list = html("select", { name: setting.field.name }, own, ...listed);
  const description = html("small");
  list.addEventListener("change", () => {
    // Weights that were changed for one template make no sense for the next.
    const [gesture, name] = [{}, list.value];
    for (const weights of ["feedback", "control", "z"])
      new Setting(setting.node, { name: weights, type: "text" }).set("", gesture);
    setting.set(name, gesture);
  });
  const show = () => {
    const known = templateNamed(setting.text());
    own.hidden = Boolean(known);
    own.value = known ? "" : setting.text();
    own.text = own.value || "Choose a template";
    list.value = known ? known.name : own.value;
    description.textContent = known ? known.description : "";
  };
  const choice = html("div", { class: "pair" }, list, fileButton(setting));
  return { element: html("div", {}, choice, description), show };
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
 * Nine or 25 weights; blanks where they are in a file, which only the server reads.
 * @param {Setting} setting
 */
function weightsOf(setting) {
  const name = new Setting(setting.node, { name: "template", type: "text" }).text();
  const known = templateNamed(name);
  const own = setting.text() === "auto" ? "" : setting.text();
  const weights = (own || (known ? known[setting.field.name] : "")).match(/[^\s,;[\]]+/g) || [];
  if (![1, 9, 25].includes(weights.length)) return new Array(9).fill("");
  return resized(weights, weights.length === 25 ? 5 : 3);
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
    write(resized(weights, weights.length === 9 ? 5 : 3));
  });
  /** @param {number} index */
  const cellAt = (index) =>
    bound(
      html("input", { name: `${setting.field.name}-${index}`, inputmode: "decimal" }),
      () => weightsOf(setting)[index],
      (typed) => {
        const weight = typed.trim().replace(",", ".");
        write(weightsOf(setting).map((old, i) => (i === index ? weight : old)));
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
      resize.textContent = weights.length === 9 ? "5×5" : "3×3";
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
