/* global VIEWPOINTS, projection, drawBox, steer */
// Particles and tracks in 3D, in the box of the reports.
import { chosen } from "./chosen.js";
import { drawLegend, LEGEND } from "./colours.js";
import { linksOf, numbersOf, rangeOf } from "./columns.js";
import { button, html } from "./elements.js";
import { dotRadius, drawFocus, drawMarks } from "./marks.js";
import { Pane } from "./pane.js";

/** @param {Table} table */
export function axesOf(table) {
  const axes = ["x_um", "y_um", "z_um"].flatMap((name) => numbersOf(table, name) || []);
  return axes.length === 3 ? axes : null;
}

export class Volume extends Pane {
  constructor() {
    super("3D");
    const [turn, tilt] = VIEWPOINTS.Oblique;
    /** @type {Viewpoint} */
    this.viewpoint = { turn, tilt, zoom: 1, trueScale: false };
    /** @type {{axes: Float64Array[], box: Box, links?: Int32Array,
     *   colouring: import("./colours.js").Colouring} | null} */
    this.rows = null;
    steer(this.canvas, this.viewpoint, this.draw);
    /** @param {Partial<Viewpoint>} change */
    const move = (change) => {
      Object.assign(this.viewpoint, change);
      this.draw();
    };
    const proportions = html("input", { type: "checkbox" });
    proportions.addEventListener("change", () => move({ trueScale: proportions.checked }));
    this.tools.append(
      ...Object.entries(VIEWPOINTS).map(([name, angles]) =>
        button(name, () => move({ turn: angles[0], tilt: angles[1], zoom: 1 })),
      ),
      html("label", { title: "True proportions" }, proportions, "1:1"),
    );
  }

  /**
   * @param {Table} table
   * @param {import("./colours.js").Colouring} colouring
   */
  show(table, colouring) {
    const [axes, tracks] = [axesOf(table), numbersOf(table, "particle")];
    const ranges = (axes || []).map(rangeOf).map(([low, high]) => {
      const room = (high - low) / 50 || 1;
      return [low - room, high + room];
    });
    /** @type {Box} */
    const box = [ranges.map(([low]) => low), ranges.map(([, high]) => high)];
    this.rows = axes && { axes, box, links: tracks && linksOf(tracks), colouring };
    this.draw();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Point} size
   */
  paint(pen, [width, height]) {
    pen.fillStyle = "#0e1117";
    pen.fillRect(0, 0, width, height);
    this.marks = null;
    if (!this.rows) return;
    const { axes, box, links, colouring } = this.rows;
    const project = projection(box, this.viewpoint, width, height - LEGEND.height / 2);
    drawBox(pen, box, project);
    // The projection is linear, so four points tell it, and no row needs a call.
    const origin = project([0, 0, 0]);
    const units = [0, 1, 2].map((axis) => project([0, 1, 2].map((i) => Number(i === axis))));
    const [x, y, z] = axes;
    const [xs, ys, depths] = origin.map((start, i) => {
      const [a, b, c] = units.map((unit) => unit[i] - start);
      const places = new Float32Array(x.length);
      for (let row = 0; row < x.length; row++)
        places[row] = start + a * x[row] + b * y[row] + c * z[row];
      return places;
    });
    const radius = dotRadius(x.length) * (links ? 0.6 : 1);
    this.marks = { xs, ys, depths, links, shades: colouring.shades, radius };
    drawMarks(pen, this.marks, chosen);
    drawFocus(pen, this.marks, chosen.focus);
    drawLegend(pen, [4, height - LEGEND.height - 4], colouring);
  }
}
