// The pad: its parts, wired together.

import { Client, Ink, Sheet } from "../client/inkbus.js";
import { randomText } from "../client/random.js";
import { TOOLS } from "../client/tools.js";
import { byId, setText } from "../shared/dom.js";
import { doodle } from "../shared/doodles.js";
import { clearAfterPause } from "../shared/kiosk.js";
import { notify, reason, showStatus } from "../shared/status.js";
import { debounced } from "../shared/throttle.js";
import { say } from "../shared/translation.js";
import { followArrows, followShortcuts } from "./keyboard.js";
import { showLatency } from "./latency.js";
import { Results } from "./results.js";
import { saveDiagram, saveDrawing } from "./saving.js";
import { snapShapes } from "./snapping.js";
import { store, stored } from "./storage.js";
import { offerTeaching } from "./teaching.js";

// More guesses and results than are shown, since the gateway leaves out and merges some.
const MODES = {
  scene: { mode: "scene", top: 8, retrieve: true, results: 24, early: true },
  diagram: { mode: "diagram", top: 5 },
};

const kept = stored("drawing");
const ink = new Ink();
if (kept) ink.restore(kept.ink);
// A reload lifts the pen.
for (const { stroke, done } of ink.strokes) if (!done) ink.extend(stroke, []);

// The gateway derives the canvas's real name from the secret, so no other page can reach the canvas.
const client = new Client(location.href, { secret: stored("secret") ?? store("secret", randomText()) });
const canvas = client.canvas("pad", MODES[kept?.mode ?? "scene"], { ink, epoch: kept?.epoch });
const sheet = new Sheet(byId("sheet"), ink);
const results = new Results(client, canvas, sheet);
const snapAll = snapShapes(canvas, sheet);
const parkArrows = followArrows(sheet);
/** Unknown until the gateway's `welcome`. Only a pad that is no kiosk has kept a drawing. */
let kiosk = kept ? false : undefined;

function chooseTool(name) {
  document.body.dataset.tool = sheet.tool = name;
  for (const tool of Object.keys(TOOLS)) byId(tool).setAttribute("aria-pressed", tool === name);
}

function chooseMode(name) {
  document.body.dataset.mode = name;
  for (const mode of Object.keys(MODES)) byId(mode).setAttribute("aria-pressed", mode === name);
  if (canvas.options.mode === name) return;
  results.clear();
  canvas.options = MODES[name];
  snapAll();
  keep();
}

function enableButtons() {
  const { empty, canUndo, canRedo } = ink;
  document.body.classList.toggle("blank", empty);
  [byId("undo").disabled, byId("redo").disabled] = [!canUndo, !canRedo];
  for (const id of ["eraser", "lasso", "clear", "save", "export-svg", "export-excalidraw"])
    byId(id).disabled = empty;
  if (empty) chooseTool("pen");
}

function keep() {
  if (kiosk === false) store("drawing", { ink, epoch: canvas.epoch, mode: canvas.options.mode });
}

function clear() {
  if (!kiosk) return ink.erase(ink.strokes.map(({ stroke }) => stroke));
  // On a kiosk there is no way back to the last visitor's ink.
  canvas.reset();
  parkArrows();
  setText(byId("notice"), "");
  for (const element of document.querySelectorAll(".panel, .shelves div")) element.scrollTo(0, 0);
}

function save(format) {
  if (canvas.options.mode === "scene") saveDrawing(sheet, results.name);
  else saveDiagram(client, sheet, format).catch((error) => notify(reason(error)));
}

/** An older daemon has neither objects nor diagrams. */
async function offerModes() {
  const { modes = [] } = await client.request({ type: "describe" });
  byId("lasso").hidden = !modes.includes("scene");
  byId("modes").hidden = !modes.includes("diagram");
  if (byId("modes").hidden) chooseMode("scene");
}

client.on("welcome", ({ teach, pause }) => {
  if (pause && kiosk === false) canvas.reset();
  kiosk = Boolean(pause);
  document.body.classList.toggle("kiosk", kiosk);
  byId("teach").hidden = !teach;
  byId("save").hidden = kiosk;
  if (kiosk) store("drawing");
  keep();
});
client.on("state", (state) => state === "live" && offerModes().catch(() => {}));
client.on("replaced", ({ secret }) => store("secret", secret));
canvas.on("error", (error) => error.code === "search_failed" || notify(reason(error)));
sheet.on("full", () => notify(say("The sheet is full. Erase something to go on.")));
sheet.on("group", () => chooseTool("pen"));
ink.on("change", enableButtons);
// Writing a large drawing takes milliseconds, which the guess should not wait for.
ink.on("change", debounced(200, 2000, keep));
addEventListener("pagehide", keep);

for (const name of Object.keys(TOOLS)) byId(name).onclick = () => chooseTool(name);
for (const name of Object.keys(MODES)) byId(name).onclick = () => chooseMode(name);
byId("lasso").addEventListener("click", () => notify(say("Draw a loop around what belongs together.")));
byId("undo").onclick = () => ink.undo();
byId("redo").onclick = () => ink.redo();
byId("clear").onclick = clear;
byId("save").onclick = byId("export-svg").onclick = () => save("svg");
byId("export-excalidraw").onclick = () => save("excalidraw");
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = ({ target }) => (target === dialog || target.closest(".dismiss")) && dialog.close();
}

showStatus(client, canvas);
showLatency(canvas, sheet);
followShortcuts();
offerTeaching(client, canvas, () => results.chosen);
clearAfterPause(client, ink, () => {
  chooseMode("scene");
  clear();
});
doodle(byId("doodle"));
chooseTool("pen");
chooseMode(canvas.options.mode);
enableButtons();
