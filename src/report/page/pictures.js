/* global html, svg, section, figure, checkbox, format, lengthText */
/* exported frameSection, cropSection */

const ZOOMS = [1, 3, 9];

/** @param {Point} point */
function describe([x, y, z, diameter]) {
  const place = `x ${lengthText(x, 4)}, y ${lengthText(y, 4)}, z ${lengthText(z, 5)}`;
  return diameter === null ? place : `${place}, diameter ${lengthText(diameter)}`;
}

/**
 * @param {View} view
 * @param {(point: Point) => string} colour
 */
function rings(view, colour) {
  const clearance = Math.max(view.width / (view.points.length > 500 ? 400 : 130), 2);
  const place = (/** @type {number} */ length, /** @type {number} */ pixels) =>
    (length - (view.pixel * (pixels - 1)) / 2) / view.minimum_pixel + pixels / 2;
  const circles = view.points.map((point) => {
    const cx = place(point[0] - view.corner[0] * view.pixel, view.width);
    const cy = place(point[1] - view.corner[1] * view.pixel, view.height);
    const r = (point[3] || 0) / 2 / view.minimum_pixel + clearance;
    return svg("circle", { cx, cy, r, stroke: colour(point) }, [
      svg("title", {}, [describe(point)]),
    ]);
  });
  return svg("g", { class: view.points.length > 500 ? "rings thin" : "rings" }, circles);
}

/**
 * A click zooms all the panes on that place, and in the end out again.
 * @param {SVGSVGElement[]} panes
 * @param {View} view
 */
function zoomTogether(panes, { width, height }) {
  let level = 0;
  for (const pane of panes)
    pane.addEventListener("click", (event) => {
      const toPicture = /** @type {DOMMatrix} */ (pane.getScreenCTM()).inverse();
      const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture);
      level = (level + 1) % ZOOMS.length;
      const [across, down] = [width / ZOOMS[level], height / ZOOMS[level]];
      const left = Math.min(Math.max(place.x - across / 2, 0), width - across);
      const top = Math.min(Math.max(place.y - down / 2, 0), height - down);
      for (const each of panes) each.setAttribute("viewBox", `${left} ${top} ${across} ${down}`);
    });
}

/**
 * @param {View} view
 * @param {(point: Point) => string} colour
 * @param {Node} legend
 */
function frameSection(view, colour, legend) {
  const { width, height } = view;
  const panes = [view.hologram, view.minimum].map((href) => {
    const image = svg("image", { href, width, height, preserveAspectRatio: "none" });
    return svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "pane" }, [image]);
  });
  const marks = rings(view, colour);
  panes[1].append(marks);
  zoomTogether(panes, view);
  const toggle = checkbox("Mark detections", true, (on) => marks.classList.toggle("hidden", !on));
  const size = `${width} × ${height} pixels, ${lengthText(width * view.pixel)} across`;
  const marked =
    view.points.length < view.rows ? `, of which ${format(view.points.length)} are marked` : "";
  const hint = "Click to zoom; point at a ring for its values.";
  const note = `${size}; ${format(view.rows)} detections${marked}. ${hint}`;
  return section(`Frame ${view.frame}`, note, [
    html("div", { class: "controls" }, [toggle, legend]),
    html("div", { class: "columns" }, [
      figure("Hologram, over its background or beam", panes[0]),
      figure("Minimum amplitude over z", panes[1]),
    ]),
  ]);
}

/** @param {View} view */
function cropSection(view) {
  const depths = view.crops.map(({ point }) => point[2]);
  const tiles = view.crops.map(({ point, side, url }) => {
    const pixel = view.pixel * (1 - point[2] / (view.source || Infinity));
    const tip = `${describe(point)}. The square is ${lengthText(side * pixel)} wide.`;
    const depth = `z ${lengthText(point[2], 4, depths)}`;
    const caption = [html("b", {}, [lengthText(point[3] || 0)]), depth];
    const image = html("img", { src: url, alt: tip, title: tip });
    return html("figure", {}, [image, html("figcaption", {}, caption)]);
  });
  const which = view.crops.length < view.rows ? `${view.crops.length} evenly spaced` : "All";
  const note = `${which} detections of frame ${view.frame}, from the largest to the smallest.`;
  return section("In focus", `${note} Each is the amplitude in its own plane, stretched.`, [
    html("div", { class: "crops" }, tiles),
  ]);
}
