/* global html, section, card, format, lengthUnit, lengthText, colourScale */
/* global histogramChart, timelineChart, quantile, scene, frameSection, cropSection */
/* global sizeCards, sizeSection, motionSections */

const LISTED = 12; // inputs and skipped frames that are named

/** @param {Histogram} histogram */
function mean(histogram) {
  return histogram.sums[0] / histogram.total;
}

/**
 * @param {Report} report
 * @param {number} perFrame
 */
function concentrationCards({ box: [low, high] }, perFrame) {
  const cubicMm = high.reduce((volume, end, axis) => (volume * (end - low[axis])) / 1000, 1);
  if (!(cubicMm > 0)) return [];
  const [unit, volume] = perFrame / cubicMm < 0.1 ? ["cm³", cubicMm / 1000] : ["mm³", cubicMm];
  const where = `${format(volume)} ${unit} that they span`;
  return [card(`${format(perFrame / volume)} /${unit}`, `concentration in the ${where}`)];
}

/** @param {Report} report */
function summary(report) {
  const { diameter, speed, length, frames } = report.histograms;
  const frameCount = frames ? frames.total : 0;
  const where = frameCount === 1 ? "one frame" : `${format(frameCount)} frames`;
  const cards = [card(format(report.rows), `detections in ${where}`)];
  if (length)
    cards.push(
      card(format(length.total), `tracks, of ${format(mean(length))} detections on average`),
    );
  if (speed) cards.push(card(`${lengthText(mean(speed))}/${report.speedPer}`, "mean speed"));
  if (length && frameCount) cards.push(...concentrationCards(report, report.rows / frameCount));
  if (report.sizes) cards.push(...sizeCards(report.sizes));
  else if (diameter) cards.push(card(lengthText(mean(diameter)), "mean diameter of all rows"));
  return html("div", { class: "cards" }, cards);
}

/**
 * @param {string} caption
 * @param {string} name
 * @param {Histogram | null} histogram
 */
function lengthChart(caption, name, histogram, per = "") {
  if (!histogram) return [];
  const ends = [histogram.first, histogram.first + histogram.counts.length];
  const unit = lengthUnit(Math.max(...ends.map(Math.abs)) * histogram.width);
  const axes = { x: `${name} (${unit.name}${per})`, y: "detections", whole: false };
  return [histogramChart(caption, histogram, axes, unit.size)];
}

/** @param {Report} report */
function distributions({ histograms, speedPer }) {
  const { diameter, depth, speed, length, rowsByFrame, frames } = histograms;
  const lengthAxes = { x: "detections in a track", y: "tracks", whole: true };
  const charts = [
    ...lengthChart("Speed", "speed", speed, `/${speedPer}`),
    ...(length ? [histogramChart("Track length", length, lengthAxes, 1)] : []),
    ...lengthChart("Size", "diameter", diameter),
    ...lengthChart("Depth", "z", depth),
    ...(rowsByFrame && frames && frames.total > 1 ? [timelineChart(rowsByFrame, frames)] : []),
  ];
  const note = "Of all detections. Point at a bar for its count.";
  return section("Distributions", note, [html("div", { class: "charts" }, charts)]);
}

/** @param {Report} report */
function depthScale({ colours, box }) {
  const ends = [box[0][2], box[1][2]];
  return colourScale(colours, ends[0], ends[1], "z", (z) => lengthText(z, 3, ends));
}

/** @param {Report} report */
function sceneSection(report) {
  const { speed } = report.histograms;
  /** @param {number} value */
  const speedText = (value) => `${lengthText(value)}/${report.speedPer}`;
  const scale = speed
    ? colourScale(report.colours, quantile(speed, 0.01), quantile(speed, 0.99), "speed", speedText)
    : depthScale(report);
  /** @param {Point} point */
  const colour = (point) => (point[5] === null ? "#718096" : scale.of(point[speed ? 5 : 2] || 0));
  const shown = report.points.length;
  const sample = shown < report.rows ? `A random sample of ${format(shown)} detections. ` : "";
  const note = `${sample}Drag or use the arrow keys to turn it; after a click, the wheel zooms.`;
  return section(
    report.speedPer ? "Tracks in 3D" : "In 3D",
    note,
    scene(report, colour, scale.legend),
  );
}

/** @param {string[]} names */
function shortList(names) {
  const rest = names.length > LISTED ? [`and ${format(names.length - LISTED)} more`] : [];
  return [...names.slice(0, LISTED), ...rest].join("\n");
}

/** @param {Run} run */
function parameterSection(run) {
  /** @type {(name: string, value: string, chosen: boolean) => HTMLElement} */
  const entry = (name, value, chosen) => {
    const shown = html("dd", chosen ? { class: "chosen" } : {}, [value]);
    return html("div", {}, [html("dt", {}, [name.replace(/_/g, " ")]), shown]);
  };
  const entries = [entry("input", shortList(run.inputs), true)];
  for (const [name, used] of Object.entries({ ...run.parameters, ...run.options })) {
    // A range of z is recorded with the step that was worked out for it.
    const value = name === "z" && used !== run.chosen.z ? `${run.chosen.z} (${used})` : used;
    if (value !== null) entries.push(entry(name, value, name in run.chosen || name in run.options));
  }
  entries.push(entry("ran on", `${run.device} (${run.device_name})`, false));
  return section(
    "Parameters",
    "Those in bold were given; the others are defaults or were worked out.",
    [html("dl", {}, entries)],
  );
}

/** @param {Run} run */
function skippedNotice({ skipped = [] }) {
  const lines = skipped.map(({ frame, cause }) => `Frame ${frame} was skipped: ${cause}`);
  return lines.length ? [html("p", { class: "warning" }, [shortList(lines)])] : [];
}

/** @param {Report} report */
function showReport(report) {
  const { run, view } = report;
  const more = run.inputs.length > 1 ? ` and ${format(run.inputs.length - 1)} more` : "";
  const name = run.inputs[0] === "-" ? "standard input" : run.inputs[0].replace(/.*\/(?=.)/, "");
  document.title = `${report.speedPer ? "Tracks" : "Particles"} in ${name}${more}`;
  const page = html("main", {}, [
    html("p", { class: "note" }, [
      `cornu ${run.operation.replace(".", " ")} · version ${run.version}`,
    ]),
    html("h1", {}, [document.title]),
    ...skippedNotice(run),
    summary(report),
  ]);
  if (report.sizes && report.sizes.counted) page.append(sizeSection(report.sizes));
  if (view) {
    const scale = depthScale(report);
    page.append(frameSection(view, (point) => scale.of(point[2]), scale.legend));
    if (view.crops.length) page.append(cropSection(view));
  }
  if (report.rows) page.append(sceneSection(report), distributions(report));
  page.append(...motionSections(report), parameterSection(run));
  document.body.append(page);
}

showReport(
  JSON.parse(/** @type {HTMLElement} */ (document.getElementById("data")).textContent || ""),
);
