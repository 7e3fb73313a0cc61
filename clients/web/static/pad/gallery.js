// Icons, photos and sketches that look like the drawing. A click enlarges one.

import { appear, byId, html, setChildren, setText } from "../shared/dom.js";
import { keyOf, outline, picture } from "../shared/pictures.js";
import { debounced } from "../shared/throttle.js";

const SHOWN = { icon: 12, photo: 3, sketch: 4 };

/** Scores compare within one index only, so the indexes take turns. */
function best(results, kind) {
  const counts = new Map();
  const rank = ({ index }) => counts.set(index, (counts.get(index) ?? 0) + 1).get(index);
  const ranked = results.filter((result) => result.kind === kind).map((result) => [rank(result), result]);
  return ranked
    .sort(([a], [b]) => a - b)
    .slice(0, SHOWN[kind])
    .map(([, result]) => result);
}

export class Gallery {
  #items;
  #drawing;
  #tiles = new Map();
  #offered = new Set();
  #latest;
  // Pictures take a frame or two to make, so they wait for a lull, and the guess is painted first.
  #pace = debounced(120, 1500, (results) => this.#render(results));

  constructor(items, drawing) {
    this.#items = items;
    this.#drawing = drawing;
  }

  show({ results }) {
    // A kind that the daemon has never offered gives up its shelf.
    for (const { kind } of results) this.#offered.add(kind);
    for (const kind of Object.keys(SHOWN)) byId(kind).parentElement.hidden = !this.#offered.has(kind);
    this.#pace(results);
  }

  clear() {
    this.#pace([]);
    this.#render([]);
    byId("closer").close();
    byId("enlarged").replaceChildren();
    setText(byId("caption"), "");
  }

  async #render(results) {
    const chosen = (this.#latest = Object.keys(SHOWN).flatMap((kind) => best(results, kind)));
    // The old pictures stay until all the new ones are here.
    const items = await Promise.all(chosen.map((result) => this.#items.fetch(result)));
    if (chosen !== this.#latest) return;
    const fetched = chosen.map((result, i) => [result, items[i]]).filter(([, item]) => item);
    this.#tiles = new Map(fetched.map(([result, item]) => [keyOf(result), this.#tile(result, item)]));
    for (const kind of Object.keys(SHOWN)) {
      setChildren(
        byId(kind),
        [...this.#tiles.values()].filter((tile) => tile.dataset.kind === kind),
      );
    }
  }

  #tile(result, item) {
    let tile = this.#tiles.get(keyOf(result));
    if (!tile) {
      tile = html(
        "button",
        { "aria-label": item.name, title: item.name, "data-kind": item.kind },
        picture(item),
      );
      // Each frame of a dozen fading tiles would hold up the ink, and the guess that follows it.
      if (!this.#drawing.penDown) appear(tile);
    }
    outline(tile.firstChild, result);
    tile.onclick = () => {
      const large = picture(item);
      outline(large, result, true);
      byId("enlarged").replaceChildren(large);
      setText(byId("caption"), item.name);
      byId("closer").showModal();
    };
    return tile;
  }
}
