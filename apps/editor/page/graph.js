// Reading and changing a flow. It stays the plain JSON of its file, so unknown keys are kept.

/**
 * A node may be called "constructor", so inherited members must not count.
 * @template T
 * @param {Record<string, T> | undefined} record
 * @param {string} key
 */
export function member(record, key) {
  return record && Object.prototype.hasOwnProperty.call(record, key) ? record[key] : undefined;
}

/**
 * @template T
 * @param {T} value
 * @returns {T}
 */
export function copyOf(value) {
  return JSON.parse(JSON.stringify(value));
}

/**
 * @param {string} source NODE or NODE.OUTPUT
 * @returns {End} whose port is "" for the first output
 */
export function endOf(source) {
  const [node, ...port] = source.split(".");
  return { node, port: port.join(".") };
}

/** @param {End} end */
export function sourceOf(end) {
  return end.port ? `${end.node}.${end.port}` : end.node;
}

/** @param {Flow} flow */
export function wiresOf(flow) {
  return Object.entries(flow.nodes).flatMap(([node, { inputs }]) =>
    Object.entries(inputs || {}).map(([port, from]) => ({ from: endOf(from), to: { node, port } })),
  );
}

/**
 * @param {FlowNode} node
 * @param {"inputs" | "parameters"} kind
 * @param {string} name
 * @param {Value | undefined} value undefined removes the entry
 */
export function setEntry(node, kind, name, value) {
  /** @type {Record<string, Value | undefined>} */
  const entries = { ...node[kind], [name]: value };
  if (value === undefined) delete entries[name];
  if (Object.keys(entries).length) Object.assign(node, { [kind]: entries });
  else delete node[kind];
}

/**
 * A wire takes the place of a parameter's value.
 * @param {Flow} flow
 * @param {End} to
 * @param {string | undefined} source undefined removes the wire
 */
export function setWire(flow, to, source) {
  setEntry(flow.nodes[to.node], "inputs", to.port, source);
  if (source) setEntry(flow.nodes[to.node], "parameters", to.port, undefined);
}

/**
 * @param {string} wanted
 * @param {string[]} taken
 */
export function freeName(wanted, taken) {
  let name = wanted;
  for (let count = 2; taken.includes(name); count++) name = wanted.replace(/\d*$/, `${count}`);
  return name;
}

/** @param {FlowNode} node */
export function holdsFlow(node) {
  return node.type === "subflow" || node.type === "repeat";
}

/**
 * @param {string} type
 * @param {Point} at
 * @returns {FlowNode}
 */
export function newNode(type, at) {
  if (!holdsFlow({ type })) return { type, at };
  /** @type {FlowNode} */
  const result = { type: "output", at: [520, 0], inputs: { value: "image" } };
  if (type === "repeat") result.parameters = { feeds: "image" };
  return { type, at, flow: { nodes: { image: { type: "input", at: [0, 0] }, result } } };
}

/**
 * A subflow's inside is in a file or in the node, never in both.
 * @param {FlowNode} node
 * @param {string} name
 * @param {Value | undefined} value
 */
export function setParameter(node, name, value) {
  setEntry(node, "parameters", name, value);
  if (!holdsFlow(node) || name !== "file") return;
  if (value) delete node.flow;
  else node.flow = node.flow || newNode(node.type, [0, 0]).flow;
}

/**
 * @param {Flow} flow
 * @param {string[]} names
 */
export function removeNodes(flow, names) {
  for (const { from, to } of wiresOf(flow))
    if (names.includes(from.node)) setWire(flow, to, undefined);
  for (const name of names) delete flow.nodes[name];
}

/**
 * @template T
 * @param {Record<string, T>} record
 * @param {string} old
 * @param {string} name
 */
function withKeyRenamed(record, old, name) {
  return Object.fromEntries(Object.entries(record).map(([k, v]) => [k === old ? name : k, v]));
}

/**
 * @param {Flow} flow
 * @param {string} old
 * @param {string} name
 */
export function renameNode(flow, old, name) {
  for (const { from, to } of wiresOf(flow))
    if (from.node === old) setWire(flow, to, sourceOf({ ...from, node: name }));
  for (const node of Object.values(flow.nodes))
    if (node.type === "output" && member(node.parameters, "feeds") === old)
      setEntry(node, "parameters", "feeds", name);
  flow.nodes = withKeyRenamed(flow.nodes, old, name);
}

