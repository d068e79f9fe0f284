// What can be added to a flow, and finding it by its name or by what it does.
import { catalog, groupOf, templates } from "./catalog.js";
import { BLANK_TEMPLATE } from "./templates.js";

/**
 * @typedef {object} Offer
 * @property {string} name
 * @property {string} summary
 * @property {string} type
 * @property {string} [also] other names
 * @property {Record<string, Value>} [parameters]
 */

/** A word that finds nothing may lose so many letters, so that "erode" finds "erosion". */
const MOST_CUT = 3;

/**
 * @param {boolean} withLibrary
 * @returns {Offer[]}
 */
function offers(withLibrary) {
  const own = {
    name: "Own template",
    summary: "A cellular network whose weights you type",
    type: "cnn.run",
    also: "custom new blank",
    parameters: { template: BLANK_TEMPLATE },
  };
  const library = templates().map(({ name, description, other_names: also }) => ({
    name,
    summary: description,
    type: "cnn.run",
    also: `${also} template`,
    parameters: { template: name },
  }));
  const types = catalog.types.map(({ name, summary }) => ({ name, summary, type: name }));
  return [...types, own, ...(withLibrary ? library : [])];
}

/**
 * Each word after a space, also those within a name such as HoleFiller or holo.detect.
 * @param {string} text
 */
function spaced(text) {
  const split = text.replace(/([a-z])([A-Z])/g, "$1 $2");
  return ` ${text} ${text.replace(/[^\w]|_/g, " ")} ${split}`.toLowerCase();
}

/**
 * Those in which each word starts a word, the best first. The library's templates need a query.
 * @param {string} query
 * @param {(offer: Offer) => boolean} suits
 */
export function findOffers(query, suits = () => true) {
  const typed = query.toLowerCase().split(/\s+/).filter(Boolean);
  const singular = typed.map((word) => word.replace(/(...)s$/, "$1"));
  const all = offers(typed.length > 0).filter(suits);
  for (let cut = 0; cut <= MOST_CUT; cut++) {
    const words = singular.map((word) => word.slice(0, Math.max(word.length - cut, 3)));
    /** @param {string} text */
    const hasAll = (text) => words.every((word) => spaced(text).includes(` ${word}`));
    /** @param {Offer} offer */
    const rank = ({ name }) => Number(hasAll(name)) + Number(name.toLowerCase() === typed[0]);
    const found = all.filter(({ name, summary, also = "", type }) =>
      hasAll(`${name} ${summary} ${also} ${groupOf(type).title}`),
    );
    if (found.length) return found.sort((a, b) => rank(b) - rank(a));
  }
  return [];
}
