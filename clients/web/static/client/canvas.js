// Keeps a canvas of the daemon equal to some ink, as "Recovering" in docs/protocol.md describes.
// The daemon is told only what is visible. Drawing is streamed, and an edit that no one change can say is a `sync`.

import { Emitter } from "./emitter.js";
import { InkbusError, UNANSWERED } from "./errors.js";
import { Ink } from "./ink.js";
import { randomText } from "./random.js";

const FIRST_RETRY = 1000;
const LAST_RETRY = 8000;
const MENDED_BY_SYNC = ["unknown_canvas", "out_of_sync"];
const CLOSED = { code: "unknown_canvas", message: "the canvas was closed" };

/** Emits `recognition`, `retrieval`, `error`, and `late` with true or false. */
export class Canvas extends Emitter {
  seq = 0;
  /** Whether a change has gone unanswered for a while, so that the last recognition is out of date. */
  late = false;
  #client;
  #options;
  /** The strokes and groups at `seq`. */
  #told;
  /** Whether the daemon has been sent every change. */
  #current = false;
  /** The `seq` of a `sync` that has no answer yet. */
  #syncing;
  /** The `seq` of each unanswered message since the last `sync`, by id. */
  #sent = new Map();
  /** Results before this `seq` are about ink that has all gone. */
  #blank = 0;
  #latest;
  #waiting = new Set();
  #timer;
  #queue = Promise.resolve();
  #listeners;

