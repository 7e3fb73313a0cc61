// Clearing a kiosk for the next visitor after a pause, with a countdown that any touch ends.

import { byId, setText } from "./dom.js";
import { throttled } from "./throttle.js";

const WARNING_SECONDS = 8;

/** Does nothing unless the gateway's `welcome` has a `pause`. The page needs `#countdown`, with `#seconds` in it. */
export function clearAfterPause(client, ink, clear) {
  let pause;
  // The wall clock, unlike timers, runs on while a tablet sleeps.
  let touched;
  // The gateway has a timer of its own, for a page that freezes.
  const tellGateway = throttled(500, () => client.send({ type: "active" }));

  const tick = () => {
    const left = pause && touched ? pause - (Date.now() - touched) / 1000 : Infinity;
    if (left <= 0) leave();
    byId("countdown").hidden = ink.empty || !pause || left > Math.min(WARNING_SECONDS, pause / 3);
    if (!byId("countdown").hidden) setText(byId("seconds"), `${Math.ceil(left)}`);
  };
  const leave = () => {
    if (pause) clear();
    touched = undefined;
  };
  const touch = () => {
    tick();
    touched = Date.now();
    if (pause) tellGateway();
  };

  client.on("welcome", (welcome) => (pause = welcome.pause));
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, touch, { capture: true });
  ink.on("change", (chunk) => chunk && (touched = Date.now()));
  addEventListener("pagehide", leave);
  addEventListener("contextmenu", (event) => pause && event.preventDefault());
  document.addEventListener("visibilitychange", tick);
  setInterval(tick, 200);
}
