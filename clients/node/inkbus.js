// The JavaScript client, for Node.js. It is the pages' client, with ZeroMQ as a second transport.

import { decode, encode } from "@msgpack/msgpack";
import { Dealer } from "zeromq";
import { Client } from "../web/static/client/client.js";

export { InkbusError } from "../web/static/client/errors.js";
export { Ink } from "../web/static/client/ink.js";

/** ZeroMQ queues and reconnects by itself, so this is always `live`, and a lost message shows as silence. */
function zeroMq(address, { key }, receive, become) {
  const socket = new Dealer({ linger: 0, sendTimeout: 0, ipv6: address.startsWith("tcp://[") });
  if (key) {
    socket.curvePublicKey = key.public;
    socket.curveSecretKey = key.secret;
    socket.curveServerKey = key.daemon;
  }
  socket.connect(address);
  become("live");
  (async () => {
    for await (const [frame] of socket) receive(decode(frame));
  })();
  return {
    send(message) {
      // A full queue drops the message, which silence then mends.
      if (!socket.closed) socket.send(encode(message, { ignoreUndefined: true })).catch(() => {});
    },
    close: () => socket.close(),
  };
}

class NodeClient extends Client {
  constructor(address, options = {}) {
    super(address, /^https?:/.test(address) ? options : { ...options, transport: zeroMq });
  }
}

export { NodeClient as Client };