  constructor(client, name, options, { ink = new Ink(), epoch = randomText() }) {
    super();
    Object.assign(this, { name, ink, epoch });
    this.#client = client;
    this.#options = options;
    this.#told = this.#content();
    const own = (listener) => (result) =>
      result.canvas === name && result.epoch === this.epoch && listener(result);
    this.#listeners = [
      ink.on("change", (chunk) => this.#inkChanged(chunk)),
      client.on("state", () => this.#reconnected()),
      client.on("error", (error) => this.#refused(error)),
      client.on("recognition", own(this.#answered.bind(this))),
      client.on("retrieval", own(this.#publish.bind(this))),
    ];
    this.#reconnected();
  }

  // Each of these resolves to its own recognition. They take turns, so there is no need to await each.

  /** After `done: false` the pen is still down, and the next call goes on with the stroke. */
  addStroke(points, { done = true } = {}) {
    points = structuredClone(points);
    return this.#edit((ink) => {
      const last = ink.strokes.at(-1);
      if (last?.done === false) ink.extend(last.stroke, points, done);
      else ink.add(points, done);
    });
  }

  erase(stroke) {
    return this.#edit((ink) => ink.erase([stroke]));
  }

  undo() {
    return this.#edit((ink) => ink.undo());
  }

  redo() {
    return this.#edit((ink) => ink.redo());
  }

  clear() {
    return this.#edit((ink) => ink.clear());
  }

  /** Replaces all the options. */
  configure(options) {
    return this.#edit(() => (this.options = options));
  }

  /** Resolves to the canvas, once the daemon has opened it. */
  async open() {
    try {
      await this.#client.request({ ...this.#options, ...this.#address(), type: "open" });
    } catch (error) {
      this.#end();
      throw error;
    }
    this.#current ||= this.seq === 0 && this.ink.empty;
    return this;
  }

  close() {
    return this.#inTurn(() => {
      this.#end();
      return this.#client.request({ ...this.#address(), type: "close" });
    });
  }

  /** Resolves to the recognition of the ink as it is now, or of a later state. */
  recognition() {
    const fault = this.#listeners ? this.#client.fault : CLOSED;
    if (fault) return Promise.reject(new InkbusError(fault));
    if (this.#latest?.seq === this.seq) return Promise.resolve(this.#latest);
    let waiter, deadline;
    return new Promise((resolve, reject) => {
      waiter = { seq: this.seq, resolve, fail: (fault) => reject(new InkbusError(fault)) };
      this.#waiting.add(waiter);
      deadline = setTimeout(waiter.fail, this.#client.timeout, UNANSWERED);
      if (!this.#timer) this.#sync();
    }).finally(() => {
      clearTimeout(deadline);
      this.#waiting.delete(waiter);
    });
  }

  // These take effect at once, as edits of `ink` do, and their results come as events.

  get options() {
    return this.#options;
  }

  set options(options) {
    this.#options = options;
    this.refresh();
  }

  /** Has the ink recognised again, as after teaching. */
  refresh() {
    this.#change();
  }

  /** Forgets the ink and its history, and ends this opening of the canvas. The next stroke begins another. */
  reset() {
    this.ink.clear();
    this.#client.send({ ...this.#address(), type: "close" });
    this.epoch = randomText();
    this.#forgetDaemon();
    this.#setLate(false);
  }

  #edit(edit) {
    return this.#inTurn(async () => {
      const [ink, options] = [this.ink.toJSON(), this.#options];
      edit(this.ink);
      try {
        return await this.recognition();
      } catch (error) {
        // A refused change never happened. An unanswered one is kept, and goes with the next sync.
        if (error.code !== UNANSWERED.code) {
          this.#options = options;
          this.ink.restore(ink);
        }
        throw error;
      }
    });
  }

  #inTurn(task) {
    return (this.#queue = this.#queue.then(task, task));
  }

  #address() {
    return { canvas: this.name, epoch: this.epoch };
  }

  #content() {
    return { strokes: this.ink.strokes, groups: this.ink.notes("group").map(({ strokes }) => strokes) };
  }

  #inkChanged(chunk) {
    const [before, now] = [this.#told, (this.#told = this.#content())];
    if (chunk) return this.#change({ type: "stroke", ...chunk });
    const kept = new Set(now.strokes);
    const gone = before.strokes.filter((stroke) => !kept.has(stroke));
    const anyNew = before.strokes.length - gone.length < now.strokes.length;
    if (anyNew || JSON.stringify(before.groups) !== JSON.stringify(now.groups)) this.#change();
    else if (gone.length === 1) this.#change({ type: "cancel", stroke: gone[0].stroke });
    else if (gone.length) this.#change(kept.size ? undefined : { type: "clear" });
  }

  /** Sends a change, or the whole ink if there is no `request` or the daemon is behind. */
  #change(request) {
    this.seq++;
    if (!this.#told.strokes.length) this.#blank = this.seq;
    if (request && this.#current) {
      this.#send(request);
      this.#expectAnswer();
    } else if (this.#syncing === undefined) {
      this.#sync();
    } else {
      // One at a time, or holding down undo on a large drawing would queue up megabytes.
      this.#current = false;
    }
  }

  #sync(retry) {
    this.#forgetDaemon();
    this.#syncing = this.seq;
    this.#expectAnswer(retry);
    if (this.#client.state !== "live") return;
    const groups = [...(this.#options.groups ?? []), ...this.#told.groups];
    this.#send({ ...this.#options, type: "sync", strokes: this.#told.strokes, groups });
    this.#current = true;
  }

  #send(request) {
    this.#sent.set(this.#client.send({ ...request, ...this.#address(), seq: this.seq }), this.seq);
  }

  #reconnected() {
    const { fault, state } = this.#client;
    if (fault) this.#fail(fault);
    if (state === "closed") return this.#end();
    if (this.#told.strokes.length || this.#waiting.size) return this.#sync();
    this.#forgetDaemon();
    this.#setLate(false);
  }

  #answered(result) {
    if (result.seq < this.#syncing) return;
    this.#syncing = undefined;
    this.#stopTimer();
    if (result.seq > this.#sent.get(result.id)) {
      // The canvas outlived an earlier page with this epoch, so the `sync` was taken for a late copy.
      this.seq = Math.max(this.seq, result.seq);
      return this.refresh();
    }
    for (const [id, seq] of this.#sent) if (seq <= result.seq) this.#sent.delete(id);
    if (!this.#current) this.#sync();
    else if (result.seq < this.seq) this.#expectAnswer();
    this.#latest = result;
    for (const waiter of this.#waiting) if (waiter.seq <= result.seq) waiter.resolve(result);
    this.#setLate(false);
    this.#publish(result);
  }

  #publish(result) {
    if (result.seq >= this.#blank) this.emit(result.type, result);
  }

  #refused(error) {
    if (this.#sent.has(error.id)) {
      if (MENDED_BY_SYNC.includes(error.code)) return this.#sync();
      this.#sent.clear();
      [this.#current, this.#syncing] = [false, undefined];
      this.#fail(error);
    } else if (error.canvas !== this.name || error.id !== undefined) {
      return;
    }
    this.emit("error", new InkbusError(error));
  }

  #fail(fault) {
    for (const waiter of this.#waiting) waiter.fail(fault);
  }

  #expectAnswer(retry = FIRST_RETRY) {
    this.#timer ??= setTimeout(() => {
      this.#sync(Math.min(2 * retry, LAST_RETRY));
      this.#setLate(true);
    }, retry);
  }

  #setLate(late) {
    if (late !== this.late) this.emit("late", (this.late = late));
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Assumes nothing of what the daemon holds, and expects nothing from it. */
  #forgetDaemon() {
    this.#stopTimer();
    this.#sent.clear();
    [this.#current, this.#syncing] = [false, undefined];
  }

  #end() {
    this.#forgetDaemon();
    this.#fail(CLOSED);
    for (const remove of this.#listeners ?? []) remove();
    this.#listeners = undefined;
  }
}
