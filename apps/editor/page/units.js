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
 * A number without a unit, whose decimal mark may be a comma.
 * @param {string} text
 */
function isBare(text) {
  return isNumber(text.replace(",", "."));
}

/**
 * The numbers of a value or range, all in its first unit. A bare number takes the next unit, and
 * what has no such form stays as it is.
 * @param {string} text
 * @param {Units} units
 */
export function splitUnit(text, units) {
  const pieces = text.split(":").map((piece) => {
    const plain = piece.trim().replace(/[µμ]/, "u");
    const [, number = "", own = ""] = /^(.*?)\s*([a-z]*)$/i.exec(plain) || [];
    return { piece, number, own, isKnown: isBare(number) && Object.keys(units).includes(own) };
  });
  const { own: unit = "" } = pieces.find((each) => each.isKnown) || {};
  const numbers = pieces.map(({ piece, number }, index) => {
    const next = pieces.slice(index).find((each) => each.own);
    if (!isBare(number) || !next || !next.isKnown) return piece;
    if (next.own === unit) return number;
    const size = (+number * units[next.own]) / units[unit];
    return isNumber(number) ? `${+size.toPrecision(15)}` : number + next.own;
  });
  return { numbers, unit };
}

/**
 * The value that a row of boxes stands for. A range in one of them is the whole value.
 * @param {string[]} texts
 * @param {string} unit for numbers that have none
 */
export function joinUnit(texts, unit) {
  const range = texts.find((text) => text.includes(":"));
  const pieces = (range ? range.split(":") : texts).map((piece) => piece.trim());
  /** @type {(piece: string, index: number) => boolean} */
  const needsUnit = (piece, index) =>
    isBare(piece) && (!range || pieces.slice(index).every((each) => !each || isBare(each)));
  const whole = pieces.map((piece, index) => (needsUnit(piece, index) ? piece + unit : piece));
  return whole.join(":").replace(/:+$/, "");
}

/** @param {string} length */
export function micrometres(length) {
  const { numbers, unit } = splitUnit(length, LENGTHS);
  return unit ? +numbers[0] * LENGTHS[unit] : null;
}
