// Icons, photos and sketches that look like an object. Picking an icon uses it; picking another picture enlarges it.

import { appear, byId, html, setChildren } from "../shared/dom.js";
import { isSure, keyOf, outline, picture, titleOf } from "../shared/pictures.js";
import { debounced } from "../shared/throttle.js";
import { closeViewer, view } from "./viewer.js";

const SHOWN = { icon: 12, photo: 3, sketch: 4 };

/** Scores compare within one index only, so the indexes take turns. */
function best(hits, kind) {
  const counts = new Map();
  const rank = ({ index }) => counts.set(index, (counts.get(index) ?? 0) + 1).get(index);
  const ranked = hits.filter((hit) => hit.kind === kind && isSure(hit)).map((hit) => [rank(hit), hit]);
  return ranked
    .sort(([a], [b]) => a - b)
    .slice(0, SHOWN[kind])
    .map(([, hit]) => hit);
}

export class Gallery {
  #items;
  #ink;
  #use;
  #tiles = new Map();
  #offered = new Set();
  #latest;
  // Pictures take a frame or two to make, so they wait for a lull, and the guess is painted first.
  #renderSoon = debounced(120, 1500, (hits) => this.#render(hits));

  /** `use` is given the item of an icon that is picked. */
  constructor(items, ink, use) {
    [this.#items, this.#ink, this.#use] = [items, ink, use];
    ink.on("change", () => (byId("keep-icon").hidden = true));
  }

  show(hits) {
    // A kind that the daemon has never offered gives up its shelf.
    for (const { kind } of hits) this.#offered.add(kind);
    for (const kind of Object.keys(SHOWN)) byId(kind).parentElement.hidden = !this.#offered.has(kind);
    this.#renderSoon(hits);
  }

  clear() {
    this.#renderSoon(undefined);
    this.#render(undefined);
    closeViewer();
  }

  /** Without `hits`, nothing has been searched for. */
  async #render(hits) {
    const chosen = (this.#latest = Object.keys(SHOWN).flatMap((kind) => best(hits ?? [], kind)));
    // The old pictures stay until all the new ones are here.
    const items = await Promise.all(chosen.map((hit) => this.#items.fetch(hit)));
    if (chosen !== this.#latest) return;
    const fetched = chosen.map((hit, i) => [hit, items[i]]).filter(([, item]) => item);
    this.#tiles = new Map(fetched.map(([hit, item]) => [keyOf(hit), this.#tile(hit, item)]));
    for (const kind of Object.keys(SHOWN)) {
      setChildren(
        byId(kind),
        [...this.#tiles.values()].filter((tile) => tile.dataset.kind === kind),
      );
      const shelf = byId(kind).parentElement;
      shelf.querySelector(".promise").hidden = Boolean(hits);
      shelf.querySelector(".nothing").hidden = !hits;
    }
  }

  #tile(hit, item) {
    let tile = this.#tiles.get(keyOf(hit));
    if (!tile) {
      const title = titleOf(item);
      tile = html("button", { "aria-label": title, title, "data-kind": item.kind }, picture(item));
      // Each frame of a dozen fading tiles would hold up the ink, and the guess that follows it.
      if (!this.#ink.penDown) appear(tile);
    }
    outline(tile.firstChild, hit);
    const enlarge = (event) => {
      event.preventDefault();
      view(item, hit);
    };
    const use = () => {
      this.#use(item);
      Object.assign(byId("keep-icon"), { hidden: false, onclick: enlarge });
    };
    tile.onclick = item.kind === "icon" ? use : enlarge;
    tile.oncontextmenu = enlarge;
    return tile;
  }
}
