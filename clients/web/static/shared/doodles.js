// What an empty page shows: model-made doodles that draw themselves, one after another.

import { animate, svg } from "./dom.js";

const DOODLES = [
  [
    "M14 52C15 8 86 8 87 52Q75 42 63 53Q50 42 38 53Q26 42 14 52",
    "M50 48L51 80C51 94 33 94 33 81",
    "M50 19V11",
  ],
  ["M9 51C28 22 58 27 74 50L92 33Q87 51 92 68L74 50C58 75 28 78 9 51", "M36 35Q44 50 35 66", "M24 47v1"],
  ["M22 46L23 86L78 85L79 46", "M12 53L50 15L89 52", "M42 85V62Q51 56 59 62V85", "M67 31V19H76V39"],
  ["M12 68H89Q82 86 68 86H32Q18 86 12 68", "M52 68V10Q74 32 81 58H52", "M44 22Q36 42 22 58H44Z"],
  [
    "M22 42L20 14L41 28Q50 25 59 28L80 14L78 42C96 96 4 96 22 42",
    "M38 50v3",
    "M62 50v3",
    "M41 66Q47 71 50 62Q53 71 59 66",
  ],
];
const MILLISECONDS_A_UNIT = 9;
const TURN = 5500;

export function doodle(element) {
  let turn = 0;
  const next = () => {
    if (!element.getClientRects().length) return;
    const paths = DOODLES[turn++ % DOODLES.length].map((d) => svg("path", { d, pathLength: 1 }));
    element.replaceChildren(...paths);
    let delay = 0;
    for (const path of paths) {
      const duration = MILLISECONDS_A_UNIT * path.getTotalLength();
      const frames = { strokeDashoffset: [1.01, 0] };
      animate(path, frames, { delay, duration, easing: "ease-in-out", fill: "backwards" });
      animate(path, { opacity: [1, 0] }, { delay: TURN - 500, duration: 400, fill: "forwards" });
      delay += duration + 120;
    }
  };
  let timer;
  // This fires at the start, and whenever the element is shown or hidden.
  new ResizeObserver(() => {
    clearInterval(timer);
    next();
    timer = setInterval(next, TURN);
  }).observe(element.parentElement);
}
