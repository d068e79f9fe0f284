/* global svg, figure, format, roundStep, ticks */
/* exported barChart, histogramChart, timelineChart, quantile, CHART */

const CHART = { width: 460, height: 250, left: 58, right: 22, top: 12, bottom: 44 };

/** @typedef {{from: number, to: number, height: number, error?: number}} Bar */

/**
 * Joins each `factor` bins, with edges at multiples of the new width.
 * @param {Histogram} histogram
 * @param {number} factor
 * @returns {Bar[]}
 */
function joinBins(histogram, factor) {
  const first = Math.floor(histogram.first / factor);
  const last = Math.floor((histogram.first + histogram.counts.length - 1) / factor);
  const width = histogram.width * factor;
  const bars = Array.from({ length: last - first + 1 }, (_, i) => {
    return { from: (first + i) * width, to: (first + i + 1) * width, height: 0 };
  });
  histogram.counts.forEach((count, i) => {
    bars[Math.floor((histogram.first + i) / factor) - first].height += count;
  });
  return bars;
}

/**
 * @param {Histogram} histogram
 * @param {number} share
 */
function quantile(histogram, share) {
  let below = 0;
  const bin = histogram.counts.findIndex((count) => (below += count) >= share * histogram.total);
  const within = 1 - (below - share * histogram.total) / histogram.counts[bin];
  return (histogram.first + bin + within) * histogram.width;
}

/**
 * @param {Bar[]} bars
 * @param {{x: string, y: string, whole: boolean, log?: boolean}} axes with `whole`, each bar holds
 *   whole numbers; with `log`, x is logarithmic and its ticks are edges of bars
 */
function barChart(bars, axes) {
  const { width, height, left, right, top, bottom } = CHART;
  const shift = axes.whole ? 0.5 : 0;
  const [low, high] = [bars[0].from - shift, bars[bars.length - 1].to - shift];
  const tallest = Math.max(...bars.map((bar) => bar.height + (bar.error || 0))) * 1.04 || 1;
  /** @param {number} value */
  const offset = (value) => (axes.log ? Math.log(value / low) : value - low);
  /** @param {number} value */
  const across = (value) => left + (offset(value) / offset(high)) * (width - left - right);
  /** @param {number} value */
  const up = (value) => height - bottom - (value / tallest) * (height - top - bottom);

  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "chart", role: "img" });
  const counted = bars.every((bar) => Number.isInteger(bar.height));
  for (const tick of ticks(0, tallest, counted ? 1 : 0)) {
    chart.append(svg("line", { x1: left, x2: width - right, y1: up(tick), y2: up(tick) }));
    chart.append(svg("text", { x: left - 6, y: up(tick) + 4, class: "end" }, [format(tick)]));
  }
  const edges = [low, ...bars.map((bar) => bar.to)];
  const shownEdges = edges.filter((_, i) => i % Math.ceil(edges.length / 11) === 0);
  for (const tick of axes.log ? shownEdges : ticks(low, high, axes.whole ? 1 : 0)) {
    chart.append(svg("line", { x1: across(tick), x2: across(tick), y1: up(0), y2: up(0) + 5 }));
    chart.append(svg("text", { x: across(tick), y: up(0) + 18 }, [format(tick, 6)]));
  }
  for (const bar of bars.filter((each) => each.height > 0)) {
    const [x, y] = [across(bar.from - shift), up(bar.height)];
    const span = across(bar.to - shift) - x;
    const ends = new Set([bar.from, bar.to - 2 * shift].map((end) => format(end, 6)));
    const value = format(bar.height) + (bar.error ? ` ± ${format(bar.error, 2)}` : "");
    const tip = svg("title", {}, [`${[...ends].join(" to ")}: ${value}`]);
    chart.append(
      svg("rect", { x, y, width: span - Math.min(1, span / 5), height: up(0) - y }, [tip]),
    );
    if (!bar.error) continue;
    const [y1, y2] = [up(Math.max(bar.height - bar.error, 0)), up(bar.height + bar.error)];
    chart.append(svg("line", { x1: x + span / 2, x2: x + span / 2, y1, y2, class: "error" }));
  }
  chart.append(svg("text", { x: (left + width - right) / 2, y: height - 5 }, [axes.x]));
  chart.append(
    svg("text", { transform: `translate(11 ${up(tallest / 2)}) rotate(-90)` }, [axes.y]),
  );
  return chart;
}

/**
 * @param {string} caption
 * @param {Histogram} histogram
 * @param {{x: string, y: string, whole: boolean}} axes
 * @param {number} unit what one step of the axis is, in the histogram's values
 */
function histogramChart(caption, histogram, axes, unit) {
  const wanted = axes.whole ? 60 : Math.min(Math.max(2 * Math.sqrt(histogram.total), 10), 60);
  const alike = histogram.counts.length === 1 && !axes.whole;
  const factor = alike ? Math.abs(histogram.first) / 50 : histogram.counts.length / wanted;
  const bars = joinBins(histogram, roundStep(Math.max(factor, 1)));
  const width = bars[0].to - bars[0].from;
  // Room on both sides keeps a single value from filling the chart.
  for (let side = 0; side < (bars.length < 4 ? 3 : 0); side++) {
    const [{ from }, { to }] = [bars[0], bars[bars.length - 1]];
    if (from !== 0) bars.unshift({ from: from - width, to: from, height: 0 });
    bars.push({ from: to, to: to + width, height: 0 });
  }
  const scaled = bars.map((bar) => ({ ...bar, from: bar.from / unit, to: bar.to / unit }));
  return figure(caption, barChart(scaled, axes));
}

/**
 * The mean number of rows in a frame, along the recording.
 * @param {Histogram} rows by frame
 * @param {Histogram} frames
 */
function timelineChart(rows, frames) {
  const factor = roundStep(Math.max(frames.counts.length / 120, 1));
  const counts = joinBins(rows, Math.round((factor * frames.width) / rows.width));
  const sums = new Map(counts.map((bar) => [bar.from, bar.height]));
  const bars = joinBins(frames, factor).map((bar) => {
    return { ...bar, height: (sums.get(bar.from) || 0) / (bar.height || 1) };
  });
  return figure(
    "Along the recording",
    barChart(bars, { x: "frame", y: "detections a frame", whole: true }),
  );
}
