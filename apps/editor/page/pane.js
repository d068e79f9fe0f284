// What the views on a canvas share: drawing once for each frame of the screen, selecting rows with
// the pointer, and being saved as a picture.
import { choose, onChoice, rowsWhere, toggle } from "./chosen.js";
import { button, follow, html, icon, penOf } from "./elements.js";
import { store } from "./store.js";

/** How near a click must be to a row, in pixels. */
const REACH = 12;

/**
 * Through the browser's downloads, which work from another machine too and replace no file.
 * @param {string} what ends the file's name
 * @param {Point} size as drawn; the file has `ratio` times as many pixels each way
 * @param {(pen: CanvasRenderingContext2D) => void} paint
 */
export function savePicture(what, [width, height], paint, ratio = 2) {
  const size = { width: Math.round(ratio * width), height: Math.round(ratio * height) };
  const pen = penOf(html("canvas", size));
  pen.scale(ratio, ratio);
  paint(pen);
  const download = `${[...store.selection.slice(0, 1), what].join("-")}.png`;
  pen.canvas.toBlob((blob) => {
    const href = URL.createObjectURL(/** @type {Blob} */ (blob));
    html("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

/** @param {() => void} save */
export function saveButton(save) {
  return button("Save as a picture", save, icon("picture"));
}

/**
 * Gives a function that asks for `work` before the screen's next frame, once however often.
 * @param {() => void} work
 */
export function onceAFrame(work) {
  let isDue = false;
  return () => {
    if (!isDue)
      requestAnimationFrame(() => {
        isDue = false;
        work();
      });
    isDue = true;
  };
}

/**
 * Empties a canvas, and gives it a pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 */
export function freshPen(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = penOf(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

export class Pane {
  /** @param {string} name */
  constructor(name) {
    this.name = name;
    this.canvas = html("canvas", { tabindex: 0, "aria-label": name });
    this.band = html("div", { class: "band", hidden: "" });
    this.frame = html("div", { class: "stage" }, this.canvas, this.band);
    this.tools = html("span", { class: "tools" });
    const footer = html(
      "footer",
      {},
      this.tools,
      saveButton(() => this.save()),
    );
    this.element = html("div", { class: "pane", "data-pane": name }, this.frame, footer);
    /** @type {import("./marks.js").Marks | null} as last drawn */
    this.marks = null;
    this.draw = onceAFrame(() => {
      if (this.canvas.clientWidth && this.canvas.clientHeight)
        this.paint(freshPen(this.canvas), this.size(), false);
    });
    this.frame.addEventListener("pointerdown", (press) => this.press(press));
    new ResizeObserver(() => this.resized()).observe(this.frame);
    onChoice(this.draw);
  }

  /** @returns {Point} */
  size() {
    return [this.frame.clientWidth, this.frame.clientHeight];
  }

  resized() {
    this.draw();
  }

  /* eslint-disable no-unused-vars */
  /**
   * Each kind of view has its own.
   * @param {CanvasRenderingContext2D} pen
   * @param {Point} size
   * @param {boolean} isForFile
   */
  paint(pen, size, isForFile) {}
  /* eslint-enable no-unused-vars */

  save() {
    /** @type {Point} */
    const size = [720, 520];
    savePicture(this.name, size, (pen) => this.paint(pen, size, true));
    this.draw();
  }

  /** @param {PointerEvent} press a click picks a row, and a drag with Shift all in a box */
  press(press) {
    const { left, top } = this.frame.getBoundingClientRect();
    /** @type {Point} */
    const start = [press.clientX - left, press.clientY - top];
    let [low, high] = [start, start];
    /** @type {Parameters<typeof follow>[1]} */
    const widen = (_, dx, dy) => {
      low = [start[0] + Math.min(dx, 0), start[1] + Math.min(dy, 0)];
      high = [start[0] + Math.max(dx, 0), start[1] + Math.max(dy, 0)];
      this.band.hidden = !press.shiftKey || !this.marks;
      Object.assign(this.band.style, { left: `${low[0]}px`, top: `${low[1]}px` });
      Object.assign(this.band.style, { width: `${Math.abs(dx)}px`, height: `${Math.abs(dy)}px` });
    };
    follow(press, widen, (_, hasMoved) => {
      this.band.hidden = true;
      if (!this.marks) return;
      if (!hasMoved) this.pick(start, press.ctrlKey || press.metaKey);
      else if (press.shiftKey) this.pickWithin(low, high);
    });
  }

  /**
   * @param {Point} place
   * @param {boolean} adds
   */
  pick([x, y], adds) {
    if (!this.marks) return;
    const { xs, ys } = this.marks;
    let [found, least] = [-1, Infinity];
    for (let row = 0; row < xs.length; row++) {
      const distance = Math.hypot(xs[row] - x, ys[row] - y);
      if (distance < least && distance < REACH + this.radiusOf(row))
        [found, least] = [row, distance];
    }
    if (!adds) choose(found < 0 ? [] : [found]);
    else if (found >= 0) toggle(found);
  }

  /** @param {number} row */
  radiusOf(row) {
    return this.marks && row >= 0 ? this.marks.radius : 0;
  }

  /**
   * @param {Point} low
   * @param {Point} high
   */
  pickWithin([left, top], [right, bottom]) {
    if (!this.marks) return;
    const { xs, ys } = this.marks;
    choose(
      rowsWhere((row) => xs[row] > left && xs[row] < right && ys[row] > top && ys[row] < bottom),
    );
  }
}
