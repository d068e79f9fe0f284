// Building blocks. All text goes in as text nodes, never as markup.

/** @typedef {Record<string, string | number>} Attributes */

const ICONS = {
  add: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4.5 6.5L8 10l3.5-3.5",
  end: "M3 4l4 4-4 4M7.5 4l4 4-4 4M13.5 3.5v9",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  less: "M3 8h10",
  panels: "M2 3h12v10H2zM5.5 3v10M10.5 3v10",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3l8 5-8 5z",
  picture: "M8 2.5v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 000 7H9",
  reset: "M3 3v3.5h3.5M3.3 6.5A5 5 0 113.5 10.5",
  rewind: "M12 3.5L6 8l6 4.5zM3.5 3.5v9",
  step: "M4 3.5L10 8l-6 4.5zM12.5 3.5v9",
  stop: "M4 4h8v8H4z",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 010 7H7",
  wire: "M2 12c6 0 4-8 9-8M11 4a1.5 1.5 0 103 0 1.5 1.5 0 00-3 0",
};

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function furnish(element, attributes, children) {
  Object.keys(attributes).forEach((name) => element.setAttribute(name, `${attributes[name]}`));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Node[]} children
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id of an element of index.html */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {keyof ICONS} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16" }, svg("path", { d: ICONS[name] }));
}

/**
 * @param {string} title
 * @param {(pressed: HTMLButtonElement) => unknown} act
 * @param {(Node | string)[]} face without any, the title
 */
export function button(title, act, ...face) {
  const made = html("button", { type: "button", title }, ...(face.length ? face : [title]));
  made.addEventListener("click", () => act(made));
  return made;
}

/**
 * The nearest element round an event's target that matches.
 * @param {EventTarget | null} target
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(target, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

/**
 * Follows a pressed pointer until it is let go. A move of a few pixels still counts as a click.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent, dx: number, dy: number) => void} moved
 * @param {(event: PointerEvent, hasMoved: boolean) => void} ended
 */
export function follow(press, moved, ended = () => undefined) {
  let hasMoved = false;
  /** @param {PointerEvent} event */
  const move = (event) => {
    const dx = event.clientX - press.clientX;
    const dy = event.clientY - press.clientY;
    hasMoved = hasMoved || Math.hypot(dx, dy) > 3;
    if (hasMoved) moved(event, dx, dy);
  };
  /** @param {PointerEvent} event */
  const end = (event) => {
    removeEventListener("pointermove", move);
    removeEventListener("pointerup", end);
    removeEventListener("pointercancel", end);
    ended(event, hasMoved);
  };
  addEventListener("pointermove", move);
  addEventListener("pointerup", end);
  addEventListener("pointercancel", end);
}

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}
