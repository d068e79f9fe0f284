// New, open and save.
import { browse } from "./browse.js";
import { catalog, typeNamed } from "./catalog.js";
import { complain, notify, question } from "./dialogs.js";
import { allNodes, copyOf, member, parseFlow, setEntry } from "./graph.js";
import { placeNodes } from "./layout.js";
import { folderOf, joined, nameOf, seenFrom } from "./paths.js";
import { ask, CONFLICT, hasStatus, messageOf, NOT_FOUND } from "./server.js";
import { setUp } from "./setup.js";
import { announce, enter, isChanged, open, shown, store } from "./store.js";

function openBlank(path = "") {
  open({ flow: { cornu_flow: 1, nodes: {} }, path });
}

/** @param {string} path */
async function openFile(path) {
  const file = await ask("read", { path });
  open({ flow: placeNodes(parseFlow(file.text)), path: file.path, stamp: file.stamp });
}

/**
 * A file that cannot be opened leaves a flow without a name, so that a save cannot replace it.
 * @param {string} path
 */
export async function openAtStart(path) {
  if (!path) return openBlank();
  await openFile(path).catch((failure) => {
    openBlank(hasStatus(failure, NOT_FOUND) ? path : "");
    if (!store.path) complain(failure);
  });
}

/**
 * Keeps the flow's paths leading to the same files from another folder.
 * @param {Flow} flow
 * @param {string} from
 * @param {string} to
 */
function moveFlow(flow, from, to) {
  for (const node of from === to ? [] : allNodes(flow))
    for (const field of typeNamed(node.type).parameters) {
      const value = member(node.parameters, field.name);
      if (typeof value !== "string" || value === "-" || value === "") continue;
      if (field.path || (field.file && /[./]/.test(value) && !/[\n{]/.test(value)))
        setEntry(node, "parameters", field.name, seenFrom(to, joined(from, value)));
    }
  return flow;
}

/**
 * @param {string} path
 * @returns {Promise<boolean>} whether it was saved
 */
async function write(path, replace = false) {
  /** @param {Flow} flow */
  const moved = (flow) => moveFlow(flow, folderOf(store.path), folderOf(path));
  const text = JSON.stringify(moved(copyOf(store.flow)));
  try {
    const stamp = path === store.path ? store.stamp : "";
    const file = await ask("save", { path, text, stamp, replace });
    moved(store.flow);
    for (const moment of [...store.past, ...store.future])
      moment.text = JSON.stringify(moved(JSON.parse(moment.text)));
    Object.assign(store, { path: file.path, stamp: file.stamp, saved: text });
    announce("flow");
    notify(`Saved ${file.path}`);
    return true;
  } catch (failure) {
    if (!hasStatus(failure, CONFLICT)) complain(failure);
    else if (await question(`${messageOf(failure)}.`, ["Replace"])) return write(path, true);
    return false;
  }
}

/** @type {Promise<unknown>} */
let lastSave = Promise.resolve();

/**
 * A save waits for the one before it, whose stamp it needs.
 * @param {string} path
 */
function saveTo(path) {
  const saved = lastSave.then(() => write(path));
  lastSave = saved;
  return saved;
}

export async function saveAs() {
  const path = await browse({
    title: "Save the flow",
    verb: "Save",
    folder: folderOf(store.path),
    name: nameOf(store.path) || "flow.json",
    flowsOnly: true,
  });
  return Boolean(path) && saveTo(/\.json$/i.test(path) ? path : `${path}.json`);
}

export function save() {
  return store.path ? saveTo(store.path) : saveAs();
}

async function mayLeave() {
  if (!isChanged()) return true;
  const answer = await question("This flow has changes that are not saved.", ["Discard", "Save"]);
  return answer === "Save" ? save() : answer === "Discard";
}

export async function newFlow() {
  if (await mayLeave()) openBlank();
}

export async function chooseAndOpen() {
  const folder = folderOf(store.path);
  const path = await browse({ title: "Open a flow", verb: "Open", folder, flowsOnly: true });
  if (path && (await mayLeave())) await openFile(path).catch(complain);
}

export async function chooseRecording() {
  const path = await browse({ title: "Open a recording", verb: "Open", folder: "" });
  if (path && (await mayLeave())) await setUp(path).catch(complain);
}

/**
 * Shows what a subflow holds. One that is kept in a file is opened in place of this flow.
 * @param {string} name
 */
export async function openInside(name) {
  const node = shown().nodes[name];
  const file = member(node.parameters, "file");
  if (node.flow) return enter([...store.scope, name]);
  if (!file) return;
  const path = joined(folderOf(store.path), `${file}`);
  if (await mayLeave()) await openFile(path).catch(complain);
}

/** The choices of the menu of examples. */
export function examples() {
  return catalog.examples.map(({ name, text }) => {
    const flow = placeNodes(parseFlow(text));
    const act = async () => (await mayLeave()) && open({ flow });
    return { title: flow.title || name, note: flow.note, act };
  });
}
