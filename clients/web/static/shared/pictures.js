// The pictures of retrieval results: fetched once, and made into elements.

import { fitted } from "../client/geometry.js";
import { html, setAttribute, svg } from "./dom.js";

const KEPT = 400;

export const keyOf = ({ index, item }) => JSON.stringify([index, item]);

/** What to call a hit or an item. An older daemon gives only the file's name. */
export const titleOf = ({ title, name }) => title || name.replace(/\.\w{3,4}$/, "");

/** Whether a hit is worth showing. An older daemon does not say. */
export const isSure = ({ sure }) => sure !== false;

export class Items {
  #client;
  #kept = new Map();

  constructor(client) {
    this.#client = client;
    // Another daemon may mean other things by the same ids.
    client.on("state", () => this.#kept.clear());
  }

  /** A result's `item` message, or nothing if it cannot be had now. */
  fetch(result) {
    const key = keyOf(result);
    if (!this.#kept.has(key)) {
      const asked = this.#client.request({ type: "fetch", index: result.index, item: result.item });
      this.#kept.set(
        key,
        asked.catch(() => void this.#kept.delete(key)),
      );
      if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value);
    }
    return this.#kept.get(key);
  }
}

export function picture(item) {
  if (item.svg) {
    // As an image, an SVG can neither run script nor load anything.
    return html("img", { class: "icon", alt: "", src: `data:image/svg+xml,${encodeURIComponent(item.svg)}` });
  }
  if (item.thumbnail) {
    const [width, height] = item.size;
    const href = `data:image/jpeg;base64,${item.thumbnail}`;
    const parts = [svg("path", { class: "shade" }), svg("path", { class: "outline" })];
    return svg(
      "svg",
      { class: "photo", "aria-hidden": true },
      svg("image", { href, width, height }),
      ...parts,
    );
  }
  const path = svg("path", { d: fitted(item.strokes).data });
  return svg("svg", { class: "sketch ink", viewBox: "-550 -550 1100 1100", "aria-hidden": true }, path);
}

/** Outlines the object in a photo's picture. Unless `whole`, the view is a square around it. */
export function outline(photo, { size, box, outline: points }, whole = false) {
  if (!size) return;
  const [width, height] = size;
  const [x1, y1, x2, y2] = box ?? [0, 0, width, height];
  const around = `M${(
    points ?? [
      [x1, y1],
      [x2, y1],
      [x2, y2],
      [x1, y2],
    ]
  ).join("L")}Z`;
  setAttribute(photo.querySelector(".outline"), "d", around);
  setAttribute(photo.querySelector(".shade"), "d", `M0,0H${width}V${height}H0Z${around}`);
  const most = Math.min(width, height);
  const side = Math.min(most, Math.max(0.6 * most, 1.3 * (x2 - x1), 1.3 * (y2 - y1)));
  const start = (from, to, length) => Math.max(0, Math.min(length - side, (from + to - side) / 2));
  const view = whole ? [0, 0, width, height] : [start(x1, x2, width), start(y1, y2, height), side, side];
  setAttribute(photo, "viewBox", view.join(" "));
}
