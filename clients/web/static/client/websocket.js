// The transport to `inkbus web`: JSON on a WebSocket, which reconnects by itself.

import { randomText } from "./random.js";

const REFUSED = 4401;
const REPLACED = 4409;
const FIRST_RETRY = 200;
const LAST_RETRY = 2000;
const SILENCE = 25_000; // The gateway speaks every ten seconds.

/** `address` may be one of the gateway's links, with its token. The same `secret` gives the same canvases again. */
export function webSocket(address, { token, page = "pad", secret = randomText() }, receive, become) {
  const url = new URL(address);
  // A fragment is never sent in a request, so no log or Referer header holds the token.
  token ??= new URLSearchParams(url.hash.slice(1)).get("token") ?? "";
  let socket, timer;
  let retry = FIRST_RETRY;

  const after = (milliseconds, action) => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
  const send = (message) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
  const close = () => {
    clearTimeout(timer);
    socket.onmessage = socket.onclose = null;
    socket.close();
  };
  const lose = (code) => {
    close();
    after(retry, connect);
    retry = Math.min(2 * retry, LAST_RETRY);
    // A copy of the tab has taken the secret, and so the canvases.
    if (code === REPLACED) receive({ type: "replaced", secret: (secret = randomText()) });
    become(code === REFUSED ? "refused" : "connecting");
  };
  const connect = () => {
    socket = new WebSocket(`${url.origin.replace("http", "ws")}/socket`);
    socket.onopen = () => send({ type: "hello", page, token, secret });
    socket.onclose = ({ code }) => lose(code);
    socket.onmessage = ({ data }) => {
      retry = FIRST_RETRY;
      after(SILENCE, lose);
      const message = JSON.parse(data);
      if (message.type === "daemon") become(message.up ? "live" : "waiting");
      else receive(message);
    };
    after(SILENCE, lose);
  };

  connect();
  return { send, close };
}
