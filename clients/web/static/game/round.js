// One round of the game: its clock, what the recogniser says, and whether it has been won.

import { byId, setText } from "../shared/dom.js";
import { throttled } from "../shared/throttle.js";
import { say } from "../shared/translation.js";

const ENOUGH = 0.3; // The probability with which the thing must be the best guess.
const HURRY_SECONDS = 5;

export class Round {
  won = false;
  #canvas;
  #limit;
  #began = performance.now();
  #seconds = 0;
  #result;
  #stop;

  /** `timeUp` is called when the `limit` of seconds is reached. */
  constructor(client, canvas, prompt, limit, timeUp) {
    this.prompt = prompt;
    [this.#canvas, this.#limit] = [canvas, limit];
    canvas.options = { top: 16, target: prompt.label };
    const speak = throttled(500, () => this.#stop && this.#speak());
    const hear = (result) => {
      const [best] = (this.#result = result).labels;
      this.won =
        !canvas.ink.empty && (this.won || (best?.label === prompt.name && best.probability >= ENOUGH));
      speak(undefined, !canvas.ink.penDown);
    };
    let last = this.#began;
    const timer = setInterval(() => {
      const now = performance.now();
      // Time in which the recogniser is away does not count against the visitor.
      if (client.state === "live" && !canvas.late) this.#seconds += (now - last) / 1000;
      last = now;
      this.#showClock();
      if (this.#seconds >= limit) timeUp();
    }, 100);
    const unlisten = canvas.on("recognition", hear);
    this.#stop = () => [clearInterval(timer), unlisten()];
    setText(byId("asked"), say("Draw: {thing}", { thing: prompt.name }));
    this.#showClock();
    this.#speak();
  }

  /** Stops the round, and gives what came of it. */
  end() {
    this.#stop();
    this.#stop = undefined;
    const since = (time) => (time === undefined ? [] : [Math.max(0, Math.round(time - this.#began))]);
    return {
      ...this.prompt,
      won: this.won,
      sure: this.#result?.sure ?? false,
      score: this.#score,
      seconds: Math.round(10 * Math.min(this.#seconds, this.#limit)) / 10,
      strokes: this.#canvas.ink.lines.map((line) => line.map(([x, y, time]) => [x, y, ...since(time)])),
    };
  }

  get #score() {
    return Math.round(this.#result?.target?.percentile ?? 0);
  }

  #showClock() {
    const left = Math.max(0, this.#limit - this.#seconds);
    setText(byId("clock"), `${Math.ceil(left)}`);
    byId("clock").style.setProperty("--left", (left / this.#limit).toFixed(2));
    byId("clock").classList.toggle("hurry", left <= HURRY_SECONDS && !this.won);
  }

  #speak() {
    document.body.classList.toggle("won", this.won);
    setText(byId("guess"), this.#words());
    setText(byId("score"), this.won ? say("Score: {score}", { score: this.#score }) : "");
    setText(byId("next"), this.won ? say("Next") : say("Skip"));
  }

  #words() {
    const guesses = (this.#result?.labels ?? []).map(({ label }) => label);
    if (this.won) return say("I know! It is: {thing}", { thing: this.prompt.name });
    if (this.#canvas.ink.empty) return say("I will guess as you draw");
    // Labels come under their display names, which `say` knows too.
    if (guesses[0] === say("writing")) return say("Draw it, don’t write it.");
    const others = guesses.filter((label) => label !== this.prompt.name).slice(0, 2);
    return others.length ? say("I see: {things}…", { things: others.join(", ") }) : say("I am not sure yet…");
  }
}
