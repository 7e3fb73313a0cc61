// A surface to draw on, which fills an element and needs no style sheet. Ink has coordinates of its own, 0,0 in
// the middle and 1000 to the sheet's shorter side, so that it keeps its shape when the screen turns.

import { setAttribute, setChildren, svg } from "../shared/dom.js";
import { Emitter } from "./emitter.js";
import { bounds, pathData } from "./geometry.js";
import { followPointers } from "./pointers.js";
import { TOOLS } from "./tools.js";

const MARGIN = 30;

export const PEN_STYLE = {
  fill: "none",
  stroke: "currentColor",
  "stroke-width": 8,
  "stroke-linecap": "round",
  "stroke-linejoin": "round",
};

/**
 * Emits `lift` with the time of each pen-up, `group` with the strokes that the lasso has caught, `full` when ink is
 * refused, and `view` when the scale changes.
 */
export class Sheet extends Emitter {
  /** What a pointer does: `pen`, `eraser` or `lasso`. */
  tool = "pen";
  #layer = svg("g", { class: "ink", ...PEN_STYLE, "pointer-events": "none" });
  svg = svg("svg", { width: "100%", height: "100%", viewBox: "-500 -500 1000 1000" }, this.#layer);
  /** The figure of each stroke, and of each clean shape's lines. */
  #figures = new WeakMap();
  /** The sheet's width and height, in units of ink. */
  #size = [1000, 1000];
  /** Units of ink to a pixel. */
  #scale = 1;

  constructor(element, ink) {
    super();
    Object.assign(this, { element, ink });
    Object.assign(this.svg.style, { position: "absolute", inset: 0 });
    if (getComputedStyle(element).position === "static") element.style.position = "relative";
    element.prepend(this.svg);
    new ResizeObserver(() => this.#fit(true)).observe(element);
    ink.on("change", (chunk) => {
      this.#paint();
      if (!chunk) this.#fit(ink.empty);
    });
    this.#paint();
    followPointers(this);
  }

  /** What shows: each with its `strokes`, `lines` and `path`. A note of the kind `shape` stands in for its strokes. */
  get figures() {
    const shapes = this.ink.notes("shape").filter(({ whole, lines }) => whole && lines);
    const covered = new Set(shapes.flatMap(({ strokes }) => strokes));
    const rough = this.ink.strokes.filter(({ stroke }) => !covered.has(stroke));
    return [
      ...shapes.reverse().map(({ strokes, lines }) => this.#figure(lines, strokes, lines, true)),
      ...rough.map((item) => this.#figure(item, [item.stroke], [item.points], false)),
    ];
  }

  /** Puts a tool down at a point. Returns its `move(points)`, `lift(points)` and `cancel()`. */
  press(point, tool = this.tool) {
    return TOOLS[tool](this, point);
  }

  /** Where and when pointer events happened, kept on the sheet. */
  locate(events) {
    const { left, top, width, height } = this.svg.getBoundingClientRect();
    return events.map(({ clientX, clientY, timeStamp }) => [
      ...this.clamp([(clientX - left - width / 2) * this.#scale, (clientY - top - height / 2) * this.#scale]),
      Math.round(timeStamp),
    ]);
  }

  clamp(point) {
    const within = (side, axis) => Math.max(-side / 2, Math.min(side / 2, point[axis]));
    return this.#size.map((side, axis) => Math.round(10 * within(side, axis)) / 10);
  }

  /** A point of ink, in pixels from the sheet's top left corner. */
  toPixels(point) {
    return this.#size.map((side, axis) => (point[axis] + side / 2) / this.#scale);
  }

  /** Zooms out until all the ink shows. Unless `afresh`, a view that shows it already stays as it is. */
  #fit(afresh) {
    const { width, height } = this.svg.getBoundingClientRect();
    if (!width || !height) return;
    const ink = bounds([[[0, 0]], ...this.figures.flatMap(({ lines }) => lines)]);
    const [across, down] = [2 * Math.max(-ink.left, ink.right), 2 * Math.max(-ink.top, ink.bottom)];
    if (!afresh && across <= this.#size[0] + 1 && down <= this.#size[1] + 1) return;
    this.#scale = Math.max(
      1000 / Math.min(width, height),
      (across + MARGIN) / width,
      (down + MARGIN) / height,
    );
    const [w, h] = (this.#size = [width * this.#scale, height * this.#scale]);
    setAttribute(this.svg, "viewBox", `${-w / 2} ${-h / 2} ${w} ${h}`);
    this.emit("view");
  }

  #paint() {
    setChildren(
      this.#layer,
      this.figures.map(({ path }) => path),
    );
  }

  #figure(key, strokes, lines, clean) {
    if (!this.#figures.has(key)) {
      const d = lines.map((line) => pathData(line, clean ? 0 : undefined)).join("");
      this.#figures.set(key, {
        strokes,
        lines,
        clean,
        path: svg("path", clean ? { d, class: "clean" } : { d }),
      });
    }
    return this.#figures.get(key);
  }
}
