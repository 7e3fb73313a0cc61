// The wall: every live canvas. At /operator it has the controls too.

import { Client } from "../client/client.js";
import { doodle } from "../shared/doodles.js";
import { byId } from "../shared/dom.js";
import { Items } from "../shared/pictures.js";
import { notify, reason, showStatus } from "../shared/status.js";
import { throttled } from "../shared/throttle.js";
import { Controls } from "./controls.js";
import { fillingLayout, fixedLayout } from "./layout.js";
import { Tile } from "./tile.js";

const operator = location.pathname === "/operator";
const client = new Client(location.href, { page: operator ? "operator" : "wall" });
const items = new Items(client);
const layOut = (operator ? fixedLayout : fillingLayout)(byId("tiles"));
/** By canvas: its `tile` and `epoch`, and for the operator its `controls`. */
const canvases = new Map();
let moderation = { icons: false, hidden: [], blocked: [], unfit: {} };

function tileOf({ canvas, epoch }) {
  if (canvases.get(canvas)?.epoch !== epoch) {
    const tile = new Tile(canvas, items, operator, showTiles);
    const controls = operator ? new Controls(client, tile, canvas, epoch) : undefined;
    controls?.show(moderation);
    canvases.set(canvas, { tile, epoch, controls });
    showTiles();
  }
  return canvases.get(canvas).tile;
}

// Once for a burst of changes, such as all the canvases that a new connection brings.
const showTiles = throttled(50, () => {
  const tiles = [...canvases.values()].filter(({ tile }) => !tile.blank).map(({ tile }) => tile.element);
  layOut(tiles);
  document.body.classList.toggle("blank", !tiles.length);
});

for (const type of ["ink", "recognition", "retrieval"])
  client.on(type, (update) => tileOf(update)[type](update));
client.on("closed", ({ canvas }) => canvases.delete(canvas) && showTiles());
client.on("state", (state) => {
  if (state === "live" || state === "waiting") return;
  // The next connection brings what is still there.
  canvases.clear();
  showTiles();
});
client.on("moderation", (message) => {
  moderation = message;
  byId("icons").checked = message.icons;
  for (const { controls } of canvases.values()) controls?.show(moderation);
});
client.on("error", (error) => notify(reason(error)));
showStatus(client);

document.body.classList.toggle("operator", operator);
byId("icons").onclick = (event) => {
  // The box shows what the gateway has confirmed.
  event.preventDefault();
  client.send({ type: "moderate", icons: !moderation.icons });
};
doodle(byId("doodle"));
