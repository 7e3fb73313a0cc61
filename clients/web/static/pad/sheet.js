// Shows the drawing. Ink has coordinates of its own, 0,0 in the middle and 1000 to the sheet's shorter side,
// so that it keeps its shape when the screen turns.

import { bounds, pathData } from "../shared/geometry.js";
import { setChildren, svg } from "../shared/dom.js";

const MARGIN = 30;

export class Sheet {
  #drawing;
  #layer = svg("g", { class: "ink" });
  #paths = new WeakMap();
  /** Units of ink to a pixel. */
  #scale = 1;

  constructor(element, drawing) {
    this.element = element;
    this.#drawing = drawing;
    element.prepend(this.#layer);
    new ResizeObserver(() => this.#fit(true)).observe(element);
    drawing.on("change", () =>
      setChildren(
        this.#layer,
        drawing.strokes.map((stroke) => this.#path(stroke)),
      ),
    );
    drawing.on("edit", () => this.#fit(drawing.empty));
  }

  get box() {
    return this.element.viewBox.baseVal;
  }

  /** Where pointer events happened, kept on the sheet. */
  locate(events) {
    const { left, top } = this.element.getBoundingClientRect();
    const { x, y } = this.box;
    return events.map((e) =>
      this.clamp([x + (e.clientX - left) * this.#scale, y + (e.clientY - top) * this.#scale]),
    );
  }

  clamp([x, y]) {
    const within = (value, side) => Math.round(10 * Math.max(-side / 2, Math.min(side / 2, value))) / 10;
    return [within(x, this.box.width), within(y, this.box.height)];
  }

  /** Zooms out until all the ink shows. Unless `afresh`, a view that shows it already stays as it is. */
  #fit(afresh) {
    const { width, height } = this.element.getBoundingClientRect();
    if (!width || !height) return;
    const ink = bounds([[[0, 0]], ...this.#drawing.lines]);
    const [across, down] = [2 * Math.max(-ink.left, ink.right), 2 * Math.max(-ink.top, ink.bottom)];
    if (!afresh && across <= this.box.width + 1 && down <= this.box.height + 1) return;
    this.#scale = Math.max(
      1000 / Math.min(width, height),
      (across + MARGIN) / width,
      (down + MARGIN) / height,
    );
    const [w, h] = [width * this.#scale, height * this.#scale];
    this.element.setAttribute("viewBox", `${-w / 2} ${-h / 2} ${w} ${h}`);
  }

  #path(stroke) {
    const shown = this.#paths.get(stroke) ?? { path: svg("path", {}), points: 0 };
    if (shown.points !== stroke.points.length) {
      shown.points = stroke.points.length;
      shown.path.setAttribute("d", pathData(stroke.points));
      this.#paths.set(stroke, shown);
    }
    return shown.path;
  }
}