/**
 * Keeps a subflow's wires when one of its nodes `input` or `output` gets another name.
 * @param {Flow} outer
 * @param {End} old
 * @param {string} name
 * @param {string} type of the renamed node
 */
export function renamePort(outer, old, name, type) {
  const holder = outer.nodes[old.node];
  if (type === "input" && holder.inputs)
    holder.inputs = withKeyRenamed(holder.inputs, old.port, name);
  for (const { from, to } of type === "output" ? wiresOf(outer) : [])
    if (sourceOf(from) === sourceOf(old)) setWire(outer, to, sourceOf({ ...old, port: name }));
}

/**
 * Adds nodes under free names. Wires among them follow; those from outside stay if they can.
 * @param {Flow} flow
 * @param {Flow} added is changed
 */
export function merge(flow, added) {
  for (const { from, to } of wiresOf(added))
    if (!member(added.nodes, from.node) && !member(flow.nodes, from.node))
      setWire(added, to, undefined);
  const present = Object.keys(flow.nodes);
  for (const name of Object.keys(added.nodes).filter((each) => present.includes(each)))
    renameNode(added, name, freeName(name, [...present, ...Object.keys(added.nodes)]));
  flow.nodes = { ...flow.nodes, ...added.nodes };
  return Object.keys(added.nodes);
}

/**
 * Those in subflows too.
 * @param {Flow} flow
 * @returns {FlowNode[]}
 */
export function allNodes(flow) {
  return Object.values(flow.nodes).flatMap((node) => [
    node,
    ...(node.flow ? allNodes(node.flow) : []),
  ]);
}

/**
 * These nodes and all that feed them.
 * @param {Flow} flow
 * @param {string[]} names
 * @param {boolean} loops whether to go on through the value of a delay
 */
export function ancestorsOf(flow, names, loops = true) {
  const found = new Set(names);
  for (const name of found) {
    const { type, inputs = {} } = flow.nodes[name];
    for (const [port, source] of Object.entries(inputs)) {
      const isDelayed = type === "delay" && port === "value";
      const { node } = endOf(source);
      if ((loops || !isDelayed) && member(flow.nodes, node)) found.add(node);
    }
  }
  return found;
}

/**
 * Any program may have filled the key `editor`, so only what has the form of a note counts.
 * @param {Flow} flow
 * @returns {Note[]}
 */
export function notesOf({ editor }) {
  const notes = editor && Array.isArray(editor.notes) ? editor.notes : [];
  return notes.filter((note) => note && typeof note.text === "string" && isPlace(note.at));
}

/**
 * @param {Flow} flow
 * @param {Note[]} notes
 */
export function setNotes(flow, notes) {
  flow.editor = { ...flow.editor, notes };
  if (!notes.length) delete flow.editor.notes;
  if (!Object.keys(flow.editor).length) delete flow.editor;
}

/** @param {unknown} value */
function isPlace(value) {
  return Array.isArray(value) && value.length === 2 && value.every(Number.isFinite);
}

/** @param {unknown} value */
function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * A file may spell a parameter as its flag, with "-", but the forms go by "_".
 * @template T
 * @param {Record<string, T>} record
 */
function withUnderscores(record) {
  return Object.fromEntries(Object.entries(record).map(([k, v]) => [k.replace(/-/g, "_"), v]));
}

/**
 * Parses a flow, and refuses what the page could not draw. The server judges the rest.
 * @param {string} text
 * @returns {Flow}
 */
export function parseFlow(text) {
  /** @param {Flow} flow */
  const check = (flow) => {
    if (!isRecord(flow) || !isRecord(flow.nodes)) throw new Error("a flow needs an object 'nodes'");
    for (const [name, node] of Object.entries(flow.nodes)) {
      const isSound =
        isRecord(node) &&
        [node.type, node.label || ""].every((each) => typeof each === "string") &&
        [node.inputs || {}, node.parameters || {}].every(isRecord) &&
        Object.values(node.inputs || {}).every((source) => typeof source === "string") &&
        (!node.at || isPlace(node.at));
      if (!isSound) throw new Error(`${name}: its type, label, place or wires are malformed`);
      if (node.parameters) node.parameters = withUnderscores(node.parameters);
      if (node.inputs && !holdsFlow(node)) node.inputs = withUnderscores(node.inputs);
      if (node.flow) check(node.flow);
    }
    return flow;
  };
  return check(JSON.parse(text));
}
