// Strokes and their undo history, by the rules of docs/protocol.md. The client owns the ink, so this copy counts.
//
// As in the protocol, a step of history hides what is shown or shows what is hidden. Here one step may do so to
// several strokes at once, and to notes.

import { Emitter } from "./emitter.js";
import { InkbusError } from "./errors.js";

const MAX_POINTS = 50_000;
const MAX_STROKES = 2000;
const MAX_HISTORY = 100;
const MAX_COORDINATE = 1e15;

function refuse(code, field, fault) {
  throw new InkbusError({ code, field, message: `${field}: ${fault}` });
}

const isPoint = (point) =>
  Array.isArray(point) &&
  (point.length === 2 || point.length === 3) &&
  point.every((value) => Number.isFinite(value) && Math.abs(value) <= MAX_COORDINATE);

function copied(points, least) {
  if (!Array.isArray(points) || !points.every(isPoint)) {
    refuse("bad_field", "points", "each must be [x, y] or [x, y, t], in finite numbers");
  }
  if (points.length < least) refuse("bad_field", "points", "a new stroke needs at least one point");
  return points.map((point) => [...point]);
}

/** Emits `change` after each edit, with the protocol's `stroke`, `points` and `done` if the edit was drawing. */
export class Ink extends Emitter {
  /** Strokes by their numbers, which count up from 0, and notes by keys that count down from -1. */
  #items = new Map();
  #hidden = new Set();
  /** A step is a list of keys. Neither a step nor an item is ever changed in place. */
  #undo = [];
  #redo = [];
  #next = { stroke: 0, note: -1 };
  /** Kept until the next change, since every listener asks for them. */
  #strokes;

