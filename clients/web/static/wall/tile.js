// One canvas on the wall: its ink or an icon in its place, and its guesses.

import { fitted } from "../client/geometry.js";
import { animate, html, setText, svg } from "../shared/dom.js";
import { keyOf, picture } from "../shared/pictures.js";
import { throttled, stableOrder } from "../shared/throttle.js";
import { percent } from "../shared/translation.js";

const GUESSES = 3;

export class Tile {
  #path = svg("path", {});
  #art = html("div", { class: "art" });
  #best = html("bdi", { class: "best" });
  #share = html("span", { class: "share" });
  #others = html("bdi", { class: "others" });
  #bar = html("i", {});
  #frame;
  #icon;
  #shown = [];
  #paceGuesses = throttled(300, (result) => this.#guess(result));
  #paceIcon = throttled(700, (results) => this.#illustrate(results));
  #quiet;
  #items;

  constructor(name, items) {
    this.#items = items;
    this.#art.append(
      svg("svg", { class: "ink", viewBox: "-600 -600 1200 1200", "aria-hidden": true }, this.#path),
    );
    const caption = html("figcaption", {}, this.#best, this.#share, this.#others, this.#bar);
    const figure = html("figure", {}, html("bdi", { class: "name" }, name), this.#art, caption);
    this.element = html("li", { class: "tile" }, figure);
  }

  /** Whether there is nothing to show. */
  get blank() {
    return !this.#frame && !this.#shown.length;
  }

  ink({ strokes }) {
    const before = this.#frame;
    const now = (this.#frame = strokes.length ? fitted(strokes.map(({ points }) => points)) : undefined);
    this.#path.setAttribute("d", now?.data ?? "");
    if (!before || !now) return;
    // The view follows the growing drawing smoothly: start from where the ink was.
    const [scale, dx, dy] = [now.size, 1000 * (now.x - before.x), 1000 * (now.y - before.y)].map(
      (v) => v / before.size,
    );
    if (scale < 4 && (scale !== 1 || dx || dy)) {
      const transform = [`translate(${dx}px, ${dy}px) scale(${scale})`, "translate(0, 0) scale(1)"];
      animate(this.#path, { transform }, { composite: "add" });
    }
  }

  recognition(result) {
    this.#paceGuesses(result, !result.labels.length || !this.#shown.length);
    // Once the pen rests, the guesses stand in their true order.
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.#guess(result, []), 600);
  }

  retrieval({ results }) {
    this.#paceIcon(results);
  }

  #guess({ labels, sure }, favoured = this.#shown) {
    const best = stableOrder(labels, favoured, GUESSES);
    this.#shown = best.map(({ label }) => label);
    setText(this.#best, this.#shown[0] ?? "");
    setText(this.#share, best.length ? percent(best[0].probability) : "");
    setText(this.#others, this.#shown.slice(1).join(" · "));
    this.#bar.style.scale = `${best[0]?.probability ?? 0} 1`;
    this.element.classList.toggle("sure", sure);
  }

  async #illustrate(results) {
    const icon = results.find(({ kind }) => kind === "icon");
    const key = icon && keyOf(icon);
    if (key === this.#icon) return;
    this.#icon = key;
    const item = icon && (await this.#items.fetch(icon));
    if (key !== this.#icon) return;
    if (!item) this.#icon = undefined;
    this.#art.replaceChildren(...(item ? [picture(item)] : []));
  }
}
