// The questions that turn a recording into a ready flow.
import { catalog, typeNamed } from "./catalog.js";
import { complain, notify, present } from "./dialogs.js";
import { button, html } from "./elements.js";
import { controlFor, Setting } from "./fields.js";
import { suggestRange } from "./focusing.js";
import { row } from "./form.js";
import { counted, sizeText } from "./format.js";
import { setNotes } from "./graph.js";
import { resultOf } from "./preview.js";
import { addResults, detectionFlow, sortFiles } from "./recording.js";
import { ask, freshNumber, messageOf } from "./server.js";
import { listen, open, select, store } from "./store.js";
import { view } from "./viewer.js";

/** @typedef {import("./recording.js").Answers} Answers */

/** Each one's name, title and hint. Those that holo.detect has no parameter for are paths. */
const QUESTIONS = [
  ["frames", "Frames", ""],
  ["background", "Background", "none, median, or a file"],
  ["dark", "Dark frame", "none"],
  ["wavelength", "Wavelength in vacuum", ""],
  ["pixel", "Pixel, in the object", ""],
  ["index", "Index of the medium", ""],
  ["source_distance", "Distance of a point source", "plane wave"],
  ["z", "Range of z; leave it empty to find it", ""],
  ["method", "Method; fit is the most accurate", ""],
];

/** A parameter of the flow that is still to be made. */
class Answer extends Setting {
  /**
   * @param {Field} field
   * @param {Answers} answers
   * @param {(name: string) => void} changed
   */
  constructor(field, answers, changed) {
    super("", field);
    this.answers = answers;
    this.changed = changed;
  }

  text() {
    return this.answers[this.field.name] || "";
  }

  folder() {
    return "";
  }

  /** @param {Value} value */
  set(value) {
    this.answers[this.field.name] = `${value}`;
    this.changed(this.field.name);
  }
}

/**
 * The first frame, and how many there are. The detector lacks its optics, and so does not run.
 * @param {Answers} answers
 * @returns {Promise<{total: number | null, results: ImageResult[]}>}
 */
function lookAt({ frames, background, dark }) {
  const file = background === "median" ? "" : background;
  const flow = detectionFlow({ frames, dark, background: file });
  return ask("probe", { text: JSON.stringify(flow), output: "frames" });
}

/**
 * @param {Answers} answers
 * @param {string} recording
 * @param {number} task
 */
async function readyFlow(answers, recording, task) {
  const { total } = await lookAt(answers);
  const flow = detectionFlow(answers);
  const range = answers.z ? null : await suggestRange(flow, ["particles"], { path: "", task });
  const { particles } = flow.nodes;
  if (range) particles.parameters = { ...particles.parameters, z: range.z };
  addResults(flow, recording, total !== 1);
  const advice = "The method quick gives a first look; choose fit for the most accurate results.";
  const lines = [range && range.account, answers.method === "quick" && advice].filter(Boolean);
  if (lines.length) setNotes(flow, [{ at: [300, 480], text: lines.join("\n\n") }]);
  return { flow, account: lines.join("\n") };
}

/** Whether the viewer is to open on the first particles; anything that the user does ends that. */
let awaitsParticles = false;

/**
 * @param {Flow} flow
 * @param {string} name of the node to select
 */
function openNew(flow, name) {
  open({ flow, saved: "" });
  select([name]);
  awaitsParticles = name === "particles";
}

/** @param {string} recording a file, a folder or a pattern, from the editor's folder */
export async function setUp(recording) {
  const { answers, unused } = await sortFiles(recording);
  // On a CPU, the fit may take minutes to learn the optics before it shows anything.
  if (catalog.device === "cpu") answers.method = "quick";
  const task = freshNumber();
  const found = html("p", { class: "found" });
  const trouble = html("p", { class: "trouble failed" });
  const doubt =
    `Not in the median, and perhaps among the frames: ${unused.join(", ")}. ` +
    "Put each kind of file in a folder of its own.";
  const accept = html("button", { class: "primary" });
  const dialog = html("dialog", { class: "setup" });

  const describe = () =>
    lookAt(answers).then(
      ({ total, results: [first] }) => {
        const pixel = first.metadata.pixel_um;
        found.textContent = `${counted(total || 0, "frame")} of ${sizeText(first)}`;
        if (pixel) found.append(`; the file gives a pixel of ${+pixel.toPrecision(6)} µm`);
        trouble.textContent = "";
      },
      (failure) => ([found.textContent, trouble.textContent] = ["", messageOf(failure)]),
    );
  /** @param {string} name */
  const changed = (name) => {
    for (const control of controls) control.show();
    if (!parameters.some((field) => field.name === name)) describe();
  };
  const { parameters } = typeNamed("holo.detect");
  const controls = QUESTIONS.map(([name, title, hint]) => {
    const known = parameters.find((field) => field.name === name);
    // Without a maximum, a number gets no slider.
    const field = known ? { ...known, maximum: undefined } : { name, type: "text", path: "true" };
    const answer = new Answer(hint ? { ...field, default: hint } : field, answers, changed);
    const made = row(title, controlFor(answer), known && known.help);
    made.element.dataset.question = name;
    return made;
  });

  /** @param {boolean} isBusy */
  function showBusy(isBusy) {
    accept.disabled = isBusy;
    if (isBusy) accept.replaceChildren(html("i", { class: "spinner" }), "Focusing");
    else accept.replaceChildren("Find the particles");
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const lacking = ["wavelength", "pixel"].filter((name) => !answers[name]);
    trouble.textContent = lacking.length ? `Give the ${lacking.join(" and the ")}.` : "";
    if (lacking.length || accept.disabled) return;
    showBusy(true);
    try {
      const { flow, account } = await readyFlow({ ...answers }, recording, task);
      if (!dialog.open) return;
      dialog.close("done");
      openNew(flow, "particles");
      if (account) notify(account);
    } catch (failure) {
      trouble.textContent = messageOf(failure);
      showBusy(false);
    }
  }

  const plain = button("No holograms: only read the frames", () => {
    dialog.close();
    openNew({ cornu_flow: 1, nodes: { frames: detectionFlow(answers).nodes.frames } }, "frames");
  });
  const form = html(
    "form",
    {},
    html("h2", {}, "Particles from holograms"),
    found,
    unused.length ? html("p", { class: "unused" }, doubt) : "",
    html("div", { class: "questions" }, ...controls.map((control) => control.element)),
    trouble,
    html("footer", {}, plain, button("Cancel", () => dialog.close()), accept),
  );
  form.addEventListener("submit", submit);
  dialog.append(form);
  changed("frames");
  showBusy(false);
  const closed = present(dialog);
  /** @type {HTMLElement} */ (form.querySelector("[name=wavelength]")).focus();
  if (!(await closed)) ask("stop", { task }).catch(complain);
}

export function startSetup() {
  listen(["flow", "selection", "scope"], () => (awaitsParticles = false));
  listen(["results"], () => {
    if (awaitsParticles && resultOf({ node: store.selection[0], port: "particles" }))
      view(store.selection[0]);
  });
}
