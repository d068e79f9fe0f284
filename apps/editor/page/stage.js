// The viewer's picture: zoom, contrast, pixel values and particles.
import { Camera } from "./camera.js";
import { chosen } from "./chosen.js";
import { drawLegend, drawScale, LEGEND } from "./colours.js";
import { button, html, icon } from "./elements.js";
import { cellText } from "./format.js";
import { Pane, savePicture } from "./pane.js";
import { drawSpots } from "./particles.js";
import { COLOUR_MAPS, extremesOf, pictureOf, pixelTexts } from "./planes.js";

/** From this zoom on, each pixel has room for its value. */
const READABLE_SCALE = 44;
/** The longer side of a whole image that is saved, as it is drawn. */
const SAVED_SIDE = 600;
/** Below a whole image, so that the legends hide none of it. */
const STRIP = LEGEND.height + 4;

export class Stage extends Pane {
  constructor() {
    super("picture");
    /** @type {Camera} */
    this.camera = new Camera(this.frame, [0.01, 128], () => {
      this.isFitted = false;
      this.draw();
    });
    this.isFitted = true;
    /** @type {Plane | null} */
    this.plane = null;
    this.showsCells = false;
    this.hasLegend = false;
    this.picture = html("canvas");
    /** @type {Point} the values at the ends of the colours */
    this.range = [0, 1];
    /** @type {{spots: import("./particles.js").Spots,
     *   colouring: import("./colours.js").Colouring} | null} */
    this.overlay = null;
    /** @type {number | null} in µm */
    this.pixel = null;
    /** @type {Point | null} in the frame */
    this.pointer = null;

    this.readout = html("output", { class: "readout" });
    this.frame.append(this.readout);
    this.percent = button("Actual size", () => this.camera.zoom(1 / this.camera.scale));
    this.limits = ["Least", "Greatest"].map((end) => html("input", { title: `${end} value` }));
    const maps = Object.keys(COLOUR_MAPS).map((name) => new Option(name));
    this.colours = html("select", { title: "Colours" }, ...maps);
    this.bar = html("span", { class: "bar" });
    const fit = button("Fit (F)", () => this.fit(), icon("fit"));
    this.tools.append(this.limits[0], this.bar, this.limits[1], this.colours, this.percent, fit);
    this.tools.addEventListener("change", () => this.colour());
    this.frame.addEventListener("pointerdown", (press) => press.shiftKey || this.camera.pan(press));
    this.frame.addEventListener("pointermove", (event) => {
      this.pointer = this.camera.inFrame(event);
      this.showReadout();
    });
    this.frame.addEventListener("pointerleave", () => {
      this.pointer = null;
      this.showReadout();
    });
  }

  resized() {
    if (this.isFitted) this.fit();
    this.draw();
  }

  /** Forgets what was chosen for the last image. */
  clear() {
    this.plane = this.overlay = null;
    for (const limit of this.limits) limit.value = "";
    this.draw();
  }

  /** @param {Plane} plane */
  show(plane) {
    const old = this.plane;
    this.plane = plane;
    if (plane.cells !== this.showsCells) this.colours.value = plane.cells ? "Inverted" : "Grey";
    this.showsCells = plane.cells;
    this.colour();
    if (!old || old.width !== plane.width || old.height !== plane.height) this.fit();
  }

  fit() {
    const { plane, frame, camera } = this;
    if (plane && frame.clientWidth) {
      const room = frame.clientHeight - (this.hasLegend ? STRIP : 0);
      const scale = Math.min((frame.clientWidth - 16) / plane.width, (room - 16) / plane.height);
      camera.aim([plane.width / 2, plane.height / 2], [frame.clientWidth / 2, room / 2 + 4], scale);
    }
    this.isFitted = true;
  }

  /** @param {Stage["overlay"]} overlay */
  mark(overlay) {
    this.overlay = overlay;
    this.hasLegend = Boolean(overlay && overlay.colouring.name);
    this.resized();
  }

  /** Close up, it moves to the inspected particle if that is out of sight. */
  reveal() {
    if (!this.overlay || this.isFitted || chosen.focus < 0) return;
    const { xs, ys } = this.overlay.spots;
    const [low, high] = [this.camera.under([0, 0]), this.camera.under(this.size())];
    /** @type {Point} */
    const place = [xs[chosen.focus], ys[chosen.focus]];
    if (place.some((at, axis) => at < low[axis] || at > high[axis])) this.camera.aim(place);
  }

