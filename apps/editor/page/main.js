import { startBoard } from "./board.js";
import { catalog, loadCatalog } from "./catalog.js";
import { complain, notify } from "./dialogs.js";
import { restoreDraft, startDrafts } from "./drafts.js";
import { openAtStart } from "./files.js";
import { startGestures } from "./gestures.js";
import { startInspector } from "./inspector.js";
import { startKeys } from "./keys.js";
import { startMenus } from "./menus.js";
import { startNotes } from "./notes.js";
import { startPalette } from "./palette.js";
import { startPreview } from "./preview.js";
import { setUp, startSetup } from "./setup.js";
import { isChanged, store } from "./store.js";
import { startToolbar } from "./toolbar.js";
import { startTransport } from "./transport.js";
import { startViewer } from "./viewer.js";

async function start() {
  await loadCatalog();
  startToolbar();
  startPalette();
  startViewer();
  startBoard();
  startInspector();
  startTransport();
  startPreview();
  startGestures();
  startKeys();
  startMenus();
  startNotes();
  startSetup();
  if (!restoreDraft()) await openAtStart(catalog.file);
  else if (isChanged()) notify("Your unsaved edits are back.");
  // The file may have been changed elsewhere since.
  else if (store.path) await openAtStart(store.path);
  startDrafts();
  if (catalog.recording && !Object.keys(store.flow.nodes).length) await setUp(catalog.recording);
}

start().catch(complain);
