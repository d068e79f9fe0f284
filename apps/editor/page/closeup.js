/* global format, lengthText, roundStep */
// The particle inspector: one row's images and values.
import { STOPPED } from "./aside.js";
import { chosen } from "./chosen.js";
import { cellAt, numbersOf, quantityOf, textIn } from "./columns.js";
import { detectorOf, fitOf, focusReach, hasModel, refocus } from "./crops.js";
import { button, html, icon } from "./elements.js";
import { freshPen, saveButton, savePicture } from "./pane.js";
import { COLOUR_MAPS, extremesOf, pictureOf } from "./planes.js";
import { messageOf } from "./server.js";

/** @typedef {import("./crops.js").Crop} Crop */
/** @typedef {{title: string, crop: Crop, range: Point, colours: string[], unit?: string}} Tile */

/** These agree with viewer.css. */
const WIDTH = 320;
const GAP = 4;
const CAPTIONS = 38;
/** The slider's steps to either side of the focus. */
const STEPS = 20;

/**
 * The error has two digits, and the value as many decimals.
 * @param {Column} column
 * @param {Cell} value
 * @param {number} error NaN if there is none
 */
function estimateText(column, value, error) {
  if (typeof value !== "number" || !(error > 1e-12 && isFinite(error)))
    return textIn(column, value);
  const decimals = Math.max(1 - Math.floor(Math.log10(error)), 0);
  return `${value.toFixed(decimals)} ± ${error.toFixed(decimals)}`;
}

/** Each of the inspected row's quantities, with its error where another column has that. */
function valuesOfRow() {
  const { table, focus } = chosen;
  const names = table.columns.map((column) => column.name);
  /** @param {string} name */
  const ownerOf = (name) =>
    name.includes("_error") && names.find((n) => n === name.replace("_error", ""));
  return table.columns.flatMap((column) => {
    const errors = numbersOf(table, names.find((name) => ownerOf(name) === column.name) || "");
    const text = estimateText(column, cellAt(column, focus), errors ? errors[focus] : NaN);
    const { words, unit } = quantityOf(column.name);
    return ownerOf(column.name) || !text ? [] : [[words, `${text} ${unit}`.trim()]];
  });
}

/**
 * Squares in a row, each under its title and over the values at the ends of its colours.
 * @param {CanvasRenderingContext2D} pen
 * @param {Tile[]} tiles
 * @param {number} top
 * @param {string} ink
 */
function drawTiles(pen, tiles, top, ink) {
  const side = (WIDTH - GAP * (tiles.length - 1)) / tiles.length;
  Object.assign(pen, {
    imageSmoothingEnabled: false,
    font: "11px sans-serif",
    textBaseline: "middle",
  });
  tiles.forEach(({ title, crop: { plane, at, scale }, range, colours, unit = "" }, i) => {
    const [left, bottom, zoom] = [i * (side + GAP), top + 16 + side, side / plane.width];
    pen.imageSmoothingEnabled = zoom * pen.getTransform().a < 1;
    pen.drawImage(pictureOf(plane, range, colours), left, top + 16, side, side);
    const bar = pen.createLinearGradient(left, 0, left + side, 0);
    colours.forEach((colour, stop) => bar.addColorStop(stop / (colours.length - 1), colour));
    pen.fillStyle = bar;
    pen.fillRect(left, bottom + 2, side, 4);
    Object.assign(pen, { fillStyle: ink, textAlign: "right" });
    pen.fillText(format(range[1], 2) + unit, left + side - 3, bottom + 14);
    pen.textAlign = "left";
    pen.fillText(format(range[0], 2), left + 3, bottom + 14);
    pen.fillText(title, left, top + 7);
    // Ticks at the edges point to the particle, and leave it in sight.
    pen.fillStyle = "#f2a33c";
    pen.fillRect(left + Math.min(Math.max(at[0] * zoom, 1), side - 1) - 1, top + 16, 2, 6);
    pen.fillRect(left, top + 16 + Math.min(Math.max(at[1] * zoom, 1), side - 1) - 1, 6, 2);
    if (i > 0) return;
    const length = roundStep(plane.width / scale / 6);
    const [text, pixels] = [lengthText(length), length * scale * zoom];
    pen.fillStyle = "#000a";
    pen.fillRect(left, bottom - 21, Math.max(pixels, pen.measureText(text).width) + 8, 21);
    pen.fillStyle = "#fff";
    pen.fillRect(left + 4, bottom - 6, pixels, 2);
    pen.fillText(text, left + 4, bottom - 13);
  });
  return tiles.length ? side + CAPTIONS : 0;
}

/**
 * The greys are those of the focus at every z, so that the blur shows as it is.
 * @param {Crop} light
 * @param {Crop} focused
 * @returns {Tile[]}
 */
function lightTiles(light, focused) {
  const { values, width, height } = light.plane;
  const phases = new Float32Array(width * height).map((_, i) =>
    Math.atan2(values[2 * i + 1], values[2 * i]),
  );
  const phase = { ...light, plane: { ...light.plane, complex: false, values: phases } };
  const { Grey, Signed } = COLOUR_MAPS;
  return [
    { title: "Amplitude", crop: light, range: extremesOf(focused.plane), colours: Grey },
    { title: "Phase", crop: phase, range: [-Math.PI, Math.PI], colours: Signed, unit: " rad" },
  ];
}

/**
 * All three have the same greys for each unit, so a residual looks as large as it is.
 * @param {{data: Crop, model: Crop, residual: Crop}} fit
 * @returns {Tile[]}
 */
