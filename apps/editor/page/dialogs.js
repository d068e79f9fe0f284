// Notices, menus and questions.
import { around, button, html, icon, part } from "./elements.js";
import { messageOf } from "./server.js";

const NOTICE_MS = 5000;

/**
 * An error stays until it is closed or the next notice comes.
 * @param {string} text
 * @param {"done" | "warning" | "error"} kind
 */
export function notify(text, kind = "done") {
  const notice = html("p", { class: `notice ${kind}` }, html("span", {}, text));
  notice.append(button("Close", () => notice.remove(), icon("close")));
  part("notices").replaceChildren(notice);
  if (kind !== "error") setTimeout(() => notice.remove(), NOTICE_MS * (1 + text.length / 100));
}

/** @param {unknown} failure */
export function complain(failure) {
  notify(messageOf(failure), "error");
}

/**
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>} what it was closed with; "" for Escape
 */
export function present(dialog) {
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((done) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      done(dialog.returnValue);
    }),
  );
}

/**
 * Presents a dialog under a button or at a point, until something outside it is pressed.
 * @param {HTMLDialogElement} dialog
 * @param {HTMLElement | Point} place
 */
export function popUp(dialog, place) {
  dialog.addEventListener("pointerdown", (event) => {
    const box = dialog.getBoundingClientRect();
    const isInside = event.x >= box.left && event.x < box.right && event.y >= box.top;
    if (!around(event.target, "button") && !(isInside && event.y < box.bottom)) dialog.close();
  });
  dialog.addEventListener("contextmenu", (event) => event.preventDefault());
  const closed = present(dialog);
  const anchor = place instanceof HTMLElement ? place.getBoundingClientRect() : null;
  const [x, y] = anchor ? [anchor.left, anchor.bottom + 4] : /** @type {Point} */ (place);
  dialog.style.left = `${Math.min(x, innerWidth - dialog.offsetWidth - 8)}px`;
  dialog.style.top = `${Math.min(y, innerHeight - dialog.offsetHeight - 8)}px`;
  return closed;
}

/**
 * @param {HTMLElement | Point} place
 * @param {{title: string, note?: string, keys?: string, act: () => unknown}[]} choices
 */
export function menu(place, choices) {
  const buttons = choices.map(({ title, note, keys }, index) => {
    const hint = keys ? html("kbd", {}, keys) : html("small", {}, note || "");
    return button(title, () => dialog.close(`${index}`), html("b", {}, title), hint);
  });
  /** @type {HTMLDialogElement} */
  const dialog = html("dialog", { class: "menu" }, ...buttons);
  dialog.addEventListener("keydown", (event) => {
    const move = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    const current = buttons.findIndex((each) => each === document.activeElement);
    if (move) buttons[(current + move + buttons.length) % buttons.length].focus();
  });
  popUp(dialog, place).then((index) => index && choices[+index].act());
}

/**
 * @param {string} text
 * @param {string[]} answers the last is the likely one
 * @returns {Promise<string>} one of them, or "" to cancel
 */
export function question(text, answers) {
  const dialog = html("dialog", {}, html("p", {}, text));
  const buttons = answers.map((answer) => button(answer, () => dialog.close(answer)));
  buttons[buttons.length - 1].classList.add("primary");
  dialog.append(html("footer", {}, button("Cancel", () => dialog.close()), ...buttons));
  return present(dialog);
}
