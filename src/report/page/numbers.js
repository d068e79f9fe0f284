/* exported format, lengthUnit, lengthText, roundStep, ticks */
// Numbers as text and along axes. The editor's page loads this file too.

/** @typedef {{name: string, size: number}} Unit */

/**
 * Whole digits are never rounded away.
 * @param {number} value
 */
function format(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e10 || (size > 0 && size < 1e-4)) return value.toExponential(digits - 1);
  const whole = size >= 10 ** digits;
  return value.toLocaleString(
    "en",
    whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
  );
}

/**
 * @param {number} largest in µm
 * @returns {Unit}
 */
function lengthUnit(largest) {
  if (largest >= 2e6) return { name: "m", size: 1e6 };
  return largest >= 2000 ? { name: "mm", size: 1000 } : { name: "µm", size: 1 };
}

/**
 * @param {number} length in µm
 * @param {number} digits
 * @param {number[]} peers lengths that stand beside it, and so share its unit
 */
function lengthText(length, digits = 3, peers = []) {
  const unit = lengthUnit(Math.max(...[length, ...peers].map(Math.abs)));
  return `${format(length / unit.size, digits)} ${unit.name}`;
}

/**
 * The least of 1, 2 or 5 times a power of ten that reaches the value.
 * @param {number} value
 */
function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value * 0.999999) || 10);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} finest
 */
function ticks(low, high, finest) {
  const step = roundStep(Math.max((high - low) / 7, finest));
  const first = Math.ceil(low / step - 1e-6);
  const count = Math.floor(high / step + 1e-6) - first + 1;
  return Array.from({ length: count }, (_, i) => (first + i) * step + 0);
}
