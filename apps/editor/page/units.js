// Values with units, as the command line writes them.

/** @typedef {Record<string, number>} Units each one's size */

/** @type {Units} */
const LENGTHS = { nm: 1e-3, um: 1, mm: 1e3, cm: 1e4, m: 1e6 };

/** @type {Record<string, {units: Units, usual: string, parts: string[]} | undefined>} */
export const QUANTITIES = {
  length: { units: LENGTHS, usual: "um", parts: [""] },
  length_range: { units: LENGTHS, usual: "um", parts: ["from", "to", "step"] },
  time: { units: { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, min: 60 }, usual: "ms", parts: [""] },
  bytes: { units: { B: 1, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 }, usual: "MB", parts: [""] },
};

/** @param {string} text */
export function isNumber(text) {
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text);
}

/**
 * The numbers of a value or range, all in its first unit. What has no such form stays as it is.
 * @param {string} text
 * @param {Units} units
 */
export function splitUnit(text, units) {
  let unit = "";
  const numbers = text.split(":").map((piece) => {
    const [, number = "", own = ""] = /^(.*?)\s*([a-z]*)$/i.exec(piece.replace(/[µμ]/, "u")) || [];
    if (!isNumber(number) || !Object.keys(units).includes(own)) return piece;
    unit = unit || own;
    return own === unit ? number : `${+((+number * units[own]) / units[unit]).toPrecision(15)}`;
  });
  return { numbers, unit };
}

/** @param {string} length */
export function micrometres(length) {
  const { numbers, unit } = splitUnit(length, LENGTHS);
  return unit ? +numbers[0] * LENGTHS[unit] : null;
}