function fitTiles({ data, model, residual }) {
  const sorted = Float32Array.from(data.plane.values).sort();
  const outer = Math.floor(sorted.length / 500);
  /** @type {Point} */
  const range = [sorted[outer], sorted[sorted.length - 1 - outer]];
  const [half, colours] = [(range[1] - range[0]) / 2, COLOUR_MAPS.Grey];
  return [
    { title: "Data", crop: data, range, colours },
    { title: "Model", crop: model, range, colours },
    { title: "Residual", crop: residual, range: [-half, half], colours },
  ];
}

export class Closeup {
  /** @param {() => void} moved is called when the slider asks for another plane */
  constructor(moved) {
    /** @type {import("./crops.js").Particle | null} */
    this.particle = null;
    /** What the images are of. */
    this.key = "";
    /** @type {Map<number, Crop>} by the slider's place */
    this.lights = new Map();
    /** @type {Tile[][]} */
    this.tiles = [[], []];
    this.canvases = ["Refocused", "Fit"].map((name) => html("canvas", { "aria-label": name }));
    this.title = html("h3", { class: "tools" });
    this.slider = html("input", { type: "range", min: -STEPS, max: STEPS, "aria-label": "z" });
    this.depth = html("output");
    this.note = html("p");
    this.values = html("dl");
    const slide = () => {
      this.showLight();
      moved();
    };
    const back = button(
      "Back to the focus",
      () => ((this.slider.value = "0"), slide()),
      icon("reset"),
    );
    this.slider.addEventListener("input", slide);
    const through = html("div", { class: "through" }, this.slider, this.depth, back);
    this.images = html("div", {}, this.canvases[0], through, this.canvases[1]);
    this.element = html(
      "aside",
      { class: "closeup", "data-pane": "particle" },
      html("div", {}, this.images, this.note, this.values),
      html(
        "footer",
        {},
        this.title,
        saveButton(() => this.save()),
      ),
    );
  }

  /**
   * Shows the values at once; `load` brings the images.
   * @param {string} node whose table is in view
   * @param {string} version changes with anything that the images depend on
   */
  show(node, version) {
    const { table, focus } = chosen;
    const [frame, x, y, z, diameter, longest] = "frame x_um y_um z_um diameter_um longest_um"
      .split(" ")
      .map((name) => (numbersOf(table, name) || [])[focus]);
    const detector = detectorOf(node);
    const size = Math.max(diameter || 0, longest || 0);
    this.particle =
      detector && isFinite(frame + x + y + z) ? { detector, frame, x, y, z, size } : null;
    const rows = focus < 0 ? [] : valuesOfRow();
    this.values.replaceChildren(
      ...rows.flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]),
    );
    this.title.textContent = focus < 0 ? "" : `Row ${focus + 1}`;
    this.images.hidden = !this.particle;
    this.canvases[1].hidden = !detector || !hasModel(detector);
    const key = JSON.stringify([this.particle, version]);
    if (!this.particle)
      this.note.textContent =
        focus < 0 ? "Click a particle in any view. Shift and drag selects several." : "";
    if (key === this.key) return;
    Object.assign(this, { key, lights: new Map(), tiles: [[], []] });
    this.slider.value = "0";
    if (this.particle) this.note.textContent = "";
    this.showLight();
  }

  /** @param {number} place of the slider */
  depthAt(place) {
    return this.particle ? this.particle.z + (place / STEPS) * focusReach(this.particle) : NaN;
  }

  showLight() {
    const place = this.slider.valueAsNumber;
    const [light, focused] = [this.lights.get(place), this.lights.get(0)];
    if (light && focused) this.tiles[0] = lightTiles(light, focused);
    this.depth.textContent = this.particle ? `z ${lengthText(this.depthAt(place), 5)}` : "";
    const ink = getComputedStyle(this.element).color;
    this.canvases.forEach((canvas, i) => drawTiles(freshPen(canvas), this.tiles[i], 0, ink));
  }

  /** Fetches the next image that it lacks, and tells whether there was one. */
  async load() {
    const { particle, lights, tiles, note, key } = this;
    if (!particle || note.textContent) return false;
    const place = [0, this.slider.valueAsNumber].find((each) => !lights.has(each));
    if (place === undefined && (tiles[1].length || !hasModel(particle.detector))) return false;
    try {
      if (place === undefined) tiles[1] = fitTiles(await fitOf(particle));
      else lights.set(place, await refocus(particle, this.depthAt(place)));
    } catch (failure) {
      if (failure === STOPPED) return false;
      if (key === this.key) note.textContent = messageOf(failure);
    }
    this.showLight();
    return true;
  }

  save() {
    if (chosen.focus < 0) return;
    const rows = [
      ...(this.particle ? [["refocused to", `${this.depth.textContent}`]] : []),
      ...valuesOfRow(),
    ];
    const height = Math.max(16 * rows.length, this.particle ? 350 : 0) + 24;
    const left = this.particle ? WIDTH + 20 : 0;
    savePicture(
      "particle",
      [left + 310, height],
      (pen) => {
        pen.fillStyle = "#fff";
        pen.fillRect(0, 0, left + 310, height);
        pen.translate(12, 12);
        drawTiles(pen, this.tiles[1], drawTiles(pen, this.tiles[0], 0, "#1e1e1e") + GAP, "#1e1e1e");
        Object.assign(pen, { fillStyle: "#1e1e1e", textAlign: "left" });
        rows.forEach(([name, text], i) => {
          pen.fillText(name, left, 7 + 16 * i, 110);
          pen.fillText(text, left + 116, 7 + 16 * i, 170);
        });
      },
      3,
    );
  }
}
