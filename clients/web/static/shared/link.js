// The WebSocket to the gateway. It reconnects by itself, and each message is an event of the message's type.

const REFUSED = 4401;
const REPLACED = 4409;
const FIRST_RETRY = 200;
const LAST_RETRY = 2000;
const SILENCE = 25_000; // The gateway speaks every ten seconds.
const PATIENCE = 15_000;

export const randomText = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );

export class Link extends EventTarget {
  /** `connecting`, `refused`, `waiting` for the daemon, or `live`. A change is a `state` event. */
  state = "connecting";
  #hello;
  #socket;
  #retry = FIRST_RETRY;
  #timer;
  #id = 0;
  #asked = new Map();

  /** `hello` gives the fields of each connection's first message. */
  constructor(hello) {
    super();
    this.#hello = hello;
    this.on("daemon", ({ up }) => this.#become(up ? "live" : "waiting"));
    addEventListener("hashchange", () => location.reload());
    this.#connect();
  }

  on(type, listener) {
    this.addEventListener(type, (event) => listener(event.detail));
  }

  /** Returns the request's id. Without a connection it is dropped. */
  send(request) {
    const id = ++this.#id;
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ ...request, id }));
    return id;
  }

  /** The reply to a request, or an `Error` that says why there is none. */
  ask(request) {
    return new Promise((resolve, reject) => {
      const id = this.send(request);
      const settle = (reply) => {
        clearTimeout(timer);
        this.#asked.delete(id);
        if (reply && reply.type !== "error") resolve(reply);
        else reject(new Error(reply?.message ?? "The recogniser did not answer. Please try again."));
      };
      const timer = setTimeout(settle, this.state === "live" ? PATIENCE : 0);
      this.#asked.set(id, settle);
    });
  }

  #connect() {
    // A fragment is never sent in a request, so no log or Referer header holds the token.
    const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
    const socket = (this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`));
    socket.onopen = () => this.send({ type: "hello", token, ...this.#hello() });
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = ({ code }) => this.#lose(code);
    this.#after(SILENCE, () => this.#lose());
  }

  #receive(message) {
    this.#retry = FIRST_RETRY;
    this.#after(SILENCE, () => this.#lose());
    const settle = this.#asked.get(message.id);
    if (settle) settle(message);
    else this.#emit(message.type, message);
  }

  #lose(code) {
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    if (code === REPLACED) this.#emit("replaced");
    this.#become(code === REFUSED ? "refused" : "connecting");
    this.#after(this.#retry, () => this.#connect());
    this.#retry = Math.min(2 * this.#retry, LAST_RETRY);
  }

  #become(state) {
    if (state === this.state) return;
    this.state = state;
    for (const settle of this.#asked.values()) settle();
    this.#emit("state", state);
  }

  #after(milliseconds, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, milliseconds);
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
