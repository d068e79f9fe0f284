// A result in small, for its node.
import { holdsCells } from "./cells.js";
import { colouringOf } from "./colours.js";
import { tableOf, textIn } from "./columns.js";
import { html, penOf } from "./elements.js";
import { cellText } from "./format.js";
import { backdropsOf, drawSpots, hasPositions, spotsOf } from "./particles.js";
import { isNumber } from "./units.js";

/** Twice the room on a node, so that rings stay sharp. */
const SIDE = 352;

/**
 * Cell values get the greys that they have as 8 bits, unless they pass -1 or 1.
 * @param {Thumbnail} thumbnail
 * @returns {(level: number) => number}
 */
function cellGreys({ least, greatest }) {
  const [low, high] = [least || 0, greatest || 0];
  const black = Math.max(1, -low, high);
  return (level) => 127.5 * (1 - (low + ((high - low) * level) / 255) / black);
}

/**
 * @param {Thumbnail} thumbnail
 * @param {(level: number) => number} grey
 */
function canvasOf({ width, height, channels, base64 }, grey = (level) => level) {
  const levels = [...atob(base64)].map((letter) => grey(letter.charCodeAt(0)));
  const picture = new ImageData(width, height);
  picture.data.fill(255);
  for (let pixel = 0; pixel < width * height; pixel++)
    for (let colour = 0; colour < 3; colour++)
      picture.data[4 * pixel + colour] = levels[pixel * channels + (colour % channels)];
  const canvas = html("canvas", { width, height });
  penOf(canvas).putImageData(picture, 0, 0);
  return canvas;
}

/**
 * Null unless all rows are at hand and have an image to lie on.
 * @param {string} name
 * @param {TableResult} result
 */
function markedImage(name, result) {
  const table = tableOf(result);
  const [backdrop] = hasPositions(table) && table.count === result.count ? backdropsOf(name) : [];
  if (!backdrop || !backdrop.image.thumbnail) return null;
  const spots = spotsOf(table, backdrop);
  if (!spots) return null;
  const [, height, width] = backdrop.image.shape;
  const scale = SIDE / Math.max(width, height);
  const canvas = html("canvas", { width: width * scale, height: height * scale });
  penOf(canvas).drawImage(canvasOf(backdrop.image.thumbnail), 0, 0, canvas.width, canvas.height);
  drawSpots(penOf(canvas), spots, { x: 0, y: 0, scale }, colouringOf(table, "z_um"), null);
  return canvas;
}

/** @param {TableResult} table */
function smallTable(table) {
  const { columns } = tableOf(table);
  /**
   * @param {"th" | "td"} tag
   * @param {Cell[]} cells
   */
  const line = (tag, cells) => {
    const texts = cells.slice(0, 3).map((cell, i) => textIn(columns[i], cell, 4));
    return html("tr", {}, ...texts.map((text) => html(tag, {}, text)));
  };
  const lines = table.rows.slice(0, 5).map((row) => line("td", row));
  return html("table", {}, line("th", table.columns), ...lines);
}

/**
 * @param {End} output
 * @param {Result} result
 */
export function thumbnailOf(output, result) {
  if (result.type === "scalar") {
    const text = isNumber(result.text) ? cellText(+result.text) : result.text;
    return html("output", { title: result.text }, text);
  }
  if (result.type === "table") return markedImage(output.node, result) || smallTable(result);
  const { thumbnail } = result;
  if (!thumbnail) return "";
  return canvasOf(thumbnail, holdsCells(output, result) ? cellGreys(thumbnail) : undefined);
}
