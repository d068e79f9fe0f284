/* global html, section, figure, card, format, lengthUnit, barChart */
/* exported sizeCards, sizeSection */

/**
 * @param {Estimate} estimate
 * @param {Unit} unit
 * @param {string} label
 */
function estimateCard([value, error], { name, size }, label) {
  const margin = error ? ` (±\u00a0${format(Number((error / size).toPrecision(2)))})` : "";
  return card(`${format(Number((value / size).toPrecision(3)))} ${name}`, label + margin);
}

/**
 * @param {number} perCm3
 * @returns {Unit}
 */
function concentrationUnit(perCm3) {
  return perCm3 < 1e4 ? { name: "/cm³", size: 1 } : { name: "/mm³", size: 1000 };
}

/** @param {Sizes} sizes */
function sizeCards({ counted, concentration, d10, d32, mvd, water }) {
  /**
   * @param {Estimate | null} estimate
   * @param {(value: number) => Unit} unitOf
   * @param {string} label
   */
  const cardOf = (estimate, unitOf, label) =>
    estimate && counted ? [estimateCard(estimate, unitOf(estimate[0]), label)] : [];
  return [
    ...cardOf(concentration, concentrationUnit, "concentration"),
    ...cardOf(d10, lengthUnit, "mean diameter, D10"),
    ...cardOf(d32, lengthUnit, "Sauter mean diameter, D32"),
    ...cardOf(mvd, lengthUnit, "median volume diameter"),
    ...cardOf(water, () => ({ name: "g/m³", size: 1 }), "water content"),
  ];
}

/**
 * @param {string} caption
 * @param {Stretch[]} stretches
 * @param {{name: string, y: string, log: boolean, unit: Unit}} axes
 */
function concentrationChart(caption, stretches, { name, y, log, unit }) {
  const ends = [stretches[0].from, stretches[stretches.length - 1].to];
  const length = lengthUnit(Math.max(...ends.map(Math.abs)));
  const bars = stretches.map(({ from, to, count, concentration }) => {
    const [value, error] = count && concentration ? concentration : [0, 0];
    const height = value / unit.size;
    const extent = { from: from / length.size, to: to / length.size };
    return { ...extent, height, error: (error || 0) / unit.size };
  });
  const titles = { x: `${name} (${length.name})`, y: `${y} (${unit.name})` };
  return figure(caption, barChart(bars, { ...titles, whole: false, log }));
}

/** @param {Sizes} sizes of at least one particle */
function sizeSection({ cm3, counted, outside, misshapen, notRound, concentration, bins, layers }) {
  const unit = concentrationUnit(concentration ? concentration[0] : 0);
  const volume = cm3 < 0.1 ? `${format(cm3 * 1000)} mm³` : `${format(cm3)} cm³`;
  const shapes = notRound
    ? `Those that are not round, ${format(notRound)} of them, count as circles of equal area. `
    : "";
  const note =
    `Of ${format(counted)} particles, with counting errors. ${shapes}Left out are ` +
    `${format(outside)} more at an edge, and ${format(misshapen)} whose shape puts their size in ` +
    `doubt. These figures take every particle in ${volume} ` +
    "a frame as found. Where the concentration falls off with z, part of that volume is empty or " +
    "unseen, and they are too low: cornu holo sizes measures the volume, and can narrow it.";
  return section("Concentration", note, [
    html("div", { class: "charts" }, [
      concentrationChart("By size", bins, { name: "diameter", y: "in each bin", log: true, unit }),
      concentrationChart("Along z", layers, { name: "z", y: "concentration", log: false, unit }),
    ]),
  ]);
}
