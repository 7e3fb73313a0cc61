// The wall: every live canvas. At /operator it has the controls too.

import { Client } from "../client/client.js";
import { doodle } from "../shared/doodles.js";
import { appear, byId, html, setChildren, setText } from "../shared/dom.js";
import { Items } from "../shared/pictures.js";
import { notify, showStatus } from "../shared/status.js";
import { throttled } from "../shared/throttle.js";
import { Tile } from "./tile.js";
import { say } from "../shared/translation.js";

const operator = location.pathname === "/operator";
const link = new Client(location.href, { page: operator ? "operator" : "wall" });
const items = new Items(link);
const grid = byId("tiles");
/** By canvas: its `tile` and `epoch`, and for the operator a `button`. */
const canvases = new Map();
let moderation = { icons: false, hidden: [] };

function entry({ canvas, epoch }) {
  if (canvases.get(canvas)?.epoch !== epoch) {
    const made = { tile: new Tile(canvas, items), epoch };
    canvases.set(canvas, made);
    showTiles();
    if (operator) {
      made.button = made.tile.element.appendChild(html("button", { class: "hide" }));
      made.button.onclick = () =>
        link.send({ type: "moderate", canvas, epoch, hide: !isHidden(canvas, epoch) });
      showHiding(canvas, made);
    }
  }
  return canvases.get(canvas);
}

const isHidden = (name, opening) =>
  moderation.hidden.some(([canvas, epoch]) => canvas === name && epoch === opening);

function showHiding(canvas, { tile, epoch, button }) {
  const hidden = isHidden(canvas, epoch);
  tile.element.classList.toggle("hidden", hidden);
  setText(button, say(hidden ? "Show" : "Hide"));
  button.setAttribute("aria-label", `${button.textContent} ${canvas}`);
}

// Once for a burst of changes, such as all the canvases that a new connection brings.
const showTiles = throttled(50, () => {
  const tiles = [...canvases.values()].filter(({ tile }) => !tile.blank).map(({ tile }) => tile.element);
  for (const tile of tiles) if (!tile.isConnected) appear(tile);
  setChildren(grid, tiles);
  document.body.classList.toggle("blank", !tiles.length);
  arrange();
});

/** Takes the number of columns that makes the tiles largest. */
function arrange() {
  const count = grid.children.length || 1;
  const side = (columns) =>
    Math.min(grid.clientWidth / columns, grid.clientHeight / Math.ceil(count / columns) / 1.1);
  let columns = 1;
  for (let tried = 2; tried <= count; tried++) if (side(tried) > side(columns)) columns = tried;
  grid.style.setProperty("--side", `${Math.floor(side(columns)) - 1}px`);
  grid.style.setProperty("--columns", columns);
}

for (const type of ["ink", "recognition", "retrieval"]) {
  link.on(type, (update) => {
    const { tile } = entry(update);
    tile[type](update);
    if (tile.blank === tile.element.isConnected) showTiles();
  });
}
link.on("closed", ({ canvas }) => canvases.delete(canvas) && showTiles());
link.on("state", (state) => {
  if (state === "live" || state === "waiting") return;
  // The next connection brings what is still there.
  canvases.clear();
  showTiles();
});
link.on("moderation", (message) => {
  moderation = message;
  byId("icons").checked = message.icons;
  if (operator) canvases.forEach((held, canvas) => showHiding(canvas, held));
});
link.on("error", ({ message }) => notify(message));
showStatus(link);

document.body.classList.toggle("operator", operator);
byId("icons").onclick = (event) => {
  // The box shows what the gateway has confirmed.
  event.preventDefault();
  link.send({ type: "moderate", icons: !moderation.icons });
};
new ResizeObserver(arrange).observe(grid);
doodle(byId("doodle"));
