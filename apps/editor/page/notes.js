// Notes on the board. They lie in the flow's key `editor`, which changes no result.
import { camera, onGrid } from "./board.js";
import { button, follow, html, icon, part } from "./elements.js";
import { bound } from "./fields.js";
import { notesOf, setNotes } from "./graph.js";
import { edit, listen, shown } from "./store.js";

const WIDTH = 232;

/** @type {ReturnType<typeof noteCard>[]} */
const cards = [];

/**
 * @param {number} index
 * @param {Partial<Note> | null} change null removes the note
 * @param {object} [gesture]
 */
export function changeNote(index, change, gesture) {
  /** @type {(note: Note, i: number) => Note[]} */
  const changed = (note, i) => (i !== index ? [note] : change ? [{ ...note, ...change }] : []);
  edit((flow) => setNotes(flow, notesOf(flow).flatMap(changed)), gesture);
}

/** @param {number} index */
function noteCard(index) {
  const note = () => notesOf(shown())[index];
  const box = html("textarea", { "aria-label": "Note", placeholder: "A note", rows: 1 });
  const text = bound(box, () => note().text, (typed) => changeNote(index, { text: typed }));
  const remove = button("Delete the note", () => changeNote(index, null), icon("close"));
  const grip = html("header", {}, remove);
  const element = html("aside", { class: "note", "data-note": index }, grip, box);
  const grow = () => {
    box.style.height = "0";
    box.style.height = `${box.scrollHeight}px`;
  };
  box.addEventListener("input", grow);
  grip.addEventListener("pointerdown", (press) => {
    const [x, y] = note().at;
    if (press.button !== 0) return;
    follow(press, (_, dx, dy) =>
      changeNote(index, { at: onGrid([x + dx / camera.scale, y + dy / camera.scale]) }, press),
    );
  });
  const show = () => {
    element.style.width = `${WIDTH}px`;
    element.style.transform = `translate(${note().at[0]}px, ${note().at[1]}px)`;
    text.show();
    grow();
  };
  part("world").append(element);
  return { element, box, show };
}

function draw() {
  const { length } = notesOf(shown());
  for (const card of cards.splice(length)) card.element.remove();
  while (cards.length < length) cards.push(noteCard(cards.length));
  for (const card of cards) card.show();
}

/** What the notes cover of the board. */
export function noteBoxes() {
  draw();
  return notesOf(shown()).map(({ at: [left, top] }, index) => {
    return { left, top, right: left + WIDTH, bottom: top + cards[index].element.offsetHeight };
  });
}

/** @param {Point} at */
export function addNote(at = camera.under(camera.middle())) {
  edit((flow) => setNotes(flow, [...notesOf(flow), { at: onGrid(at), text: "" }]));
  cards[cards.length - 1].box.focus();
}

export function startNotes() {
  listen(["flow", "scope"], draw);
}
