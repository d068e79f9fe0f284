/* global html, checkbox, VIEWPOINTS, projection, drawLine, drawBox, steer */
/* exported scene */
// The 3D view of particles and tracks.

/**
 * Far ones first. A dot's area follows its particle's diameter.
 * @param {CanvasRenderingContext2D} pen
 * @param {Point[]} points
 * @param {Projection} project
 * @param {(point: Point) => string} colour
 */
function drawDots(pen, points, project, colour) {
  const mean = points.reduce((sum, point) => sum + (point[3] || 0), 0) / points.length;
  const usual = Math.min(Math.max(90 / Math.sqrt(points.length), 1), 4.5);
  const dots = points.map((point) => ({ point, at: project(point) }));
  for (const { point, at } of dots.sort((a, b) => b.at[2] - a.at[2])) {
    pen.fillStyle = colour(point);
    pen.beginPath();
    pen.arc(
      at[0],
      at[1],
      usual * Math.min(Math.sqrt((point[3] || 0) / mean) || 1, 4),
      0,
      2 * Math.PI,
    );
    pen.fill();
  }
}

/**
 * A dot marks where each track ends.
 * @param {CanvasRenderingContext2D} pen
 * @param {Point[]} points in order of frame
 * @param {Projection} project
 * @param {(point: Point) => string} colour
 */
function drawTracks(pen, points, project, colour) {
  /** @type {Map<number | undefined, {at: number[], shade: string}>} */
  const ends = new Map();
  pen.lineWidth = points.length > 5000 ? 1 : 1.5;
  for (const point of points) {
    const [last, at, shade] = [ends.get(point[4]), project(point), colour(point)];
    pen.strokeStyle = shade;
    if (last) drawLine(pen, last.at, at);
    ends.set(point[4], { at, shade });
  }
  for (const { at, shade } of ends.values()) {
    pen.fillStyle = shade;
    pen.fillRect(
      at[0] - pen.lineWidth,
      at[1] - pen.lineWidth,
      2 * pen.lineWidth,
      2 * pen.lineWidth,
    );
  }
}

/**
 * @param {Report} report
 * @param {(point: Point) => string} colour
 * @param {Node} legend
 */
function scene(report, colour, legend) {
  const canvas = html("canvas", { class: "scene", tabindex: 0, "aria-label": "3D view" });
  const [turn, tilt] = VIEWPOINTS.Oblique;
  /** @type {Viewpoint} */
  const camera = { turn, tilt, zoom: 1, trueScale: false };
  const draw = () => {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    const project = projection(report.box, camera, width, height);
    drawBox(pen, report.box, project);
    (report.speedPer ? drawTracks : drawDots)(pen, report.points, project, colour);
  };
  steer(canvas, camera, draw);
  addEventListener("load", draw);
  addEventListener("resize", draw);

  /** @param {Partial<Viewpoint>} change */
  const move = (change) => {
    Object.assign(camera, change);
    draw();
  };
  const buttons = Object.entries(VIEWPOINTS).map(([name, angles]) => {
    const button = html("button", {}, [name]);
    button.addEventListener("click", () => move({ turn: angles[0], tilt: angles[1], zoom: 1 }));
    return button;
  });
  const proportions = checkbox("True proportions", false, (trueScale) => move({ trueScale }));
  return [html("div", { class: "controls" }, [...buttons, proportions, legend]), canvas];
}