  colour() {
    if (!this.plane) return;
    const extremes = extremesOf(this.plane);
    const [low, high] = this.limits.map((limit, i) => {
      limit.placeholder = cellText(extremes[i], 4);
      return Number.isFinite(parseFloat(limit.value)) ? parseFloat(limit.value) : extremes[i];
    });
    const colours = COLOUR_MAPS[this.colours.value];
    this.colours.disabled = this.plane.channels >= 3;
    this.bar.style.background = `linear-gradient(to right, ${colours})`;
    this.range = [low, high];
    this.picture = pictureOf(this.plane, this.range, colours);
    this.draw();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Point} size
   * @param {boolean} isForFile
   * @param {{x: number, y: number, scale: number}} view
   */
  paint(pen, [width, height], isForFile, view = this.camera) {
    const { plane, overlay } = this;
    this.percent.textContent = `${Math.round(100 * this.camera.scale)}%`;
    this.showReadout();
    this.marks = null;
    if (!plane) return;
    pen.fillStyle = "#0e1117";
    if (isForFile) pen.fillRect(0, 0, width, height);
    pen.imageSmoothingEnabled = view.scale * pen.getTransform().a < 1;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(
      this.picture,
      view.x,
      view.y,
      plane.width * view.scale,
      plane.height * view.scale,
    );
    if (view === this.camera && view.scale >= READABLE_SCALE) this.writeValues(pen, plane);
    const top = height - LEGEND.height - 4;
    if (overlay) {
      this.marks = drawSpots(pen, overlay.spots, view, overlay.colouring, chosen);
      drawLegend(pen, [4, top], overlay.colouring);
    }
    if (!isForFile || plane.channels >= 3) return;
    const ends = this.range.map((end) => cellText(end, 4));
    const paints = COLOUR_MAPS[this.colours.value];
    drawScale(pen, [width - LEGEND.width - 4, top], { title: "value", ends, paints });
  }

  /** @param {number} row */
  radiusOf(row) {
    return this.overlay ? this.overlay.spots.radii[row] * this.camera.scale : 0;
  }

  /** Fitted, the whole image with all its pixels; else what is in sight. */
  save() {
    if (!this.plane) return;
    const { width, height } = this.plane;
    const scale = SAVED_SIDE / Math.max(width, height);
    /** @type {Point} */
    const whole = [width * scale, height * scale];
    if (this.hasLegend || this.plane.channels < 3) {
      whole[0] = Math.max(whole[0], 2 * LEGEND.width + 8);
      whole[1] += STRIP + 4;
    }
    const size = this.isFitted ? whole : this.size();
    const view = this.isFitted ? { x: 0, y: 0, scale } : this.camera;
    const ratio = this.isFitted ? Math.ceil(1.5 * scale) / scale : 2;
    savePicture(this.name, size, (pen) => this.paint(pen, size, true, view), ratio);
    this.draw();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Plane} plane
   */
  writeValues(pen, plane) {
    const { camera, frame } = this;
    const [left, top] = camera.under([0, 0]).map((each) => Math.max(Math.floor(each), 0));
    const [right, bottom] = camera.under([frame.clientWidth, frame.clientHeight]);
    const style = { textAlign: "center", textBaseline: "middle", lineWidth: 3, lineJoin: "round" };
    Object.assign(pen, style, { font: "11px sans-serif", fillStyle: "#fff", strokeStyle: "#000a" });
    for (let y = top; y < Math.min(bottom, plane.height); y++)
      for (let x = left; x < Math.min(right, plane.width); x++)
        pixelTexts(plane, x, y, 3).forEach((text, line, all) => {
          const across = camera.x + (x + 0.5) * camera.scale;
          const down = camera.y + (y + 0.5) * camera.scale + 11 * (line - (all.length - 1) / 2);
          pen.strokeText(text, across, down);
          pen.fillText(text, across, down);
        });
  }

  showReadout() {
    const { plane, pointer, pixel } = this;
    const [x, y] = pointer ? this.camera.under(pointer).map(Math.floor) : [-1, -1];
    if (!plane || x < 0 || y < 0 || x >= plane.width || y >= plane.height)
      return this.readout.replaceChildren();
    const place = pixel ? ` (${cellText(x * pixel, 5)}, ${cellText(y * pixel, 5)} µm)` : "";
    const value = html("b", {}, pixelTexts(plane, x, y, 7).join("  "));
    this.readout.replaceChildren(`x ${x}, y ${y}${place}: `, value);
  }
}
