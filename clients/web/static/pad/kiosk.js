// Clearing the pad for the next visitor after a pause, with a countdown that any touch ends.

import { byId, setText } from "../shared/dom.js";

const WARNING_SECONDS = 8;

/** `pause` gives the seconds, or nothing when this is no kiosk. */
export function clearAfterPause(pause, drawing, clear) {
  // The wall clock, unlike timers, runs on while a tablet sleeps.
  let touched;

  const tick = () => {
    const left = pause() && touched ? pause() - (Date.now() - touched) / 1000 : Infinity;
    if (left <= 0) leave();
    byId("countdown").hidden = drawing.empty || left > Math.min(WARNING_SECONDS, pause() / 3);
    if (!byId("countdown").hidden) setText(byId("seconds"), `${Math.ceil(left)}`);
  };
  const leave = () => {
    if (pause()) clear();
    touched = undefined;
  };
  const touch = () => {
    tick();
    touched = Date.now();
  };

  for (const type of ["pointerdown", "keydown"]) addEventListener(type, touch, { capture: true });
  drawing.on("chunk", () => (touched = Date.now()));
  addEventListener("pagehide", leave);
  addEventListener("contextmenu", (event) => pause() && event.preventDefault());
  document.addEventListener("visibilitychange", tick);
  setInterval(tick, 200);
}
