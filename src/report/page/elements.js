/* exported html, svg, section, figure, card, checkbox */
/* exported colourScale */
// Building blocks. All text goes in as text nodes, never as markup.

/** @typedef {Record<string, string | number>} Attributes */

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
