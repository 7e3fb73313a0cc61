// The pad: its parts, wired together.

import { Canvas } from "./canvas.js";
import { doodle } from "../shared/doodles.js";
import { byId, setText } from "../shared/dom.js";
import { Drawing } from "./drawing.js";
import { Gallery } from "./gallery.js";
import { Guesses } from "./guesses.js";
import { followArrows, followShortcuts } from "./keyboard.js";
import { clearAfterPause } from "./kiosk.js";
import * as latency from "./latency.js";
import { Link, randomText } from "../shared/link.js";
import { renewSecret, secret, storedInk, storeInk } from "./storage.js";
import { Items } from "../shared/pictures.js";
import { followPointers } from "./pointers.js";
import { saveAsSvg } from "./saving.js";
import { Sheet } from "./sheet.js";
import { notify, showStatus } from "../shared/status.js";
import { offerTeaching } from "./teaching.js";
import * as tools from "./tools.js";
import { say } from "../shared/translation.js";

const link = new Link(() => ({ page: "pad", secret: secret() }));
const drawing = new Drawing();
const sheet = new Sheet(byId("sheet"), drawing);
const guesses = new Guesses();
const gallery = new Gallery(new Items(link), drawing);
const canvas = new Canvas(link, drawing, {
  recognition(result) {
    guesses.show(result, drawing.penDown);
    latency.shown(result.seq);
  },
  retrieval: (result) => gallery.show(result),
});
/** The gateway's `welcome`, once there has been one. A kiosk's has a `pause`. */
let settings;
let tool;

function choose(name) {
  tool = tools[name];
  document.body.dataset.tool = name;
  for (const other of Object.keys(tools)) byId(other).setAttribute("aria-pressed", other === name);
}

function showState() {
  document.body.classList.toggle("blank", drawing.empty);
  const able = { undo: drawing.canUndo, redo: drawing.canRedo, clear: !drawing.empty, save: !drawing.empty };
  for (const [id, can] of Object.entries(able)) byId(id).disabled = !can;
  if (drawing.empty) {
    guesses.clear();
    gallery.clear();
    latency.reset();
  }
}

function store() {
  if (!settings) return;
  const keep = !settings.pause && !drawing.empty;
  storeInk(keep && { epoch: canvas.epoch, seq: canvas.seq, lines: drawing.lines });
}

function clear() {
  choose("pen");
  if (!settings?.pause) return drawing.erase(() => true);
  // On a kiosk there is no way back to the last visitor's ink.
  drawing.reset();
  canvas.epoch = randomText();
  parkArrows();
  setText(byId("notice"), "");
  for (const element of document.querySelectorAll(".panel, .shelves")) element.scrollTo(0, 0);
}

link.on("welcome", (welcome) => {
  const stored = !settings && !welcome.pause && drawing.empty && storedInk();
  settings = welcome;
  byId("teach").hidden = !welcome.teach;
  byId("save").hidden = Boolean(welcome.pause);
  if (stored) {
    [canvas.epoch, canvas.seq] = [stored.epoch, stored.seq];
    drawing.reset(stored.lines);
  }
  store();
});
// A copy of this tab has taken its secret, and so its canvas.
link.on("replaced", renewSecret);
link.on("state", latency.reset);
showStatus(link);

drawing.on("change", showState);
drawing.on("change", () => drawing.penDown || store());
drawing.on("full", () => notify(say("The sheet is full. Erase something to go on.")));
addEventListener("pagehide", store);

for (const name of Object.keys(tools)) byId(name).onclick = () => choose(name);
byId("undo").onclick = () => drawing.undo();
byId("redo").onclick = () => drawing.redo();
byId("clear").onclick = clear;
byId("save").onclick = () => saveAsSvg(drawing.lines, byId("best").textContent);
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = ({ target }) => (target === dialog || target.closest(".dismiss")) && dialog.close();
}

followPointers(
  sheet,
  drawing,
  () => tool,
  (time) => latency.lifted(time, canvas.seq),
);
const parkArrows = followArrows(sheet, drawing, () => tool);
followShortcuts();
offerTeaching(link, drawing, canvas);
clearAfterPause(() => settings?.pause, drawing, clear);
doodle(byId("doodle"));
choose("pen");
showState();
