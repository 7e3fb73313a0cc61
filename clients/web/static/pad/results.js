// Shows what the daemon makes of the ink: a caption by each object, and the guesses and suggestions for one of
// them. That is the one last drawn on, until another is tapped.

import { bounds, placed } from "../client/geometry.js";
import { Items, titleOf } from "../shared/pictures.js";
import { notify, reason } from "../shared/status.js";
import { say } from "../shared/translation.js";
import { Captions } from "./captions.js";
import { Gallery } from "./gallery.js";
import { Guesses } from "./guesses.js";

export class Results {
  #client;
  #canvas;
  #sheet;
  #guesses = new Guesses();
  #captions;
  #gallery;
  #recognition;
  /** The object that was tapped, until the ink changes. */
  #tapped;
  /** Its figures on the sheet. */
  #lit = [];

  constructor(client, canvas, sheet) {
    [this.#client, this.#canvas, this.#sheet] = [client, canvas, sheet];
    this.#captions = new Captions(sheet, (id) => this.#tap(id));
    this.#gallery = new Gallery(new Items(client), canvas.ink, (icon) => this.#use(icon));
    canvas.on("recognition", (recognition) => {
      this.#recognition = recognition;
      this.#show();
    });
    canvas.on("retrieval", ({ results }) => this.#tapped || this.#suggest(results));
    canvas.on("error", ({ code }) => code === "search_failed" && this.#gallery.show([]));
    canvas.on("late", (late) => document.body.classList.toggle("stale", late));
    sheet.on("group", async ([first]) => {
      const { seq } = canvas;
      await canvas.recognition().catch(() => {});
      if (seq === canvas.seq) this.#tap(first);
    });
    canvas.ink.on("change", () => {
      this.#choose(undefined);
      document.body.classList.toggle("drawing", canvas.ink.penDown);
      if (canvas.ink.empty) this.clear();
    });
  }

  /** A name for the whole drawing, if it has one. */
  get name() {
    const { objects = [this.#recognition] } = this.#recognition ?? {};
    const names = new Set(objects.map((object) => object?.labels[0]?.label).filter(Boolean));
    return [...names].slice(0, 3).join(", ");
  }

  /** The tapped object's strokes, or else all of them. */
  get chosen() {
    return this.#tapped ? this.#held(this.#tapped) : this.#canvas.ink.strokes;
  }

  clear() {
    this.#recognition = undefined;
    this.#choose(undefined);
    this.#guesses.clear();
    this.#gallery.clear();
    this.#captions.show([]);
  }

  /** The object that the panel is about. For an older daemon, the whole drawing is one. */
  #current() {
    const { objects, ...whole } = this.#recognition;
    if (!objects) return { ...whole, strokes: this.#canvas.ink.strokes.map(({ stroke }) => stroke) };
    const last = Math.max(...objects.flatMap(({ strokes }) => strokes));
    const wanted = this.#tapped?.id ?? last;
    return objects.find(({ strokes }) => strokes.includes(wanted)) ?? whole;
  }

  #show() {
    const { ink, seq, options } = this.#canvas;
    const current = this.#current();
    // The answer to a blank canvas may come when the next stroke has begun.
    if (ink.empty || (!current.labels.length && this.#recognition.seq < seq)) return;
    const icons = new Map(
      ink.notes("group").flatMap(({ strokes, name }) => strokes.map((stroke) => [stroke, name])),
    );
    const picked = ({ strokes = [] }) =>
      strokes.every((stroke) => icons.get(stroke)) ? icons.get(strokes[0]) : undefined;
    if (picked(current)) this.#guesses.showPicked(picked(current));
    else this.#guesses.show(current, ink.penDown);
    if (ink.penDown) return;
    const { objects = [] } = this.#recognition;
    const captioned = objects.map((object) => ({
      ...object,
      text: picked(object) ?? caption(object, options.mode),
      current: object === current,
    }));
    this.#captions.show(captioned.filter(({ text }) => text));
  }

  /** What has no guess is unfit, and so would pictures like it be. */
  #suggest(hits) {
    this.#gallery.show(this.#recognition && this.#current().labels.length ? hits : []);
  }

  #choose(object) {
    if (object === this.#tapped) return;
    this.#tapped = object;
    for (const { path } of this.#lit) path.classList.remove("chosen");
    this.#lit = this.#sheet.figures.filter(({ strokes }) => object?.strokes.includes(strokes[0]));
    for (const { path } of this.#lit) path.classList.add("chosen");
  }

  async #tap(id) {
    const object = this.#recognition?.objects?.find((other) => other.id === id);
    if (!object) return;
    this.#choose(object);
    this.#show();
    const { retrieve, results } = this.#canvas.options;
    if (!retrieve) return;
    this.#gallery.clear();
    const found = await this.#client.search(this.#lines(object), { results }).catch(() => ({ results: [] }));
    if (object === this.#tapped) this.#suggest(found.results);
  }

  /** Puts an icon in the current object's place, at its size. */
  #use(icon) {
    const object = this.#current();
    const lines = this.#lines(object);
    if (!lines.length) return;
    try {
      this.#canvas.ink.replace(
        this.#held(object).map(({ stroke }) => stroke),
        placed(icon.strokes, bounds(lines)),
        titleOf(icon),
      );
    } catch (error) {
      notify(reason(error));
    }
  }

  /** An object's strokes that are still on the sheet. */
  #held({ strokes }) {
    const wanted = new Set(strokes);
    return this.#canvas.ink.strokes.filter(({ stroke }) => wanted.has(stroke));
  }

  #lines(object) {
    return this.#held(object).map(({ points }) => points);
  }
}

/** In a diagram, shapes and writing speak for themselves, which leaves the taught symbols. */
function caption({ labels, sure, shape }, mode) {
  const name = labels[0]?.label;
  if (mode === "diagram") return sure && !shape && ![say("writing"), say("other")].includes(name) ? name : "";
  return !name || sure ? name : say("{name}?", { name });
}
