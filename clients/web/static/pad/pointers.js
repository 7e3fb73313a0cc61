// Pens, fingers and mice on the sheet. While a pen is near, a touch is a palm.

import { eraser } from "./tools.js";

const ERASER_END = 32; // In `buttons`.
const AFTER_LEAVING = 700; // Milliseconds for which a pen counts as near.
const AFTER_HOVERING = 5000; // A pen that is held still sends nothing, but not every device reports its leaving.

/** `chosen` gives the current tool, and `lifted` hears of each pen-up with the time of its event. */
export function followPointers(sheet, drawing, chosen, lifted) {
  const down = new Map();
  let penNearUntil = 0;

  const drop = (id) => {
    down.get(id)?.gesture.cancel();
    down.delete(id);
  };
  const penIsDown = () => [...down.values()].some(({ type }) => type === "pen");

  for (const type of ["pointerover", "pointerdown", "pointermove", "pointerup", "pointerout"]) {
    const notePen = (event) => {
      if (event.pointerType !== "pen") return;
      penNearUntil = event.timeStamp + (type === "pointerout" ? AFTER_LEAVING : AFTER_HOVERING);
      // The hand usually lands before the pen does.
      for (const [id, pointer] of down) if (pointer.type === "touch") drop(id);
    };
    addEventListener(type, notePen, { capture: true });
  }
  const spareButtons = (event) => event.pointerType === "touch" && penIsDown() && event.stopPropagation();
  addEventListener("click", spareButtons, { capture: true });

  const on = (type, listener) => sheet.element.addEventListener(type, listener);
  on("pointerdown", (event) => {
    const erasing = event.buttons & ERASER_END;
    if (event.button !== 0 && !erasing) return;
    if (event.pointerType === "touch" && (event.timeStamp < penNearUntil || penIsDown())) return;
    drop(event.pointerId);
    sheet.element.setPointerCapture(event.pointerId);
    const gesture = (erasing ? eraser : chosen())(drawing, sheet.locate([event])[0]);
    down.set(event.pointerId, { type: event.pointerType, gesture });
  });
  on("pointermove", (event) => {
    // Browsers give the samples between two frames only to pages on localhost or HTTPS.
    const samples = event.getCoalescedEvents?.() ?? [];
    down.get(event.pointerId)?.gesture.move(sheet.locate(samples.length ? samples : [event]));
  });
  on("pointerup", (event) => {
    down.get(event.pointerId)?.gesture.lift(sheet.locate([event]));
    if (down.delete(event.pointerId)) lifted(event.timeStamp);
  });
  on("pointercancel", (event) => drop(event.pointerId));
  on("contextmenu", (event) => event.preventDefault());
}
