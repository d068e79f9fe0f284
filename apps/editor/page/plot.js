/* global format, roundStep, ticks */
// A histogram, a scatter plot or lines, in which rows can be selected.
import { choose, chosen, rowsWhere } from "./chosen.js";
import { drawLegend, LEGEND, PLAIN_PAINT } from "./colours.js";
import { linksOf, numbersOf, numericNames, rangeOf, titleOf } from "./columns.js";
import { html } from "./elements.js";
import { dotRadius, drawFocus, drawMarks } from "./marks.js";
import { Pane } from "./pane.js";

/** @typedef {{kind: string, x: string, y: string, group: string, bin: string}} Settings */
/** @typedef {{range: Point, title: string, whole: boolean}} Axis */

const MARGINS = { left: 62, right: 18, top: 44, bottom: 40 };
const MOST_BINS = 1000;
const FEWEST_BINS = 7;

/**
 * Sizes where there are any; else the last column against the first that varies.
 * @param {Table} table
 * @returns {Settings}
 */
export function usualSettings(table) {
  const names = numericNames(table);
  const group = ["particle", "region"].find((name) => names.includes(name)) || "";
  if (names.includes("diameter_um"))
    return { kind: "histogram", x: "diameter_um", y: "z_um", group, bin: "" };
  const varying = table.columns.filter(({ numbers }) =>
    numbers.some((each) => each !== numbers[0]),
  );
  const [x = names[0] || "", ...others] = varying.map((column) => column.name);
  const along = numbersOf(table, x) || new Float64Array(0);
  const rises = along.every((each, row) => row === 0 || each >= along[row - 1]);
  return {
    kind: rises ? "line" : "scatter",
    x,
    y: others.pop() || names.pop() || x,
    group,
    bin: "",
  };
}

/**
 * As src/report/chart.c has them. `of` gives each row's bin, or -1.
 * @param {Column} column
 * @param {number} given the width, or 0
 */
function binsOf({ numbers, whole }, given) {
  const [low, high] = rangeOf(numbers);
  const wanted = whole ? 60 : Math.min(Math.max(2 * Math.sqrt(numbers.length), 10), 60);
  const span = high - low || Math.abs(low) / 5;
  const usual = roundStep(Math.max(span / wanted, whole || !span ? 1 : 0));
  const width = given > 0 && (high - low) / given < MOST_BINS ? given : usual;
  /** @param {number} value */
  const place = (value) => Math.floor(value / width + 1e-6);
  const of = new Int16Array(numbers.length);
  numbers.forEach((value, row) => (of[row] = isFinite(value) ? place(value) - place(low) : -1));
  const start = place(low) * width - (whole && width === 1 ? 0.5 : 0);
  return { of, start, width, count: place(high) - place(low) + 1 };
}

/**
 * @param {Column} column
 * @returns {Axis}
 */
function axisOf({ name, numbers, whole }) {
  const [low, high] = rangeOf(numbers);
  const room = (high - low) / 25 || Math.abs(low) / 10 || 1;
  return { range: [low - room, high + room], title: titleOf(name), whole };
}

/**
 * Gives the ways from values to the canvas.
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} size
 * @param {Axis[]} axes
 * @param {string[]} inks of the text and the grid
 */
function drawAxes(pen, [width, height], [x, y], [ink, rule]) {
  const { left, top } = MARGINS;
  const [right, bottom] = [width - MARGINS.right, height - MARGINS.bottom];
  /** @type {(axis: Axis, from: number, to: number) => (value: number) => number} */
  const scale =
    ({ range: [low, high] }, from, to) =>
    (value) =>
      from + ((value - low) / (high - low)) * (to - from);
  /** @type {(axis: Axis, most: number) => number[]} */
  const ticksOf = ({ range: [low, high], whole }, most) =>
    ticks(low, high, Math.max((high - low) / Math.max(most, 1), whole ? 1 : 0));
  const [across, down] = [scale(x, left, right), scale(y, bottom, top)];
  Object.assign(pen, { font: "12px sans-serif", textBaseline: "middle", textAlign: "center" });
  /** @type {(box: number[], tick: number, at: Point) => void} */
  const mark = ([a, b, c, d], tick, at) => {
    pen.fillStyle = rule;
    pen.fillRect(Math.round(a), Math.round(b), c, d);
    pen.fillStyle = ink;
    pen.fillText(format(tick, 7), ...at, left - 8);
  };
  for (const tick of ticksOf(x, (right - left) / 56))
    mark([across(tick), top, 1, bottom - top], tick, [across(tick), bottom + 12]);
  pen.fillStyle = ink;
  pen.fillText(x.title, (left + right) / 2, bottom + 29);
  pen.textAlign = "right";
  for (const tick of ticksOf(y, (bottom - top) / 24))
    mark([left, down(tick), right - left, 1], tick, [left - 6, down(tick)]);
  Object.assign(pen, { fillStyle: ink, textAlign: "left" });
  pen.fillText(y.title, 10, top - 16);
  pen.fillRect(left, top, 1, bottom - top);
  pen.fillRect(left, bottom, right - left, 1);
  return { across, down };
}

