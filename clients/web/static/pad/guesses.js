// The best guess, and bars for the first few. A label keeps its row, which slides and grows.

import { animate, appear, byId, html, setChildren, setText } from "../shared/dom.js";
import { throttled, stableOrder } from "../shared/throttle.js";
import { percent, say } from "../shared/translation.js";

const ROWS = 5;

export class Guesses {
  #rows = new Map();
  #pace = throttled(250, ([result, penDown]) => this.#render(result, penDown));

  /** While the pen is down, results show calmly. When it is up they show at once, exactly. */
  show(result, penDown) {
    this.#pace([result, penDown], !penDown);
  }

  clear() {
    this.show({ labels: [], sure: false }, false);
  }

  #render({ labels, sure }, penDown) {
    const before = [...this.#rows.keys()];
    const best = penDown ? stableOrder(labels, before, ROWS) : labels.slice(0, ROWS);
    this.#rows = new Map(best.map((guess) => [guess.label, this.#row(guess)]));
    setChildren(byId("guesses"), [...this.#rows.values()]);
    [...this.#rows].forEach(([label, row], place) => {
      const moved = before.indexOf(label) - place;
      if (!before.includes(label)) animate(row, { opacity: [0.3, 1] });
      else if (moved) animate(row, { translate: [`0 ${100 * moved}%`, "0 0"] }, { duration: 180 });
    });

    const first = best[0]?.label ?? "";
    const lead = say(!first ? "I will guess as you draw" : sure ? "I know! It is" : "It might be");
    if (first !== byId("best").textContent && penDown) appear(byId("best"));
    setText(byId("best"), first);
    byId("best").classList.toggle("long", first.length > 12);
    setText(byId("lead"), lead);
    byId("verdict").classList.toggle("sure", sure);
    if (!penDown) setText(byId("spoken"), first && `${lead} ${first}, ${percent(best[0].probability)}`);
  }

  #row({ label, probability }) {
    const row =
      this.#rows.get(label) ??
      html("li", {}, html("bdi", { class: "label" }, label), html("span", { class: "share" }), html("i", {}));
    const [, share, bar] = row.children;
    bar.style.scale = `${probability.toFixed(2)} 1`;
    setText(share, percent(probability));
    return row;
  }
}
