// The viewer's picture: zoom, contrast, pixel values and particles.
import { Camera } from "./camera.js";
import { button, html, icon, penOf } from "./elements.js";
import { cellText } from "./format.js";
import { drawSpots } from "./particles.js";
import { COLOUR_MAPS, extremesOf, pictureOf, pixelTexts } from "./planes.js";

/** From this zoom on, each pixel has room for its value. */
const READABLE_SCALE = 44;

export class Stage {
  constructor() {
    this.canvas = html("canvas");
    this.frame = html("div", { class: "stage" }, this.canvas);
    /** @type {Camera} */
    this.camera = new Camera(this.frame, [0.01, 128], () => {
      this.isFitted = false;
      this.draw();
    });
    this.isFitted = true;
    /** @type {Plane | null} */
    this.plane = null;
    this.showsCells = false;
    this.picture = html("canvas");
    /** @type {Parameters<typeof drawSpots>[1]} */
    this.spots = [];
    this.marked = -1;
    /** @type {number | null} in µm */
    this.pixel = null;
    /** @type {Point | null} in the frame */
    this.pointer = null;

    this.readout = html("output", { class: "readout" });
    this.percent = button("Actual size", () => this.camera.zoom(1 / this.camera.scale));
    this.limits = ["Least", "Greatest"].map((end) => html("input", { title: `${end} value` }));
    const maps = Object.keys(COLOUR_MAPS).map((name) => new Option(name));
    this.colours = html("select", { title: "Colours" }, ...maps);
    this.bar = html("span", { class: "bar" });
    const tools = [this.limits[0], this.bar, this.limits[1], this.colours, this.percent];
    const fit = button("Fit (F)", () => this.fit(), icon("fit"));
    const footer = html("footer", {}, this.readout, ...tools, fit);
    this.element = html("div", { class: "scene" }, this.frame, footer);
    footer.addEventListener("change", () => this.paint());
    this.frame.addEventListener("pointerdown", (press) => this.camera.pan(press));
    this.frame.addEventListener("pointermove", (event) => {
      this.pointer = this.camera.inFrame(event);
      this.showReadout();
    });
    new ResizeObserver(() => (this.isFitted ? this.fit() : this.draw())).observe(this.frame);
  }

  /** Forgets what was chosen for the last image. */
  clear() {
    this.plane = null;
    this.marked = -1;
    for (const limit of this.limits) limit.value = "";
    this.draw();
  }

  /** @param {Plane} plane */
  show(plane) {
    const old = this.plane;
    this.plane = plane;
    if (plane.cells !== this.showsCells) this.colours.value = plane.cells ? "Inverted" : "Grey";
    this.showsCells = plane.cells;
    this.paint();
    if (!old || old.width !== plane.width || old.height !== plane.height) this.fit();
  }

  fit() {
    if (!this.plane || !this.frame.clientWidth) return;
    this.camera.fit({ left: 0, top: 0, right: this.plane.width, bottom: this.plane.height }, 16);
    this.isFitted = true;
  }

  paint() {
    if (!this.plane) return;
    const extremes = extremesOf(this.plane);
    const [low, high] = this.limits.map((limit, i) => {
      limit.placeholder = cellText(extremes[i], 4);
      return Number.isFinite(parseFloat(limit.value)) ? parseFloat(limit.value) : extremes[i];
    });
    const colours = COLOUR_MAPS[this.colours.value];
    this.colours.disabled = this.plane.channels >= 3;
    this.bar.style.background = `linear-gradient(to right, ${colours})`;
    this.picture = pictureOf(this.plane, [low, high], colours);
    this.draw();
  }

  draw() {
    const { x, y, scale } = this.camera;
    this.canvas.width = this.frame.clientWidth * devicePixelRatio;
    this.canvas.height = this.frame.clientHeight * devicePixelRatio;
    this.percent.textContent = `${Math.round(100 * scale)}%`;
    this.showReadout();
    if (!this.plane) return;
    const pen = penOf(this.canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.imageSmoothingEnabled = scale < 1;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(this.picture, x, y, this.plane.width * scale, this.plane.height * scale);
    if (scale >= READABLE_SCALE) this.writeValues(pen, this.plane);
    drawSpots(pen, this.spots, this.camera, this.marked);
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
