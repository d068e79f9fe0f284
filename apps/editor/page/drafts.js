// Edits outlive a reload in the tab's storage, and a closed tab in the browser's. No file is made.
import { catalog } from "./catalog.js";
import { notify } from "./dialogs.js";
import { isChanged, listen, open, store } from "./store.js";

const KEPT_MOMENTS = 30;
const DELAY_MS = 200;

function key() {
  return JSON.stringify(["cornu-draft-1", catalog.folder, catalog.file || catalog.recording]);
}

/** What this tab last put in the browser's storage, or "". */
let shared = "";

function keepDraft() {
  const { flow, path, stamp, saved, scope } = store;
  const draft = { flow, path, stamp, saved, scope };
  /** @param {object} kept */
  const keepInTab = (kept) => sessionStorage.setItem(key(), JSON.stringify(kept));
  try {
    keepInTab(draft);
    // A tab that is left from an earlier launch must not put its old draft back as it closes.
    const text = isChanged() ? JSON.stringify(draft) : "";
    if (text && text !== shared) localStorage.setItem(key(), text);
    else if (!text && shared) localStorage.removeItem(key());
    shared = text;
  } catch (failure) {
    return notify("The browser cannot keep your edits over a reload; save them.", "warning");
  }
  try {
    const [past, future] = [store.past, store.future].map((all) => all.slice(-KEPT_MOMENTS));
    keepInTab({ ...draft, past, future });
  } catch (failure) {
    // There is no room for the history, but the flow is kept.
  }
}

/** Whether there was a draft to open. */
export function restoreDraft() {
  try {
    const draft = sessionStorage.getItem(key()) || localStorage.getItem(key());
    if (draft) open(JSON.parse(draft));
    return Boolean(draft);
  } catch (failure) {
    return false;
  }
}

export function startDrafts() {
  let timer = 0;
  keepDraft();
  listen(["flow", "scope"], () => {
    clearTimeout(timer);
    timer = setTimeout(keepDraft, DELAY_MS);
  });
  addEventListener("beforeunload", (event) => {
    // Text that is still being typed counts once its field is left.
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    keepDraft();
    // The next launch may find its port taken, and so have other storage.
    if (isChanged()) event.preventDefault();
  });
}
