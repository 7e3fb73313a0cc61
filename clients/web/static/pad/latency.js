// Measures from the pen's lifting to the frame that shows its guess. A `PerformanceObserver` gets each measure.

import { byId, setText } from "../shared/dom.js";

const NAME = "pen-up to painted guess";

export function showLatency(canvas, sheet) {
  let awaited;
  const reset = () => {
    awaited = undefined;
    setText(byId("latency"), "");
  };

  sheet.on("lift", (start) => (awaited = canvas.late ? undefined : { start, seq: canvas.seq }));
  canvas.on("late", reset);
  canvas.ink.on("change", () => canvas.ink.empty && reset());
  canvas.on("recognition", ({ seq }) => {
    if (!awaited || seq < awaited.seq) return;
    const { start } = awaited;
    const own = seq === awaited.seq;
    awaited = undefined;
    if (!own) return;
    // A message that is posted as a frame begins arrives once the frame is painted.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      const { duration } = performance.measure(NAME, { start });
      performance.clearMeasures(NAME);
      if (!canvas.ink.empty) setText(byId("latency"), `${Math.round(duration)} ms`);
      port1.close();
    };
    requestAnimationFrame(() => port2.postMessage(null));
  });
}
