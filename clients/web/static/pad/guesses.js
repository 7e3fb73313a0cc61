// The best guess, and bars for the first few. A label keeps its row, which slides and grows.

import { animate, appear, byId, html, setChildren, setText } from "../shared/dom.js";
import { throttled, stableOrder } from "../shared/throttle.js";
import { percent, say } from "../shared/translation.js";

const ROWS = 5;
const SMALLEST = 0.3;

/** Text that wraps, and shrinks until its parent holds all of it. */
function setFittedText(element, text) {
  if (element.textContent === text) return;
  element.textContent = text;
  fit(element);
}

function fit(element) {
  const { parentElement: box, style } = element;
  style.fontSize = "";
  // A few letters fit anywhere, and measuring costs a layout.
  if (element.textContent.length < 7) return;
  const overflows = () =>
    element.offsetHeight > box.clientHeight + 1 || element.offsetWidth > box.clientWidth + 1;
  for (let size = 0.9; size > SMALLEST && overflows(); size *= 0.9) style.fontSize = `${size}em`;
}

function leadIn({ labels, sure, blank, picked }) {
  if (blank) return say("I will guess as you draw");
  if (picked) return say("You picked");
  if (!labels.length) return say("I have no guess for this");
  return sure ? say("I know! It is") : say("It might be");
}

export class Guesses {
  #rows = new Map();
  #pace = throttled(250, ([result, penDown]) => this.#render(result, penDown));

  constructor() {
    const panel = byId("verdict").parentElement;
    new ResizeObserver(() => panel.querySelectorAll("#best, .label bdi").forEach(fit)).observe(panel);
  }

  /** While the pen is down, results show calmly. When it is up they show at once, exactly. */
  show(result, penDown) {
    this.#pace([result, penDown], !penDown);
  }

  /** An icon that the user picked needs no guess. */
  showPicked(name) {
    this.show({ labels: [], sure: true, picked: name }, false);
  }

  clear() {
    this.show({ labels: [], sure: false, blank: true }, false);
  }

  #render({ labels, sure, blank, picked }, penDown) {
    const before = [...this.#rows.keys()];
    const best = penDown ? stableOrder(labels, before, ROWS) : labels.slice(0, ROWS);
    this.#rows = new Map(best.map((guess) => [guess.label, this.#row(guess)]));
    setChildren(byId("guesses"), [...this.#rows.values()]);
    [...this.#rows].forEach(([label, row], place) => {
      setFittedText(row.querySelector("bdi"), label);
      const moved = before.indexOf(label) - place;
      if (!before.includes(label)) animate(row, { opacity: [0.3, 1] });
      else if (moved) animate(row, { translate: [`0 ${100 * moved}%`, "0 0"] }, { duration: 180 });
    });

    const first = picked ?? best[0]?.label ?? "";
    const lead = leadIn({ labels, sure, blank, picked });
    if (first !== byId("best").textContent && penDown) appear(byId("best"));
    setFittedText(byId("best"), first);
    setText(byId("lead"), lead);
    byId("verdict").classList.toggle("sure", sure);
    const spoken = best.length ? `${lead} ${first}, ${percent(best[0].probability)}` : `${lead} ${first}`;
    if (!penDown) setText(byId("spoken"), blank ? "" : spoken);
  }

  #row({ label, probability }) {
    const row =
      this.#rows.get(label) ??
      html(
        "li",
        {},
        html("span", { class: "label" }, html("bdi", {})),
        html("span", { class: "share" }),
        html("i", {}),
      );
    const [, share, bar] = row.children;
    bar.style.scale = `${probability.toFixed(2)} 1`;
    setText(share, percent(probability));
    return row;
  }
}
