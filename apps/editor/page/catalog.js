// What the server offers: types of node, templates and examples.
import { ask } from "./server.js";

export const catalog = {
  version: "",
  folder: "",
  file: "",
  recording: "",
  device: "",
  device_name: "",
  /** @type {Descriptor[]} */
  types: [],
  /** @type {TableResult} */
  templates: { type: "table", count: 0, columns: [], rows: [] },
  /** @type {{name: string, text: string}[]} */
  examples: [],
};

/** The palette's headings and hues. A type that none matches goes under the last. */
export const GROUPS = [
  { title: "Sources", hue: 150, types: /^(read.*|webcam|constant|fill|counter|.*\.simulate)$/ },
  { title: "Sinks", hue: 345, types: /^(write|show|report|archive)$/ },
  { title: "Tables", hue: 120, types: /^(filter_rows|plot)$/ },
  { title: "Filters", hue: 190, types: /^(filter\..*|background)$/ },
  { title: "Cellular networks", hue: 265, types: /^cnn\./ },
  { title: "Holography", hue: 218, types: /^(holo\..*|track|motion\..*|mark)$/ },
  { title: "Speckle", hue: 18, types: /^speckle\./ },
  { title: "Similarity", hue: 305, types: /^(compare|match)$/ },
  { title: "Stereo", hue: 70, types: /^stereo\./ },
  {
    title: "Control",
    hue: 42,
    types: /^(delay|switch|reduce|calculate|subflow|repeat|input|output)$/,
  },
  { title: "More", hue: 95, types: /^/ },
];

export async function loadCatalog() {
  Object.assign(catalog, await ask("start"));
}

/** @param {string} type */
export function groupOf(type) {
  return GROUPS.find((group) => group.types.test(type)) || GROUPS[0];
}

/**
 * @param {string} name
 * @returns {Descriptor}
 */
export function typeNamed(name) {
  const summary = "There is no such type";
  const unknown = { name, summary, help: null, inputs: [], outputs: [], parameters: [] };
  return catalog.types.find((type) => type.name === name) || unknown;
}

/** The rows of `cornu cnn list --details`, by column name. */
export function templates() {
  const { columns, rows } = catalog.templates;
  return rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, `${row[i]}`])));
}
