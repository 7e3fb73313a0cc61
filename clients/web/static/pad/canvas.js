// Keeps the daemon's canvas equal to the drawing, as "Recovering" in docs/protocol.md describes.
// Strokes are streamed. Any other edit is a `sync`, so the history is the page's alone.

import { randomText } from "../shared/link.js";
import { notify } from "../shared/status.js";

// More than is shown, since the gateway leaves out and merges some.
const OPTIONS = { top: 32, retrieve: true, results: 16 };
const FIRST_RETRY = 1000;
const LAST_RETRY = 8000;

export class Canvas {
  epoch = randomText();
  seq = 0;
  #link;
  #drawing;
  /** Whether the daemon has been sent every change. */
  #current = false;
  /** Results up to this `seq` are about ink that has all gone. */
  #blank = 0;
  #lastSync = 0;
  /** The `seq` of a `sync` that has no answer yet. */
  #syncing;
  #timer;

  /** `show` has a function for `recognition`, and one for `retrieval`. */
  constructor(link, drawing, show) {
    this.#link = link;
    this.#drawing = drawing;
    drawing.on("chunk", (chunk) => this.#change({ type: "stroke", ...chunk }));
    drawing.on("edit", () => this.#change());
    link.on("state", () => this.sync());
    link.on("error", (error) => this.#refused(error));
    link.on("recognition", (result) => this.#answered(result));
    for (const [type, listener] of Object.entries(show)) {
      link.on(type, (result) => result.epoch === this.epoch && result.seq > this.#blank && listener(result));
    }
  }

  /** Has the ink recognised again, as after teaching. */
  refresh() {
    this.#change();
  }

  /** Sends the whole ink. Without any, the canvas is closed, which takes it off the wall. */
  sync(retry = FIRST_RETRY) {
    this.#stopWaiting();
    const live = this.#link.state === "live";
    this.#current = live && !this.#drawing.empty;
    this.#syncing = this.#current ? this.seq : undefined;
    if (this.#current) {
      const { epoch, seq } = this;
      this.#lastSync = this.#link.send({
        type: "sync",
        epoch,
        seq,
        strokes: this.#drawing.strokes,
        ...OPTIONS,
      });
      this.#wait(retry);
    } else if (live) {
      this.#link.send({ type: "close" });
    }
  }

  #change(request) {
    this.seq++;
    if (this.#drawing.empty) this.#blank = this.seq;
    if (request && this.#current) {
      this.#link.send({ ...request, epoch: this.epoch, seq: this.seq });
      this.#wait(FIRST_RETRY);
    } else if (this.#syncing === undefined || this.#drawing.empty) {
      this.sync();
    } else {
      // One at a time, or sweeping the eraser over a large drawing would queue up megabytes.
      this.#current = false;
    }
  }

  #answered({ epoch, seq }) {
    if (epoch !== this.epoch || seq < this.#syncing) return;
    this.#stopWaiting();
    this.#syncing = undefined;
    if (seq > this.seq) {
      // The canvas outlived a page that stored an older `seq`, so the `sync` was taken for a late copy.
      this.seq = seq;
      this.refresh();
    } else if (!this.#current) {
      this.sync();
    } else if (seq < this.seq) {
      this.#wait(FIRST_RETRY);
    }
  }

  #refused({ id, code, message }) {
    if (id < this.#lastSync) return;
    if (code === "unknown_canvas" || code === "out_of_sync") this.sync();
    else notify(message);
  }

  #wait(retry) {
    this.#timer ??= setTimeout(() => this.sync(Math.min(2 * retry, LAST_RETRY)), retry);
  }

  #stopWaiting() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
