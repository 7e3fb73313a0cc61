// Measures from the pen's lifting to the frame that shows its guess.

import { byId, setText } from "../shared/dom.js";

const NAME = "pen-up to painted guess";

let awaited;

export function lifted(start, seq) {
  awaited = { start, seq };
}

/** Call when a result is in the document. A `PerformanceObserver` gets each measure. */
export function shown(seq) {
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
    setText(byId("latency"), `${Math.round(duration)} ms`);
    port1.close();
  };
  requestAnimationFrame(() => port2.postMessage(null));
}

export function reset() {
  awaited = undefined;
  setText(byId("latency"), "");
}
