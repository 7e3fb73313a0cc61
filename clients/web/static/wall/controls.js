// What the operator has on a tile: its buttons, and the flag for an unfit guess.
// What undoes a button stands elsewhere on the tile, so that a double click does not undo itself.

import { html, setText } from "../shared/dom.js";
import { phrase, say } from "../shared/translation.js";

const BUTTONS = {
  hide: [phrase("Hide"), { hide: true }],
  show: [phrase("Show"), { hide: false }],
  block: [phrase("Block"), { block: true }],
  unblock: [phrase("Unblock"), { block: false }],
};

export class Controls {
  #element;
  #canvas;
  #epoch;
  #flag = html("p", { class: "flag", role: "status" });

  constructor(client, tile, canvas, epoch) {
    [this.#element, this.#canvas, this.#epoch] = [tile.element, canvas, epoch];
    for (const [name, [text, change]] of Object.entries(BUTTONS)) {
      const button = html("button", { class: name, "aria-label": `${say(text)} ${tile.name}` }, say(text));
      button.onclick = () => client.send({ type: "moderate", canvas, epoch, ...change });
      tile.element.append(button);
    }
    tile.element.append(this.#flag);
  }

  /** Takes the gateway's `moderation`. */
  show({ hidden, blocked, unfit }) {
    const { classList } = this.#element;
    const labels = Object.hasOwn(unfit, this.#canvas) ? unfit[this.#canvas].join(", ") : "";
    classList.toggle(
      "hidden",
      hidden.some(([canvas, epoch]) => canvas === this.#canvas && epoch === this.#epoch),
    );
    classList.toggle("blocked", blocked.includes(this.#canvas));
    classList.toggle("flagged", Boolean(labels));
    setText(this.#flag, labels && say("Looks like: {things}", { things: labels }));
  }
}
