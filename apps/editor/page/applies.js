// Fields that only some methods use: those with a rule such as "method=fit|quick".
import { typeNamed } from "./catalog.js";
import { member, setEntry } from "./graph.js";
import { listen } from "./store.js";

/** @type {Map<string, Value>} values that a change of method put aside, by NODE.PARAMETER */
const idleValues = new Map();
listen(["opened"], () => idleValues.clear());

/**
 * As cornu_operation_applies. What a wire decides may change, and so counts as used.
 * @param {FlowNode} node
 * @param {Field} field
 */
export function applies(node, field) {
  const [name, allowed] = (field.applies || "").split("=");
  const decider = typeNamed(node.type).parameters.find((each) => each.name === name);
  if (!decider || member(node.inputs, name)) return true;
  const given = member(node.parameters, name);
  const text = `${given === undefined ? decider.default || "" : given}`.toLowerCase();
  if (!allowed) return text !== "" && text !== "auto";
  const value = decider.type === "flag" ? `${/^(true|yes|on|1)$/.test(text)}` : text;
  return allowed.split("|").includes(value);
}

/**
 * Takes out the values that a parameter's change has made idle, and brings back those it needs.
 * @param {FlowNode} node
 * @param {string} whole its whole name
 * @param {string} changed
 */
export function followMethod(node, whole, changed) {
  for (const field of typeNamed(node.type).parameters) {
    if ((field.applies || "").split("=")[0] !== changed) continue;
    const [key, value] = [`${whole}.${field.name}`, member(node.parameters, field.name)];
    if (applies(node, field)) {
      if (value === undefined) setEntry(node, "parameters", field.name, idleValues.get(key));
      idleValues.delete(key);
    } else if (value !== undefined) {
      idleValues.set(key, value);
      setEntry(node, "parameters", field.name, undefined);
    }
  }
}
