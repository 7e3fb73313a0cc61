// A connection to the daemon, over any transport. A message that answers no `request` is an event of its type.

import { Canvas } from "./canvas.js";
import { Emitter } from "./emitter.js";
import { InkbusError, UNANSWERED } from "./errors.js";
import { webSocket } from "./websocket.js";

const FIRST_REPEAT = 1000;
const LAST_REPEAT = 4000;
const DEAD_ENDS = {
  refused: { code: "forbidden", message: "the gateway refused the token" },
  closed: { code: "unavailable", message: "the client was closed" },
};

export class Client extends Emitter {
  /** `connecting`, `waiting` for the daemon, `live`, `refused` or `closed`. A change is a `state` event. */
  state = "connecting";
  #transport;
  #lastId = 0;
  /** The requests that wait for a reply, by id. */
  #pending = new Map();

  /**
   * A transport is called with the address, the other options, and two functions: one that takes each message,
   * and one that takes each state. It returns `send(message)` and `close()`.
   */
  constructor(address, { timeout = 20_000, transport = webSocket, ...options } = {}) {
    super();
    this.timeout = timeout;
    this.#transport = transport(address, options, this.#receive.bind(this), this.#become.bind(this));
  }

  /** Why no request can succeed, if that is so. */
  get fault() {
    return DEAD_ENDS[this.state];
  }

  /** A canvas that can be drawn on at once. It reaches the daemon when it has ink and there is a connection. */
  canvas(name, options = {}, kept = {}) {
    return new Canvas(this, name, options, kept);
  }

  /** A canvas that the daemon has opened, so its name and options are known to be good. */
  open(name, options = {}) {
    return this.canvas(name, options).open();
  }

  recognize(strokes, options = {}) {
    return this.request({ ...options, type: "recognize", strokes });
  }

  search(strokes, options = {}) {
    return this.request({ ...options, type: "recognize", strokes, retrieve: true }, "retrieval");
  }

  /** Resolves to the reply, or to the reply of one `type`. Requests are harmless to repeat, so silence repeats them. */
  request(message, type) {
    const id = ++this.#lastId;
    let repeater, deadline;
    const send = (pause = FIRST_REPEAT) => {
      clearTimeout(repeater);
      repeater = setTimeout(send, pause, Math.min(2 * pause, LAST_REPEAT));
      if (this.state === "live") this.#transport.send({ ...message, id });
    };
    return new Promise((resolve, reject) => {
      const fail = (fault) => reject(new InkbusError(fault));
      if (this.fault) return fail(this.fault);
      this.#pending.set(id, { type, send, resolve, fail });
      deadline = setTimeout(fail, this.timeout, UNANSWERED);
      send();
    }).finally(() => {
      clearTimeout(repeater);
      clearTimeout(deadline);
      this.#pending.delete(id);
    });
  }

  /** Sends a message once, and returns its id. Without a connection it is dropped. */
  send(message) {
    const id = ++this.#lastId;
    this.#transport.send({ ...message, id });
    return id;
  }

  close() {
    this.#transport.close();
    this.#become("closed");
  }

  #receive(message) {
    const pending = this.#pending.get(message.id);
    if (!pending) this.emit(message.type, message);
    else if (message.type === "error") pending.fail(message);
    else if (message.type === (pending.type ?? message.type)) pending.resolve(message);
  }

  #become(state) {
    if (state === this.state || this.state === "closed") return;
    this.state = state;
    for (const { fail, send } of this.#pending.values()) this.fault ? fail(this.fault) : send();
    this.emit("state", state);
  }
}
