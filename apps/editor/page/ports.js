// The ports that a node on the board shows, and which of them fit together.
import { applies } from "./applies.js";
import { typeNamed } from "./catalog.js";
import { endOf, holdsFlow, member, sourceOf, wiresOf } from "./graph.js";
import { resultOf, stateOf } from "./preview.js";
import { shown } from "./store.js";

/** Parameters that are there to be wired, and so always have a port. */
const OFTEN_WIRED = /^(switch\.condition|calculate\.[ab]|subflow\.enable)$/;

/** @param {string} name */
export function descriptorOf(name) {
  const { type } = shown().nodes[name];
  const state = stateOf(name);
  return (state && state.descriptor) || typeNamed(type);
}

/**
 * A wire to a port that does not exist still gets one, so that it can be seen and removed.
 * @param {Field[]} ports
 * @param {string[]} wired
 * @returns {Field[]}
 */
function withStrays(ports, wired) {
  const strays = [...new Set(wired)].filter((name) => !ports.some((port) => port.name === name));
  return [...ports, ...strays.map((name) => ({ name, type: "any" }))];
}

/** @param {string} name */
export function inputsOf(name) {
  const node = shown().nodes[name];
  const { type, inputs: wires } = node;
  const { inputs, parameters } = descriptorOf(name);
  const fed = parameters
    .filter((each) => !inputs.some((port) => port.name === each.name))
    .filter((each) => member(wires, each.name) || OFTEN_WIRED.test(`${type}.${each.name}`))
    .map((each) => ({ ...each, type: "scalar" }));
  const used = inputs.filter((port) => member(wires, port.name) || applies(node, port));
  return withStrays([...used, ...fed], Object.keys(wires || {}));
}

/** @param {End} input */
export function typeOfInput(input) {
  const port = inputsOf(input.node).find((each) => each.name === input.port);
  return port ? port.type : "scalar";
}

/**
 * The ports that a new node of this type has.
 * @param {string} type
 * @returns {{inputs: Field[], outputs: Field[]}}
 */
export function portsOfType(type) {
  const { inputs, outputs, parameters } = typeNamed(type);
  if (holdsFlow({ type }))
    return { inputs: [{ name: "image", type: "any" }], outputs: [{ name: "result", type: "any" }] };
  const fed = parameters.filter((each) => OFTEN_WIRED.test(`${type}.${each.name}`));
  return { inputs: [...inputs, ...fed.map((each) => ({ ...each, type: "scalar" }))], outputs };
}

/**
 * @param {string} name
 * @param {{from: End}[]} wires
 */
export function outputsOf(name, wires = wiresOf(shown())) {
  const named = wires.filter(({ from }) => from.node === name && from.port);
  /** @param {Field} port */
  const isShown = (port) =>
    applies(shown().nodes[name], port) || named.some(({ from }) => from.port === port.name);
  return withStrays(
    descriptorOf(name).outputs.filter(isShown),
    named.map(({ from }) => from.port),
  );
}

/**
 * The output with its port spelled out; null if there is none.
 * @param {End} output
 */
export function spelledOut(output) {
  if (!member(shown().nodes, output.node)) return null;
  const [first] = descriptorOf(output.node).outputs;
  return output.port ? output : first ? { node: output.node, port: first.name } : null;
}

/** @param {End} input */
export function feederOf(input) {
  const source = member(shown().nodes[input.node].inputs, input.port);
  return source ? spelledOut(endOf(source)) : null;
}

/**
 * How a file names the output.
 * @param {End} output
 */
export function shortSource(output) {
  const [first] = descriptorOf(output.node).outputs;
  return first && first.name === output.port ? output.node : sourceOf(output);
}

/**
 * What an output carries: image, table, scalar, or any until that is known.
 * @param {End} output
 */
export function cargoOf(output) {
  const port = descriptorOf(output.node).outputs.find((each) => each.name === output.port);
  const result = resultOf(output);
  return port && port.type !== "any" ? port.type : result ? result.type : "any";
}

/**
 * @param {string} cargo
 * @param {string} type of an input
 */
export function fits(cargo, type) {
  return cargo === type || cargo === "any" || type === "any";
}

/**
 * The outputs of the other nodes that fit an input.
 * @param {string} name
 * @param {string} type
 * @returns {End[]}
 */
export function outputsFor(name, type) {
  return Object.keys(shown().nodes)
    .filter((node) => node !== name)
    .flatMap((node) => descriptorOf(node).outputs.map((port) => ({ node, port: port.name })))
    .filter((output) => fits(cargoOf(output), type));
}
