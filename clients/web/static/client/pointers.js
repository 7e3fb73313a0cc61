// Pens, fingers and mice on a sheet. While a pen is near, a touch is a palm, and two fingers at once are a pinch.

const ERASER_END = 32; // In `buttons`.
const AFTER_LEAVING = 700; // Milliseconds for which a pen counts as near.
const AFTER_HOVERING = 5000; // A pen that is held still sends nothing, but not every device reports its leaving.
const PINCH_TIME = 250; // Milliseconds within which the fingers of a pinch land.
const TAP_REACH = 8; // Pixels that a pointer may slip and still be tapping.

export function followPointers(sheet) {
  const { element } = sheet;
  /** By pointer: its `first` event, whether it has `moved`, and its tool's `gesture` once that has begun. */
  const down = new Map();
  /** The fingers on the sheet, whether or not they draw. */
  const fingers = new Set();
  let penNearUntil = 0;

  const drop = (id) => {
    down.get(id)?.gesture?.cancel();
    down.delete(id);
  };
  const pointers = (type) => [...down.values()].filter(({ first }) => first.pointerType === type);
  const begin = (pointer) => {
    const { first } = pointer;
    element.setPointerCapture(first.pointerId);
    pointer.gesture = sheet.press(
      sheet.locate([first])[0],
      first.buttons & ERASER_END ? "eraser" : sheet.tool,
    );
  };

  /** Only the first finger draws, and not even that if a second follows it closely. */
  const admitsTouch = (event) => {
    for (const { first, moved } of pointers("touch")) {
      if (!moved || event.timeStamp - first.timeStamp < PINCH_TIME) drop(first.pointerId);
    }
    return (
      fingers.add(event.pointerId).size === 1 && event.timeStamp >= penNearUntil && !pointers("pen").length
    );
  };

  for (const type of ["pointerover", "pointerdown", "pointermove", "pointerup", "pointerout"]) {
    const notePen = (event) => {
      if (event.pointerType !== "pen") return;
      penNearUntil = event.timeStamp + (type === "pointerout" ? AFTER_LEAVING : AFTER_HOVERING);
      // The hand usually lands before the pen does.
      for (const { first } of pointers("touch")) drop(first.pointerId);
    };
    addEventListener(type, notePen, { capture: true });
  }
  const spareButtons = (event) =>
    event.pointerType === "touch" && pointers("pen").length && event.stopPropagation();
  addEventListener("click", spareButtons, { capture: true });

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 && !(event.buttons & ERASER_END)) return;
    if (event.pointerType === "touch" && !admitsTouch(event)) return;
    drop(event.pointerId);
    const pointer = { first: event, moved: false };
    down.set(event.pointerId, pointer);
    // A tap on a button that lies on the sheet presses it, but a stroke may still start there.
    if (!event.target.closest("button")) begin(pointer);
  });
  element.addEventListener("pointermove", (event) => {
    const pointer = down.get(event.pointerId);
    if (!pointer) return;
    const { clientX, clientY } = pointer.first;
    pointer.moved ||= Math.hypot(event.clientX - clientX, event.clientY - clientY) > TAP_REACH;
    if (pointer.moved && !pointer.gesture) begin(pointer);
    // Browsers give the samples between two frames only to pages on localhost or HTTPS.
    const samples = event.getCoalescedEvents?.() ?? [];
    pointer.gesture?.move(sheet.locate(samples.length ? samples : [event]));
  });
  const lift = (event) => {
    const gesture = down.get(event.pointerId)?.gesture;
    down.delete(event.pointerId);
    fingers.delete(event.pointerId);
    if (!gesture) return;
    gesture.lift(sheet.locate([event]));
    sheet.emit("lift", event.timeStamp);
  };
  const cancel = (event) => {
    drop(event.pointerId);
    fingers.delete(event.pointerId);
  };
  addEventListener("pointerup", lift, { capture: true });
  addEventListener("pointercancel", cancel, { capture: true });
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  element.addEventListener("mousedown", (event) => event.preventDefault());

  // `touch-action` stops the scrolling, but the browser still takes a quick stroke for a fling, and swallows the
  // next tap to end it. On an iPad, Scribble takes strokes in the same way.
  element.style.touchAction = "none";
  const keepTouch = (event) => [...down.values()].some(({ gesture }) => gesture) && event.preventDefault();
  element.addEventListener("touchmove", keepTouch, { passive: false });
}
