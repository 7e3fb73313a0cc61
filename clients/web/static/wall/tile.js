// One canvas on the wall: its ink or an icon in its place, and its guesses.

import { fitted } from "../client/geometry.js";
import { animate, html, setText, svg } from "../shared/dom.js";
import { isSure, keyOf, picture } from "../shared/pictures.js";
import { stableOrder, throttled } from "../shared/throttle.js";
import { percent, say } from "../shared/translation.js";

const GUESSES = 3;
const CAPTIONS = 12; // Only the largest objects of a scene have one.
const VIEW = 1.2; // The side of the view, where the ink's is 1.

const sizeOf = ({ box: [left, top, right, bottom] }) => right - left + (bottom - top);
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

export class Tile {
  #path = svg("path", {});
  #art = html("div", { class: "art" });
  #captions = html("div", { class: "captions" });
  #best = html("bdi", { class: "best" });
  #share = html("span", { class: "share" });
  #others = html("bdi", { class: "others" });
  #bar = html("i", {});
  #frame;
  #icon;
  #shown = [];
  /** The objects that get a caption, the largest first. */
  #objects = [];
  #paceGuesses = throttled(300, (result) => this.#guess(result));
  #paceIcon = throttled(700, (results) => this.#illustrate(results));
  #quiet;
  #items;
  #changed;

  /** `changed` is called when the tile may have become `blank`, or ceased to be. */
  constructor(canvas, items, operator, changed) {
    [this.#items, this.#changed] = [items, changed];
    // A pad's name is a hash, of which the operator needs just enough to tell pads apart.
    const pad = canvas.match(/^pad-([0-9a-f]{4})[0-9a-f]{12}(\.|$)/);
    this.name = !pad ? canvas : operator ? say("Pad {number}", { number: pad[1] }) : "";
    const ink = svg("svg", { class: "ink", viewBox: "-600 -600 1200 1200", "aria-hidden": true }, this.#path);
    this.#art.append(ink, this.#captions);
    const caption = html("figcaption", {}, this.#best, this.#share, this.#others, this.#bar);
    const figure = html("figure", {}, html("bdi", { class: "name" }, this.name), this.#art, caption);
    this.element = html("li", { class: "tile" }, figure);
    new ResizeObserver(() => this.#fitText()).observe(this.element);
  }

  /** Whether there is nothing to show. */
  get blank() {
    return !this.#frame && !this.#shown.length;
  }

  ink({ strokes }) {
    const before = this.#frame;
    const now = (this.#frame = strokes.length ? fitted(strokes.map(({ points }) => points)) : undefined);
    this.#path.setAttribute("d", now?.data ?? "");
    if (!before || !now) {
      this.#placeCaptions();
      return this.#changed();
    }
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

  #guess({ labels, sure, objects = [] }, favoured = this.#shown) {
    const several = objects.length > 1;
    const diagram = several && objects.some(({ shape }) => shape);
    const named = objects.filter((object) => object.labels.length).sort((a, b) => sizeOf(b) - sizeOf(a));
    const best = several ? [] : stableOrder(labels, favoured, GUESSES);
    const things = diagram ? [say("Diagram")] : [...new Set(named.map((object) => object.labels[0].label))];
    this.#objects = several && !diagram ? named.slice(0, CAPTIONS) : [];
    this.#shown = several ? things.slice(0, GUESSES) : best.map(({ label }) => label);
    const title = several ? this.#shown.join(" · ") : (this.#shown[0] ?? "");
    setText(this.#best, title);
    this.#best.style.setProperty("--length", title.length || 1);
    setText(this.#share, best.length ? percent(best[0].probability) : "");
    setText(this.#others, several ? "" : this.#shown.slice(1).join(" · "));
    this.#bar.style.scale = `${best[0]?.probability ?? 0} 1`;
    this.element.classList.toggle("several", several);
    this.element.classList.toggle("sure", sure && !several);
    this.#fitText();
    if (this.blank === this.element.isConnected) this.#changed();
  }

  /** A name that would crowd out the drawing is left out. */
  #fitText() {
    this.#best.hidden = false;
    this.#best.hidden = this.#best.offsetHeight > 0.4 * this.element.offsetHeight;
    this.#placeCaptions();
  }

  /** Each goes under its object, or else over it. One that would cover another is left out. */
  #placeCaptions() {
    this.#captions.replaceChildren();
    if (!this.#frame || !this.#objects.length) return;
    const { x, y, size } = this.#frame;
    const { clientWidth, clientHeight } = this.#captions;
    const scale = Math.min(clientWidth, clientHeight) / VIEW / size;
    const captions = this.#objects.map(({ labels, sure }) =>
      html("bdi", sure ? { class: "sure" } : {}, labels[0].label),
    );
    this.#captions.append(...captions);
    const sizes = captions.map(({ offsetWidth, offsetHeight }) => [offsetWidth, offsetHeight]);
    const taken = [];
    this.#objects.forEach(({ box: [x1, y1, x2, y2] }, place) => {
      const [width, height] = sizes[place];
      const middle = clientWidth / 2 + ((x1 + x2) / 2 - x) * scale;
      const left = Math.max(0, Math.min(clientWidth - width, middle - width / 2));
      const spot = [(y2 - y) * scale + 2, (y1 - y) * scale - height - 2]
        .map((top) => Math.max(0, Math.min(clientHeight - height, clientHeight / 2 + top)))
        .map((top) => ({ left, top, right: left + width, bottom: top + height }))
        .find((tried) => !taken.some((other) => overlap(tried, other)));
      if (!spot) return captions[place].remove();
      taken.push(spot);
      captions[place].style.translate = `${spot.left}px ${spot.top}px`;
    });
  }

  async #illustrate(results) {
    const icon = results.find((result) => result.kind === "icon" && isSure(result));
    const key = icon && keyOf(icon);
    if (key === this.#icon) return;
    this.#icon = key;
    const item = icon && (await this.#items.fetch(icon));
    if (key !== this.#icon) return;
    if (!item) this.#icon = undefined;
    this.#art.replaceChildren(...(item ? [picture(item)] : []));
  }
}