  /** The visible strokes in drawn order, each with its number `stroke`, its `points` and `done`. */
  get strokes() {
    return (this.#strokes ??= Object.freeze(this.#visible().filter((item) => item.points)));
  }

  get lines() {
    return this.strokes.map(({ points }) => points);
  }

  get empty() {
    return !this.strokes.length;
  }

  get penDown() {
    return this.strokes.some(({ done }) => !done);
  }

  get canUndo() {
    return this.#undo.length > 0;
  }

  get canRedo() {
    return this.#redo.length > 0;
  }

  /** The visible notes of a kind. A stroke belongs to the latest that names it; `whole` says that none has left. */
  notes(kind) {
    const free = new Set(this.strokes.map(({ stroke }) => stroke));
    const latestFirst = this.#visible()
      .filter((item) => item.kind === kind)
      .reverse();
    return latestFirst.flatMap((note) => {
      const strokes = note.strokes.filter((stroke) => free.delete(stroke));
      return strokes.length ? [{ ...note, strokes, whole: strokes.length === note.strokes.length }] : [];
    });
  }

  /** Draws a new stroke, and returns its number. Unless it is `done`, `extend` goes on with it. */
  add(points, done = true) {
    points = copied(points, 1);
    this.#checkRoom([...this.lines, points]);
    const stroke = this.#addStroke(points, done);
    this.#record([stroke]);
    this.#changed({ stroke, points, done });
    return stroke;
  }

  /** A stroke that has been cancelled or cleared under the pen takes no more points. */
  extend(stroke, points, done = true) {
    const begun = this.#items.get(stroke);
    if (!begun) return;
    if (begun.done) refuse("bad_field", "stroke", `stroke ${stroke} is finished`);
    points = copied(points, 0);
    this.#checkRoom(this.lines, points.length);
    this.#items.set(stroke, { stroke, points: [...begun.points, ...points], done });
    if (!this.#hidden.has(stroke)) this.#changed({ stroke, points, done });
  }

  /** Removes a stroke from the ink and the history, as if it had never been drawn. */
  cancel(stroke) {
    const without = (steps) =>
      steps.map((step) => step.filter((key) => key !== stroke)).filter((s) => s.length);
    [this.#undo, this.#redo] = [without(this.#undo), without(this.#redo)];
    this.#drop(stroke);
    this.#changed();
  }

  /** Hides strokes, in one step. With `joined`, that is part of the step before. */
  erase(strokes, { joined = false } = {}) {
    this.#edit(this.#shown(strokes), [], joined);
  }

  /** Adds notes, in one step. Each has a `kind` and its `strokes`, and whatever else its reader needs. */
  annotate(notes, { joined = false } = {}) {
    this.#edit(
      [],
      notes.map((note) => this.#addNote(note)),
      joined,
    );
  }

  /** Says that these strokes are one object. */
  group(strokes) {
    this.annotate([{ kind: "group", strokes: this.#shown(strokes) }]);
  }

  /** Puts lines in the place of strokes, in one step. They are one object, which `name` says what to call. */
  replace(strokes, lines, name) {
    const gone = new Set(this.#shown(strokes));
    lines = lines.map((points) => copied(points, 1));
    this.#checkRoom([
      ...this.strokes.filter(({ stroke }) => !gone.has(stroke)).map((s) => s.points),
      ...lines,
    ]);
    const added = lines.map((points) => this.#addStroke(points, true));
    this.#edit([...gone], [...added, this.#addNote({ kind: "group", strokes: added, name })], false);
  }

  undo() {
    this.#step(this.#undo, this.#redo);
  }

  redo() {
    this.#step(this.#redo, this.#undo);
  }

  /** Forgets the ink and its history. To be able to undo it, `erase` every stroke instead. */
  clear() {
    this.restore({ items: [], hidden: [], undo: [], redo: [], next: this.#next });
  }

  /** Everything, as plain data that `restore` takes. */
  toJSON() {
    const [items, hidden, undo, redo] = [this.#items, this.#hidden, this.#undo, this.#redo].map((all) => [
      ...all,
    ]);
    return { items, hidden, undo, redo, next: { ...this.#next } };
  }

  restore({ items, hidden, undo, redo, next }) {
    [this.#items, this.#hidden] = [new Map(items), new Set(hidden)];
    [this.#undo, this.#redo, this.#next] = [[...undo], [...redo], { ...next }];
    this.#changed();
  }

  #changed(chunk) {
    this.#strokes = undefined;
    this.emit("change", chunk);
  }

  #visible() {
    return [...this.#items].filter(([key]) => !this.#hidden.has(key)).map(([, item]) => item);
  }

  #shown(strokes) {
    for (const stroke of strokes) {
      if (!this.#items.get(stroke)?.points)
        refuse("unknown_stroke", "stroke", `there is no stroke ${stroke}`);
    }
    return [...new Set(strokes)].filter((stroke) => !this.#hidden.has(stroke));
  }

  #checkRoom(lines, morePoints = 0) {
    if (lines.length > MAX_STROKES) refuse("too_large", "points", `a drawing holds ${MAX_STROKES} strokes`);
    if (lines.reduce((sum, line) => sum + line.length, morePoints) > MAX_POINTS) {
      refuse("too_large", "points", `a drawing holds ${MAX_POINTS} points`);
    }
  }

  #addStroke(points, done) {
    const stroke = this.#next.stroke++;
    this.#items.set(stroke, { stroke, points, done });
    return stroke;
  }

  #addNote(note) {
    this.#items.set(this.#next.note, note);
    return this.#next.note--;
  }

  #edit(erased, added, joined) {
    if (!erased.length && !added.length) return;
    for (const key of erased) this.#hidden.add(key);
    this.#record([...((joined && this.#undo.pop()) || []), ...erased, ...added]);
    this.#changed();
  }

  /** A new step ends the chance to redo, and pushes the oldest step out. What no step can show again is dropped. */
  #record(step) {
    this.#undo.push(step);
    const forgotten = [...this.#redo.splice(0), ...this.#undo.splice(0, this.#undo.length - MAX_HISTORY)];
    const reachable = new Set(forgotten.length ? this.#undo.flat() : []);
    const lost = forgotten.flat().filter((key) => this.#hidden.has(key) && !reachable.has(key));
    for (const key of lost) this.#drop(key);
    if (!lost.length) return;
    for (const [key, { strokes }] of this.#items) {
      if (strokes && !reachable.has(key) && !strokes.some((stroke) => this.#items.has(stroke)))
        this.#drop(key);
    }
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(from.pop());
    for (const key of to.at(-1)) if (!this.#hidden.delete(key)) this.#hidden.add(key);
    this.#changed();
  }

  #drop(key) {
    this.#items.delete(key);
    this.#hidden.delete(key);
  }
}
