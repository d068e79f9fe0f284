/* exported html, svg, section, figure, card, checkbox */
/* exported format, lengthUnit, lengthText, colourScale */
// Building blocks. All text goes in as text nodes, never as markup.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {{name: string, size: number}} Unit */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} title
 * @param {string} note
 * @param {Node[]} children
 */
function section(title, note, children) {
  const heading = [html("h2", {}, [title]), html("p", { class: "note" }, [note])];
  return html("section", {}, [...heading, ...children]);
}

/**
 * @param {string} caption
 * @param {Node} content
 */
function figure(caption, content) {
  return html("figure", {}, [html("figcaption", {}, [caption]), content]);
}

/**
 * @param {string} value
 * @param {string} label
 */
function card(value, label) {
  return html("div", { class: "card" }, [html("b", {}, [value]), label]);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} changed
 */
function checkbox(label, checked, changed) {
  const input = html("input", { type: "checkbox" });
  input.checked = checked;
  input.addEventListener("change", () => changed(input.checked));
  return html("label", {}, [input, label]);
}

/**
 * Whole digits are never rounded away.
 * @param {number} value
 */
function format(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e10 || (size > 0 && size < 1e-4)) return value.toExponential(digits - 1);
  const whole = size >= 10 ** digits;
  return value.toLocaleString(
    "en",
    whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
  );
}

/**
 * @param {number} largest in µm
 * @returns {Unit}
 */
function lengthUnit(largest) {
  if (largest >= 2e6) return { name: "m", size: 1e6 };
  return largest >= 2000 ? { name: "mm", size: 1000 } : { name: "µm", size: 1 };
}

/**
 * @param {number} length in µm
 * @param {number} digits
 * @param {number[]} peers lengths that stand beside it, and so share its unit
 */
function lengthText(length, digits = 3, peers = []) {
  const unit = lengthUnit(Math.max(...[length, ...peers].map(Math.abs)));
  return `${format(length / unit.size, digits)} ${unit.name}`;
}

/**
 * @param {string[]} colours
 * @param {number} low
 * @param {number} high
 * @param {string} name
 * @param {(value: number) => string} text
 */
function colourScale(colours, low, high, name, text) {
  const bar = html("span", { class: "bar" });
  bar.style.background = `linear-gradient(to right, ${colours.join()})`;
  return {
    /** @param {number} value */
    of(value) {
      const share = high > low ? Math.min(Math.max((value - low) / (high - low), 0), 1) : 1;
      return colours[Math.round(share * (colours.length - 1))];
    },
    legend: html("span", { class: "legend" }, [`${name} ${text(low)}`, bar, text(high)]),
  };
}
