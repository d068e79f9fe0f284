// The bar at the top: files, history, and running the flow for good.
import { catalog } from "./catalog.js";
import { complain, menu, notify } from "./dialogs.js";
import { button, html, icon, part } from "./elements.js";
import { chooseAndOpen, chooseRecording, examples, newFlow, save, saveAs } from "./files.js";
import { cellText, counted } from "./format.js";
import { allNodes, member } from "./graph.js";
import { leaveToReplace, noteWritten } from "./overwrite.js";
import { nameOf } from "./paths.js";
import { interrupt, preview, restart } from "./preview.js";
import { ask, freshNumber } from "./server.js";
import { isChanged, listen, redo, store, undo } from "./store.js";

const POLL_MS = 300;

/** The run that is under way, or 0. */
let task = 0;

/**
 * @param {{done: number, rate: number | null, skipped: number, ended: boolean,
 *   warnings: string[], computed: number, recalled: number}} outcome
 */
function report({ done, rate, skipped, ended, warnings, computed, recalled }) {
  if (!ended) return notify("Stopped. No file was written.", "warning");
  const sinks = allNodes(store.flow).filter((node) => /^(write|report|archive)$/.test(node.type));
  const paths = sinks.flatMap((node) => member(node.parameters, "path") || []);
  const lines = [`Ran ${counted(done, "step")}${rate ? `, ${cellText(rate, 3)} per second` : ""}.`];
  if (recalled) lines.push(`${recalled} of ${recalled + computed} results were at hand.`);
  if (skipped) lines.push(`Skipped ${counted(skipped, "damaged frame")}.`);
  if (paths.length) lines.push(`Results: ${paths.join(", ")}`);
  if (!sinks.length) lines.push("Add a node “write” to keep the results.");
  notify([...lines, ...warnings].join("\n"), skipped || warnings.length ? "warning" : "done");
}

/** @param {HTMLButtonElement} pressed */
async function runOrStop(pressed) {
  if (task) return ask("stop", { task }).catch(complain);
  const flow = { path: store.path, text: JSON.stringify(store.flow) };
  pressed.disabled = true;
  const replace = await leaveToReplace(flow).catch(complain);
  pressed.disabled = false;
  if (replace) startRun(pressed, flow, replace);
}

/**
 * @param {HTMLButtonElement} pressed
 * @param {{path: string, text: string}} flow
 * @param {Record<string, number>} replace
 */
function startRun(pressed, flow, replace) {
  task = freshNumber();
  const face = [...pressed.childNodes];
  const label = html("span", {}, "Stop");
  pressed.replaceChildren(icon("stop"), label);
  const poll = setInterval(async () => {
    const { done, total } = await ask("progress").catch(() => ({ done: 0, total: 0 }));
    label.textContent = `Stop · ${done}${total ? ` of ${total}` : ""}`;
  }, POLL_MS);
  preview.isPlaying = false;
  interrupt();
  const request = { task, ...flow, replace };
  const finish = () => {
    clearInterval(poll);
    pressed.replaceChildren(...face);
    task = 0;
    // The run has closed the preview, to have its memory and its camera.
    restart(preview.step);
  };
  ask("run", request)
    .then((outcome) => noteWritten(flow, replace).then(() => report(outcome)))
    .catch(complain)
    .finally(finish);
}

export function startToolbar() {
  const name = html("span", { class: "name" });
  const back = button("Undo (Ctrl+Z)", undo, icon("undo"));
  const forth = button("Redo (Ctrl+Shift+Z)", redo, icon("redo"));
  const run = button("Run the whole flow and write its files", runOrStop, icon("play"), "Run");
  run.classList.add("primary");
  part("toolbar").append(
    html("h1", { title: catalog.version }, html("img", { src: "logo.svg", alt: "" }), "Cornu"),
    button("New", newFlow),
    button("Open (Ctrl+O)", chooseAndOpen, "Open"),
    button("Build a flow for a recording", chooseRecording, "Recording"),
    button("Save (Ctrl+S)", save, "Save"),
    button("Save as", saveAs),
    button("Examples", (pressed) => menu(pressed, examples()), "Examples", icon("down")),
    html("hr"),
    back,
    forth,
    name,
    html("span", { class: "device", title: catalog.device_name }, catalog.device),
    run,
  );
  listen(["flow", "scope"], () => {
    name.textContent = store.path || store.flow.title || "Untitled";
    name.classList.toggle("changed", isChanged());
    document.title = `${isChanged() ? "• " : ""}${nameOf(name.textContent)} – Cornu`;
    back.disabled = !store.past.length;
    forth.disabled = !store.future.length;
  });
}