export class Plot extends Pane {
  /** @param {(name: string, value: string) => void} changed is told what the user has set */
  constructor(changed) {
    super("plot");
    /** @type {Settings} */
    this.settings = usualSettings(chosen.table);
    /** @type {import("./colours.js").Colouring | null} */
    this.colouring = null;
    const kinds = ["histogram", "scatter", "line"].map((kind) => new Option(kind));
    this.lists = {
      kind: html("select", { title: "Kind of plot" }, ...kinds),
      x: html("select", { title: "Across" }),
      y: html("select", { title: "Upwards" }),
    };
    for (const [name, list] of Object.entries(this.lists)) {
      list.addEventListener("change", () => changed(name, list.value));
      this.tools.append(list);
    }
  }

  /**
   * @param {Settings} settings
   * @param {import("./colours.js").Colouring} colouring
   */
  show(settings, colouring) {
    const names = numericNames(chosen.table);
    Object.assign(this, { settings, colouring });
    for (const axis of /** @type {const} */ (["x", "y"])) {
      const list = this.lists[axis];
      if (`${names}` !== `${[...list.options].map((option) => option.value)}`)
        list.replaceChildren(...names.map((name) => new Option(name, name)));
      list.value = settings[axis];
    }
    this.lists.kind.value = settings.kind;
    this.lists.y.hidden = settings.kind === "histogram";
    this.draw();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Point} size
   * @param {boolean} isForFile
   */
  paint(pen, size, isForFile) {
    const style = getComputedStyle(this.element);
    const [ink, rule, ground] = isForFile
      ? ["#1e1e1e", "#e1e1e1", "#fff"]
      : ["--ink", "--rule", "--ground"].map((name) => style.getPropertyValue(name));
    pen.fillStyle = ground;
    pen.fillRect(0, 0, ...size);
    const { kind, group } = this.settings;
    const [x, y] = [this.settings.x, this.settings.y].map((name) =>
      chosen.table.columns.find((column) => column.name === name && !column.texts),
    );
    this.marks = null;
    if (x && kind === "histogram") return this.paintBars(pen, size, x, [ink, rule]);
    if (!x || !y || !this.colouring) return;
    const { across, down } = drawAxes(pen, size, [axisOf(x), axisOf(y)], [ink, rule]);
    const [xs, ys] = [x.numbers.map(across), y.numbers.map(down)].map(
      (all) => new Float32Array(all),
    );
    const groups = numbersOf(chosen.table, group);
    const links =
      kind !== "line"
        ? undefined
        : groups
          ? linksOf(groups)
          : new Int32Array(xs.length).map((_, i) => i - 1);
    const radius = dotRadius(xs.length) * (links ? 0.6 : 1);
    this.marks = { xs, ys, links, shades: this.colouring.shades, radius };
    drawMarks(pen, this.marks, chosen);
    drawFocus(pen, this.marks, chosen.focus, ink);
    drawLegend(pen, [size[0] - LEGEND.width - MARGINS.right + 8, 3], this.colouring, [ink, ground]);
  }

  /**
   * The selected share of each bar stands in front. A row's place is the middle of its bar.
   * @param {CanvasRenderingContext2D} pen
   * @param {Point} size
   * @param {Column} column
   * @param {string[]} inks
   */
  paintBars(pen, size, column, inks) {
    const { of, start, width, count } = binsOf(column, Number(this.settings.bin));
    const [all, selected] = [new Uint32Array(count), new Uint32Array(count)];
    of.forEach((bin, row) => {
      if (bin < 0) return;
      all[bin]++;
      selected[bin] += chosen.flags[row];
    });
    const room = (Math.max(FEWEST_BINS - count, 0.5) / 2) * width;
    /** @type {Axis[]} */
    const axes = [
      { ...axisOf(column), range: [start - room, start + count * width + room] },
      { range: [0, 1.04 * Math.max(...all, 1)], title: "count", whole: true },
    ];
    const { across, down } = drawAxes(pen, size, axes, inks);
    const span = across(start + width) - across(start);
    [all, selected].forEach((counts, isSelected) => {
      pen.fillStyle = isSelected ? "#f2a33c" : PLAIN_PAINT;
      counts.forEach((each, bin) => {
        const tall = each && Math.max(down(0) - down(each), 2);
        pen.fillRect(
          across(start + bin * width),
          down(0) - tall,
          span - Math.min(1, span / 5),
          tall,
        );
      });
    });
    const xs = new Float32Array(of).map((bin) =>
      bin < 0 ? NaN : across(start + (bin + 0.5) * width),
    );
    this.marks = { xs, ys: xs, shades: new Uint8Array(0), radius: span / 2 };
  }

  /**
   * @param {Point} place
   * @param {boolean} adds
   */
  pick(place, adds) {
    if (this.settings.kind === "histogram") this.pickBars(place[0], place[0], adds);
    else super.pick(place, adds);
  }

  /**
   * @param {Point} low
   * @param {Point} high
   */
  pickWithin(low, high) {
    if (this.settings.kind === "histogram") this.pickBars(low[0], high[0], false);
    else super.pickWithin(low, high);
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {boolean} adds
   */
  pickBars(left, right, adds) {
    if (!this.marks) return;
    const { xs, radius } = this.marks;
    /** @param {number} row */
    const isTouched = (row) => xs[row] + radius > left && xs[row] - radius <= right;
    choose(rowsWhere((row) => isTouched(row) || (adds && chosen.flags[row] > 0)));
  }
}
