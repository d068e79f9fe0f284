// The shapes of wires, as SVG paths.

const BEND = 34;
/** Cards whose tops are closer than this stand in one row. */
const LEAST_ROW = 150;

/**
 * @param {Point} from
 * @param {Point} to
 */
export function curve([x1, y1], [x2, y2]) {
  const reach = x2 > x1 ? Math.max((x2 - x1) / 2, BEND) : Math.min(60 + (x1 - x2) / 4, 220);
  return `M${x1} ${y1}C${x1 + reach} ${y1} ${x2 - reach} ${y2} ${x2} ${y2}`;
}

/**
 * @param {Point} from
 * @param {Point} to
 * @param {number} lane the height at which it passes the cards
 */
function detour([x1, y1], [x2, y2], lane) {
  const [right, left] = [x1 + BEND, x2 - BEND];
  const lead = x2 > x1 ? 2 * BEND : 0;
  const leaving = `M${x1} ${y1}C${right} ${y1} ${right} ${lane} ${x1 + lead} ${lane}`;
  return `${leaving}H${x2 - lead}C${left} ${lane} ${left} ${y2} ${x2} ${y2}`;
}

/**
 * A wire that runs backwards, or past a card of its own row, would seem to end at the ports that
 * it hides behind. It goes along a lane above them.
 * @param {Point} from
 * @param {Point} to
 * @param {Point} source the top left corner of its card
 * @param {Point} target likewise
 * @param {Point[]} corners of all cards
 */
export function pathOf(from, to, source, target, corners) {
  const isOneRow = Math.abs(source[1] - target[1]) < LEAST_ROW;
  const top = Math.min(source[1], target[1]);
  if (to[0] < from[0] - BEND)
    return detour(from, to, isOneRow ? top - 22 : Math.max(source[1], target[1]) - 7);
  const passed = corners.filter(
    ([x, y]) => x > from[0] && x < to[0] - 4 * BEND && y < to[1] && y > top - LEAST_ROW,
  );
  if (!isOneRow || !passed.length) return curve(from, to);
  return detour(from, to, Math.min(...passed.map(([, y]) => y)) - 9);
}
