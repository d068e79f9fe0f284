// What the names of a folder's files tell: which are frames, and which pattern takes just some.
import { joined } from "./paths.js";

export const WILDCARD = /[*?[\\]/;
const BACKGROUND = /^(background|bg|bkg|bgd|bkgd)$/;
const MARK = /^(bg|bkg|bgd|bkgd|ref|reference|empty|blank|dark)$/;
const FILLER = /^(s|frames?|images?|img|avg|mean|median)?$/;

/** @param {string} name */
function wordsOf(name) {
  return name.toLowerCase().replace(/\.[a-z][^.]*$/, "").match(/[a-z]+/g) || [];
}

/** @param {string} name gives what the files of one numbered series have in common */
function seriesOf(name) {
  return name.replace(/\d+/g, "0");
}

/**
 * The word for a background or a dark frame that a word is or holds; or "".
 * @param {string} word
 * @param {Set<string>} known the words of all names: beside holo1, holoref is two of them
 */
function markIn(word, known) {
  if (/backgr|..(bg|bkg|bgd|bkgd)$/.test(word)) return "background";
  for (let cut = 0; cut < word.length; cut++) {
    const [head, tail] = [word.slice(0, cut), word.slice(cut)];
    for (const [mark, rest] of [[head, tail], [tail, head]])
      if (MARK.test(mark) && (FILLER.test(rest) || (rest.length > 1 && known.has(rest))))
        return mark;
  }
  return "";
}

/**
 * A word that the frames have in their own names, as in dark_beads_1, says nothing of a file.
 * @param {string[]} names of all the pictures
 * @param {string[]} given those among which the frames are
 * @returns {(name: string) => "frames" | "background" | "dark"}
 */
export function rolesAmong(names, given) {
  const known = new Set([...new Set(names.map(seriesOf))].flatMap(wordsOf));
  /** @param {string} series */
  const read = (series) => {
    const words = wordsOf(series);
    const marks = words.map((word) => markIn(word, known));
    const isBare = words.every((word, i) => marks[i] || FILLER.test(word));
    return { series, marks: marks.filter(Boolean), isBare };
  };
  /** @type {Map<string, number>} */
  const sizes = new Map();
  for (const series of given.map(seriesOf)) sizes.set(series, (sizes.get(series) || 0) + 1);
  /** @param {ReturnType<typeof read>} kind gives its signs of being frames, the weightiest first */
  const signs = ({ series, marks, isBare }) => {
    const size = Number(sizes.get(series));
    const isNoBackground = !marks.some((mark) => BACKGROUND.test(mark));
    return [+!marks.length, +(!isBare && size > 1), +isNoBackground, +!isBare, -marks.length, size];
  };
  const [frames = read("")] = [...sizes.keys()].map(read).sort((a, b) => {
    const other = signs(a);
    return signs(b).reduce((order, sign, i) => order || sign - other[i], 0);
  });
  return (name) => {
    const { series, marks, isBare } = read(seriesOf(name));
    if (series === frames.series) return "frames";
    for (const mark of isBare ? [] : frames.marks)
      if (marks.includes(mark)) marks.splice(marks.indexOf(mark), 1);
    return marks.includes("dark") ? "dark" : marks.length ? "background" : "frames";
  };
}

/**
 * In either case, as on Windows.
 * @param {string} pattern
 * @param {string[]} names
 */
export function matching(pattern, names) {
  const source = pattern.replace(/\[!?[^\]]+\]|[^\w]/g, (part) => {
    if (part.length > 1) return part.replace(/^\[!/, "[^");
    return part === "*" ? ".*" : part === "?" ? "." : `\\${part}`;
  });
  try {
    const expression = new RegExp(`^${source}$`, "i");
    return names.filter((name) => expression.test(name));
  } catch (failure) {
    return [];
  }
}

/**
 * @param {string} folder
 * @param {string[]} patterns
 * @param {string[]} wanted
 * @param {string[]} all
 */
function firstExact(folder, patterns, wanted, all) {
  /** @param {string} pattern */
  const isExact = (pattern) =>
    [wanted, all].every((names) => matching(pattern, names).length === wanted.length);
  const exact = !WILDCARD.test(folder) && patterns.find(isExact);
  return exact ? joined(folder, exact) : "";
}

/**
 * A pattern for files whose names differ only in their numbers; "" if none fits just these.
 * @param {string} folder
 * @param {string[]} wanted
 * @param {string[]} all
 */
export function seriesPattern(folder, wanted, all) {
  const [, start, end] = /^(\D*)\d(?:.*\d)?(\D*)$/.exec(wanted[0]) || [];
  if (start === undefined || WILDCARD.test(start + end)) return "";
  if (!wanted.every((name) => name.startsWith(start) && name.endsWith(end))) return "";
  return firstExact(folder, [`${start}*${end}`, `${start}[0-9]*${end}`], wanted, all);
}

/**
 * Likewise for any names, by the letters at their two ends, as in B[aG]*.png.
 * @param {string} folder
 * @param {string[]} wanted
 * @param {string[]} all
 */
export function letterPattern(folder, wanted, all) {
  const shortest = wanted.reduce((least, name) => Math.min(least, name.length), Infinity);
  /** @param {(name: string, i: number) => string} letterAt gives ever more of one end */
  const ends = (letterAt) => {
    /** @type {string[][]} */
    const found = [[]];
    for (let i = 0; i < shortest; i++) {
      const letters = [...new Set(wanted.map((name) => letterAt(name, i)))].join("");
      const isShared = letters.length === 1 && !WILDCARD.test(letters);
      if (!isShared && /[^\w. -]/.test(letters)) break;
      const part = isShared ? letters : `[${letters.replace(/-(.*)/, "$1-")}]`;
      if (isShared && found.length === 1) found[0].push(part);
      else found.push([...found[found.length - 1], part]);
    }
    return found;
  };
  const tails = ends((name, i) => name[name.length - 1 - i]);
  const patterns = ends((name, i) => name[i]).flatMap((head) =>
    tails
      .map((tail) => tail.slice(0, shortest - head.length).reverse())
      .map((tail) => `${head.join("")}*${tail.join("")}`),
  );
  return firstExact(folder, patterns.sort((a, b) => a.length - b.length), wanted, all);
}
