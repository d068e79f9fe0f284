/* global html, svg, section, figure, format, lengthUnit, lengthText, colourScale, CHART, ticks */
/* exported motionSections */

const MOTION_COLOURS = { across: "#2b6cb0", along: "#c05621", line: "#718096" };

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {number[]} ticks
 * @property {(value: number) => number} place
 */

/**
 * @param {Axis} x
 * @param {Axis} y
 * @param {number} height
 */
function chartFrame(x, y, height) {
  const { width, left, right, top, bottom } = CHART;
  const [x2, y2] = [width - right, height - bottom];
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "chart", role: "img" });
  for (const tick of y.ticks) {
    const at = y.place(tick);
    chart.append(svg("line", { x1: left, x2, y1: at, y2: at }));
    chart.append(svg("text", { x: left - 6, y: at + 4, class: "end" }, [tickText(tick)]));
  }
  for (const tick of x.ticks) {
    const at = x.place(tick);
    chart.append(svg("line", { x1: at, x2: at, y1: top, y2 }));
    chart.append(svg("text", { x: at, y: y2 + 18 }, [tickText(tick)]));
  }
  const turned = `translate(11 ${(top + y2) / 2}) rotate(-90)`;
  chart.append(svg("text", { x: (left + x2) / 2, y: height - 5 }, [x.title]));
  chart.append(svg("text", { transform: turned }, [y.title]));
  return chart;
}

/** @param {number} value */
function tickText(value) {
  const text = format(value, 6);
  return text.length > 6 ? Number(value.toPrecision(6)).toExponential() : text;
}

/**
 * Over whole decades.
 * @param {string} title
 * @param {number[]} values above 0
 * @param {number[]} ends in the chart
 * @returns {Axis}
 */
function logAxis(title, values, [from, to]) {
  const low = Math.floor(Math.log10(Math.min(...values)) + 1e-6);
  const high = Math.max(Math.ceil(Math.log10(Math.max(...values)) - 1e-6), low + 1);
  return {
    title,
    ticks: ticks(low, high, 1).map((power) => 10 ** power),
    place: (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from),
  };
}

/**
 * @param {Motion} motion
 * @param {string} per
 */
function displacementSection({ lags, diffusion, axes }, per) {
  const moved = lags.filter((lag) => lag[1] > 0);
  if (moved.length < 2) return [];
  const { width, left, right, top, bottom } = CHART;
  const height = 320;
  const times = moved.map((lag) => lag[0]);
  const squares = moved.flatMap((lag) => [lag[1], lag[2] || lag[1]]);
  const x = logAxis(`lag (${per === "s" ? "s" : "frames"})`, times, [left, width - right]);
  const y = logAxis("mean square (µm²)", squares, [height - bottom, top]);
  const chart = chartFrame(x, y, height);
  let note = "The tracks do not show free diffusion. A slope of 2 is steady motion.";
  if (diffusion) {
    const { value, error, intercept } = diffusion;
    const points = times
      .map((time) => [x.place(time), y.place(4 * value * time + 2 * intercept)])
      .filter((point) => point[1] >= top && point[1] <= height - bottom);
    const line = { points: points.join(" "), fill: "none", stroke: MOTION_COLOURS.line };
    chart.append(svg("polyline", line));
    const scatter = lengthText((intercept / 2) ** 0.5, 2);
    const noise = intercept > 0 ? `, and a localisation error of ${scatter} (without blur)` : "";
    const coefficient = `${format(value)} ± ${format(error, 2)} µm²/${per}`;
    note = `The line is free diffusion with D = ${coefficient}${noise}.`;
  }
  for (const [time, across, along] of moved) {
    /** @type {(square: number, fill: string) => void} */
    const mark = (square, fill) => {
      const tip = svg("title", {}, [`${format(time)}: ${format(square)} µm²`]);
      chart.append(svg("circle", { cx: x.place(time), cy: y.place(square), r: 2.5, fill }, [tip]));
    };
    if (along) mark(along, MOTION_COLOURS.along);
    mark(across, MOTION_COLOURS.across);
  }
  const caption = axes === 3 ? "In x and y together (blue), and along z (orange)" : "In x and y";
  const charts = html("div", { class: "charts" }, [figure(caption, chart)]);
  return [section("Mean squared displacement", `${note} See cornu motion msd.`, [charts])];
}

