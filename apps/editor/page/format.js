// Numbers and results as text.

/**
 * Whole numbers keep all their digits.
 * @param {Cell} value
 */
export function cellText(value, digits = 6) {
  if (typeof value !== "number") return value || "";
  if (Number.isInteger(value)) return String(value);
  return String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits));
}

/** @param {number} milliseconds */
export function timeText(milliseconds) {
  if (milliseconds >= 1000) return `${cellText(milliseconds / 1000, 3)} s`;
  return `${milliseconds.toFixed(milliseconds < 1 ? 2 : milliseconds < 10 ? 1 : 0)} ms`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {ImageResult | TableResult} result */
export function sizeText(result) {
  if (result.type === "table") return counted(result.count, "row");
  const [planes, height, width, channels] = result.shape;
  const colours = channels > 1 ? ` · ${channels} ch` : "";
  return `${width}×${height}${planes > 1 ? `×${planes}` : ""} ${result.dtype}${colours}`;
}

/** @param {string} name of a port or parameter */
export function spoken(name) {
  return name.replace(/_/g, " ");
}
