// Shortcuts, and drawing without a pointer: the arrows move a pen, and Space puts it down or lifts it.

import { svg } from "../shared/dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 40;
const FINE_STEP = 10;

/** A button's `aria-keyshortcuts` are what presses it. Command counts as Control. */
export function followShortcuts() {
  addEventListener("keydown", (event) => {
    if (event.altKey || document.querySelector("dialog[open]")) return;
    const held = [(event.ctrlKey || event.metaKey) && "Control", event.shiftKey && "Shift"].filter(Boolean);
    const keys = CSS.escape([...held, event.key].join("+"));
    const button = document.querySelector(`button[aria-keyshortcuts~="${keys}" i]:not([hidden])`);
    if (!button) return;
    event.preventDefault();
    button.click();
  });
}

/** Returns a function that puts the pen back where it started. */
export function followArrows(sheet) {
  const cursor = sheet.svg.appendChild(svg("circle", { class: "cursor", r: 14 }));
  const held = new Set();
  let point = [0, 0];
  let gesture;

  const show = () => {
    cursor.setAttribute("transform", `translate(${point})`);
    cursor.classList.toggle("down", Boolean(gesture));
  };
  const lift = () => {
    gesture?.lift([]);
    gesture = undefined;
    show();
  };

  sheet.element.addEventListener("keydown", (event) => {
    if (event.target !== sheet.element) return;
    if (event.key in ARROWS) {
      held.add(event.key);
      const step = event.shiftKey ? FINE_STEP : STEP;
      point = sheet.clamp(
        point.map((at, axis) => [...held].reduce((to, key) => to + step * ARROWS[key][axis], at)),
      );
      gesture?.move([point]);
    } else if (event.key !== " " && event.key !== "Enter") {
      return;
    } else if (!event.repeat) {
      if (gesture) lift();
      else gesture = sheet.press(point);
    }
    event.preventDefault();
    show();
  });
  sheet.element.addEventListener("keyup", (event) => held.delete(event.key));
  // The keyboard's pen shows while the sheet has the focus, which a pointer should not give it.
  sheet.element.addEventListener("pointerdown", () => document.activeElement.blur());
  sheet.element.addEventListener("blur", () => {
    held.clear();
    lift();
  });
  return () => {
    point = [0, 0];
    lift();
  };
}
