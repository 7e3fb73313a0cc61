// A quiet caption beside each object, where it covers the least ink and no other caption.

import { resampled } from "../client/geometry.js";
import { appear, byId, html, setAttribute, setChildren, setText } from "../shared/dom.js";

const GAP = 5; // Pixels between an object and its caption.
const CELL = 12; // The side of a square in the map of what is taken, in pixels.
const MOST = 60; // More captions than this would hide the drawing. The latest objects keep theirs.

/** The cells that a rectangle of pixels covers. */
function* cells(left, top, width = 0, height = 0) {
  for (let x = Math.floor(left / CELL); x <= (left + width) / CELL; x++) {
    for (let y = Math.floor(top / CELL); y <= (top + height) / CELL; y++) yield 4096 * x + y;
  }
}

export class Captions {
  #sheet;
  #tap;
  #objects = [];
  /** By the object's id: its `button`, and the `side` of the object that it last stood on. */
  #shown = new Map();
  /** The cells under each figure's ink, at the present scale. */
  #inked = new WeakMap();

  /** `tap` is given the id of an object whose caption is pressed. */
  constructor(sheet, tap) {
    this.#sheet = sheet;
    this.#tap = tap;
    sheet.on("view", () => {
      this.#inked = new WeakMap();
      this.#place();
    });
    sheet.ink.on("change", (chunk) => {
      if (chunk) return;
      const visible = new Set(sheet.ink.strokes.map(({ stroke }) => stroke));
      this.show(this.#objects.filter(({ strokes }) => strokes.some((stroke) => visible.has(stroke))));
    });
  }

  /** Each object has the protocol's fields, its `text`, and whether it is the `current` one. */
  show(objects) {
    this.#objects = objects.filter(({ current }, place) => current || place >= objects.length - MOST);
    this.#shown = new Map(this.#objects.map((object) => [object.id, this.#caption(object)]));
    setChildren(
      byId("captions"),
      [...this.#shown.values()].map(({ button }) => button),
    );
    this.#place();
  }

  #caption({ id, text, sure, current }) {
    const caption = this.#shown.get(id) ?? { button: html("button", { dir: "auto" }) };
    const { button } = caption;
    if (button.textContent !== text) appear(button);
    setText(button, text);
    setAttribute(button, "aria-pressed", `${current}`);
    button.classList.toggle("sure", sure);
    button.onclick = () => this.#tap(id);
    return caption;
  }

  #place() {
    if (!this.#objects.length) return;
    const { clientWidth, clientHeight } = this.#sheet.element;
    const sizes = [...this.#shown.values()].map(({ button }) => [button.offsetWidth, button.offsetHeight]);
    const costs = new Map(
      this.#sheet.figures.flatMap((figure) => this.#cellsOf(figure)).map((cell) => [cell, 1]),
    );
    this.#objects.forEach(({ id, box }, place) => {
      const caption = this.#shown.get(id);
      const [width, height] = sizes[place];
      const [left, top, right, bottom] = [box.slice(0, 2), box.slice(2)].flatMap((at) =>
        this.#sheet.toPixels(at),
      );
      const [x, y] = [(left + right - width) / 2, (top + bottom - height) / 2];
      const [below, above] = [bottom + GAP, top - GAP - height];
      const spots = [
        [x, below],
        [x, above],
        [right + GAP, y],
        [left - GAP - width, y],
        [right - width, below],
        [left, below],
        [x, y],
      ].map(([atX, atY], side) => {
        const at = [
          Math.max(GAP, Math.min(clientWidth - width - GAP, atX)),
          Math.max(GAP, Math.min(clientHeight - height - GAP, atY)),
        ];
        // Its rim does not count, or it would always share a cell with its own object.
        const rim = CELL - GAP + 1;
        const covered = [...cells(at[0] + rim, at[1] + rim, width - 2 * rim, height - 2 * rim)];
        // A caption stays on its side until another is clearly better.
        const cost = covered.reduce(
          (sum, cell) => sum + (costs.get(cell) ?? 0),
          side === caption.side ? -1 : side / 10,
        );
        return { at, side, cost };
      });
      const best = spots.reduce((a, b) => (b.cost < a.cost ? b : a));
      for (const cell of cells(...best.at, width, height)) costs.set(cell, 10);
      caption.side = best.side;
      caption.button.style.translate = best.at.map((value) => `${Math.round(value)}px`).join(" ");
    });
  }

  #cellsOf(figure) {
    if (!this.#inked.has(figure)) {
      const along = (line) =>
        resampled(
          line.map((point) => this.#sheet.toPixels(point)),
          CELL,
        );
      this.#inked.set(figure, [
        ...new Set(figure.lines.flatMap(along).flatMap((point) => [...cells(...point)])),
      ]);
    }
    return this.#inked.get(figure);
  }
}