/**
 * @param {Motion} motion
 * @param {Report} report
 */
function flowSection({ flow, axes }, { colours, speedPer }) {
  if (!flow) return [];
  const { spacing, nodes } = flow;
  const { width, left, right, top, bottom } = CHART;
  const [xs, ys] = [0, 1].map((axis) => {
    const places = nodes.map((node) => node[axis]);
    return [Math.min(...places) - spacing / 2, Math.max(...places) + spacing / 2];
  });
  const longest = Math.max(xs[1] - xs[0], ys[1] - ys[0]);
  const scale = (width - left - right) / longest;
  const unit = lengthUnit(Math.max(...[...xs, ...ys].map(Math.abs)));
  /** @type {(name: string, ends: number[], start: number) => Axis} */
  const axisOf = (name, [low, high], start) => ({
    title: `${name} (${unit.name})`,
    ticks: ticks(low / unit.size, high / unit.size, longest / unit.size / 10),
    place: (value) => start + (value * unit.size - low) * scale,
  });
  const [x, y] = [axisOf("x", xs, left), axisOf("y", ys, top)];
  const chart = chartFrame(x, y, top + (ys[1] - ys[0]) * scale + bottom);
  const fastest = Math.max(...nodes.map((node) => Math.hypot(node[2], node[3])));
  // Noise in a flow that does not turn stays in the middle of the scale.
  const most = Math.max(...nodes.map((node) => Math.abs(node[4])), fastest / longest);
  /** @param {number} value */
  const rateText = (value) => `${format(value, 2)}/${speedPer}`;
  const shade = colourScale(colours, -most, most, "vorticity", rateText);
  const side = spacing * scale;
  const arrows = [];
  for (const [atX, atY, vx, vy, vorticity] of nodes) {
    const [cx, cy] = [x.place(atX / unit.size), y.place(atY / unit.size)];
    const d = `M${cx - side / 2} ${cy - side / 2}h${side}v${side}h${-side}z`;
    chart.append(svg("path", { d, fill: shade.of(vorticity), "shape-rendering": "crispEdges" }));
    const [u, v] = [vx, vy].map((part) => (0.55 * side * part) / fastest);
    const barbs = [0.35, -0.35].map((turn) => `l${-0.6 * u - turn * v} ${-0.6 * v + turn * u}`);
    for (const line of [`L${cx - u} ${cy - v}`, ...barbs])
      arrows.push(`M${cx + u} ${cy + v}${line}`);
  }
  const strokes = { d: arrows.join(""), fill: "none", "stroke-linecap": "round" };
  chart.append(svg("path", { ...strokes, stroke: "#fff", "stroke-width": 2.2, opacity: 0.7 }));
  chart.append(svg("path", { ...strokes, stroke: "#111", "stroke-width": 0.9 }));
  const where = axes === 3 ? `In the plane z = ${lengthText(flow.z)}` : "Over the whole recording";
  const note =
    `The longest arrow is ${lengthText(fastest)}/${speedPer}. Positive vorticity turns clockwise ` +
    "here. See cornu motion field.";
  const picture = html("div", {}, [chart, shade.legend]);
  const charts = html("div", { class: "charts" }, [figure(where, picture)]);
  return [section("Mean flow", note, [charts])];
}

/**
 * @param {Motion} motion
 * @param {string} per
 */
function longestSection({ longest }, per) {
  if (!longest.length) return [];
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, [cell])));
  const rows = longest.map((track) =>
    row("td", [
      String(track.particle),
      track.frames.join(" to "),
      format(track.detections),
      lengthText(track.path),
      `${lengthText(track.speed)}/${per}`,
      track.straightness === null ? "" : track.straightness.toFixed(2),
      track.diameter === null ? "" : lengthText(track.diameter),
    ]),
  );
  const names = ["particle", "frames", "detections", "path", "speed", "straightness", "diameter"];
  const table = html("table", { class: "tracks" }, [row("th", names), ...rows]);
  return [section("The longest tracks", "cornu motion summary lists them all.", [table])];
}

/** @param {Report} report */
function motionSections(report) {
  const { motion, speedPer } = report;
  if (!motion || !speedPer) return [];
  return [
    ...flowSection(motion, report),
    ...displacementSection(motion, speedPer),
    ...longestSection(motion, speedPer),
  ];
}
