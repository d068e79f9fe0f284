// Choosing a file in the editor's folder.
import { catalog } from "./catalog.js";
import { present } from "./dialogs.js";
import { button, html, icon } from "./elements.js";
import { folderOf, joined, nameOf } from "./paths.js";
import { ask, messageOf } from "./server.js";

const naturally = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {object} wish
 * @param {string} wish.title
 * @param {string} wish.verb
 * @param {string} wish.folder where to start
 * @param {string} [wish.name]
 * @param {boolean} [wish.flowsOnly] otherwise, a folder may be chosen too
 * @returns {Promise<string>} a path from the editor's folder, or "" to cancel
 */
export function browse({ title, verb, folder, name = "", flowsOnly = false }) {
  const place = html("p", { class: "place" });
  const list = html("div", { class: "files" });
  const hint = flowsOnly ? "Name" : "Name or pattern; none for the whole folder";
  const typed = html("input", { value: name, placeholder: hint, autofocus: "" });
  const dialog = html("dialog", { class: "browse" });
  const accept = html("button", { class: "primary" }, verb);
  const footer = html("footer", {}, typed, button("Cancel", () => dialog.close()), accept);
  const form = html("form", {}, html("h2", {}, title), place, list, footer);
  dialog.append(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (typed.value || !flowsOnly) dialog.close(joined(folder, typed.value) || ".");
  });

  /** @param {string} file */
  function fileEntry(file) {
    const entry = button(file, () => (typed.value = file), icon("file"), file);
    entry.addEventListener("dblclick", () => accept.click());
    return entry;
  }

  /** @param {string} path */
  async function visit(path) {
    /** @type {{path: string, folders: string[], files: string[]}} */
    const listing = await ask("list", { path });
    folder = listing.path;
    place.textContent = joined(nameOf(catalog.folder), folder);
    const folders = [...(folder ? [".."] : []), ...listing.folders.sort(naturally)];
    const files = listing.files.filter((file) => !flowsOnly || /\.json$/i.test(file));
    list.replaceChildren(
      ...folders.map((each) => {
        const target = each === ".." ? folderOf(folder) : joined(folder, each);
        return button(each, () => tryVisit(target), icon("folder"), each);
      }),
      ...files.sort(naturally).map(fileEntry),
    );
  }

  /** @param {string} path */
  function tryVisit(path) {
    visit(path).catch((failure) => (place.textContent = messageOf(failure)));
  }

  tryVisit(folder);
  const chosen = present(dialog);
  typed.select();
  return chosen;
}
