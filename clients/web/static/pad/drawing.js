// The ink and its history. This copy is the one that counts.

const MAX_POINTS = 50_000; // The protocol's limits on a canvas.
const MAX_STROKES = 2000;
const MAX_HISTORY = 200;

/**
 * Events: `chunk` when a stroke grows or ends, with the protocol's `stroke`, `points` and `done`; `edit` for
 * any other change; `change` after either; and `full` when ink is refused.
 */
export class Drawing extends EventTarget {
  /** A step of history is one of these lists, so none is ever changed in place. */
  #finished = [];
  #past = [];
  #future = [];
  #live = new Set();
  #numbers = 0;

  get strokes() {
    return [...this.#finished, ...this.#live];
  }

  get lines() {
    return this.strokes.map(({ points }) => points);
  }

  get empty() {
    return !this.#finished.length && !this.penDown;
  }

  get penDown() {
    return this.#live.size > 0;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  on(type, listener) {
    this.addEventListener(type, (event) => listener(event.detail));
  }

  /** Returns the new stroke, or nothing if the drawing is full. */
  begin(point) {
    if (!this.#hasRoom(1, 1)) return undefined;
    const stroke = { stroke: this.#numbers++, points: [], done: false };
    this.#live.add(stroke);
    this.#append(stroke, [point], false);
    return stroke;
  }

  extend(stroke, points, done = false) {
    if (!this.#live.has(stroke)) return;
    let last = stroke.points.at(-1);
    const moved = points.filter(
      (point) => Math.hypot(point[0] - last[0], point[1] - last[1]) >= 1 && (last = point),
    );
    const taken = this.#hasRoom(moved.length, 0) ? moved : [];
    if (taken.length || done) this.#append(stroke, taken, done);
  }

  /** Takes back a stroke that is under way, without a trace in the history. */
  cancel(stroke) {
    if (this.#live.delete(stroke)) this.#changed("edit");
  }

  /** Erases the strokes that `hit` picks, and says whether there were any. `again` adds to the last step. */
  erase(hit, again = false) {
    const kept = this.#finished.filter((stroke) => !hit(stroke.points));
    if (kept.length === this.#finished.length) return false;
    if (!again) this.#remember();
    this.#finished = kept;
    this.#changed("edit");
    return true;
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  /** Forgets everything, and starts from these lines, each a step that can be undone. */
  reset(lines = []) {
    this.#live.clear();
    [this.#finished, this.#past, this.#future] = [[], [], []];
    for (const points of lines) this.#finish({ stroke: this.#numbers++, points, done: true });
    this.#changed("edit");
  }

  #append(stroke, points, done) {
    stroke.points.push(...points);
    stroke.done = done;
    if (done) this.#finish(stroke);
    this.#changed("chunk", { stroke: stroke.stroke, points, done });
  }

  #finish(stroke) {
    this.#live.delete(stroke);
    this.#remember();
    this.#finished = [...this.#finished, stroke];
  }

  #remember() {
    this.#past = [...this.#past.slice(1 - MAX_HISTORY), this.#finished];
    this.#future = [];
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.#finished);
    this.#finished = from.pop();
    this.#changed("edit");
  }

  #hasRoom(points, strokes) {
    const { lines } = this;
    const held = lines.reduce((sum, line) => sum + line.length, 0);
    if (held + points <= MAX_POINTS && lines.length + strokes <= MAX_STROKES) return true;
    this.dispatchEvent(new CustomEvent("full"));
    return false;
  }

  #changed(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
    this.dispatchEvent(new CustomEvent("change"));
  }
}
