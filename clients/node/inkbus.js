// A pen for the inkbus daemon, as docs/protocol.md describes it.

import { randomUUID } from "node:crypto";
import { decode, encode } from "@msgpack/msgpack";
import { Dealer } from "zeromq";

const MAX_HISTORY = 100;
const MENDED_BY_SYNC = ["unknown_canvas", "out_of_sync"];

/** `code` is one of the protocol's, or "unavailable" when the daemon did not answer in time. */
export class InkbusError extends Error {
  constructor({ code, message, field }) {
    super(message);
    Object.assign(this, { code, field });
  }
}

export class Client {
  #socket = new Dealer({ linger: 0, sendTimeout: 0 });
  #waiting = new Map();
  #lastId = 0;
  #timeout;

  /** `timeout` is in milliseconds. `key` has the `public`, `secret` and `daemon` of a key file. */
  constructor(address, { timeout = 20_000, key } = {}) {
    this.#timeout = timeout;
    this.#socket.ipv6 = address.startsWith("tcp://[");
    if (key) {
      this.#socket.curvePublicKey = key.public;
      this.#socket.curveSecretKey = key.secret;
      this.#socket.curveServerKey = key.daemon;
    }
    this.#socket.connect(address);
    this.#listen();
  }

  async open(name, options = {}) {
    const address = { canvas: name, epoch: randomUUID() };
    await this.request({ ...options, ...address, type: "open" });
    return new Canvas(this, address, options);
  }

  recognize(strokes, options = {}) {
    return this.request({ ...options, type: "recognize", strokes });
  }

  /** Resolves to the reply. `again` goes out after each stretch of silence, and when the canvas is lost. */
  async request(message, again = message) {
    const id = ++this.#lastId;
    // A full queue drops the message, which silence then mends.
    const send = (body) => this.#socket.send(encode({ ...body, id }, { ignoreUndefined: true })).catch(() => {});
    let retry, deadline;
    const repeat = (pause) => {
      retry = setTimeout(() => {
        send(again);
        repeat(Math.min(2 * pause, 2000));
      }, pause);
    };
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(id, (reply) => {
          if (reply.type !== "error") resolve(reply);
          else if (again !== message && MENDED_BY_SYNC.includes(reply.code)) send(again);
          else reject(new InkbusError(reply));
        });
        deadline = setTimeout(() => this.#giveUp(id, "the daemon did not answer in time"), this.#timeout);
        repeat(250);
        send(message);
      });
    } finally {
      clearTimeout(retry);
      clearTimeout(deadline);
      this.#waiting.delete(id);
    }
  }

  close() {
    this.#socket.close();
    for (const id of this.#waiting.keys()) this.#giveUp(id, "the client was closed");
  }

  #giveUp(id, message) {
    this.#waiting.get(id)({ type: "error", code: "unavailable", message });
  }

  async #listen() {
    for await (const [frame] of this.#socket) {
      const reply = decode(frame);
      this.#waiting.get(reply.id)?.(reply);
    }
  }
}

/** Each change resolves to its recognition. They are sent in turn, so there is no need to await each. */
class Canvas {
  #ink = { seq: 0, strokes: [], undo: [] };
  #last = Promise.resolve();
  #client;
  #address;
  #options;

  constructor(client, address, options) {
    this.#client = client;
    this.#address = address;
    this.#options = options;
  }

  /** After `done: false` the pen is still down, and the next call goes on with the stroke. */
  addStroke(points, { done = true } = {}) {
    points = structuredClone(points);
    return this.#change(({ seq, strokes, undo }) => {
      const begun = strokes.at(-1)?.done === false ? strokes.at(-1) : undefined;
      const stroke = begun?.stroke ?? seq;
      const whole = { stroke, points: [...(begun?.points ?? []), ...points], done };
      return {
        request: { type: "stroke", stroke, points, done },
        strokes: [...(begun ? strokes.slice(0, -1) : strokes), whole],
        undo: begun ? undo : [...undo, stroke].slice(-MAX_HISTORY),
      };
    });
  }

  undo() {
    return this.#change(({ strokes, undo }) => ({
      request: { type: "undo" },
      strokes: strokes.filter(({ stroke }) => stroke !== undo.at(-1)),
      undo: undo.slice(0, -1),
    }));
  }

  clear() {
    return this.#change(() => ({ request: { type: "clear" }, strokes: [], undo: [] }));
  }

  close() {
    return this.#inTurn(() => this.#client.request({ ...this.#address, type: "close" }));
  }

  #change(edit) {
    return this.#inTurn(async () => {
      const before = this.#ink;
      const { request, ...ink } = edit(before);
      const seq = before.seq + 1;
      this.#ink = { ...ink, seq };
      const sync = { ...this.#options, ...this.#address, ...this.#ink, type: "sync" };
      try {
        return await this.#client.request({ ...request, ...this.#address, seq }, sync);
      } catch (error) {
        // A refused change never happened. An unanswered one is kept, and goes with the next sync.
        if (error.code !== "unavailable") this.#ink = before;
        throw error;
      }
    });
  }

  #inTurn(task) {
    return (this.#last = this.#last.then(task, task));
  }
}
