// Where tiles go. A layout takes the grid, and gives a function that shows a list of tiles in it.

import { appear, html, setChildren } from "../shared/dom.js";

const REST = 3000; // Milliseconds for which the place of a tile that has gone stays empty.

/** For the wall: as large as their number allows. */
export function fillingLayout(grid) {
  const resize = () => {
    const count = grid.children.length || 1;
    const side = (columns) =>
      Math.min(grid.clientWidth / columns, grid.clientHeight / Math.ceil(count / columns) / 1.1);
    let columns = 1;
    for (let tried = 2; tried <= count; tried++) if (side(tried) > side(columns)) columns = tried;
    grid.style.setProperty("--side", `${Math.floor(side(columns)) - 1}px`);
    grid.style.setProperty("--columns", columns);
  };
  new ResizeObserver(resize).observe(grid);
  return (tiles) => {
    for (const tile of tiles) if (!tile.isConnected) appear(tile);
    setChildren(grid, tiles);
    resize();
  };
}

/** For the operator: no tile ever moves, so a click lands on the drawing that it was aimed at, or on a gap. */
export function fixedLayout(grid) {
  /** When each gap may be filled. */
  const gaps = new Map();
  return (tiles) => {
    const now = performance.now();
    for (const gone of [...grid.children].filter((child) => !gaps.has(child) && !tiles.includes(child))) {
      const gap = html("li", { class: "gap", "aria-hidden": true });
      gaps.set(gap, now + REST);
      gone.replaceWith(gap);
    }
    for (const tile of tiles.filter((tile) => !tile.isConnected)) {
      const gap = [...grid.children].find((child) => gaps.get(child) <= now);
      if (gaps.delete(gap)) gap.replaceWith(tile);
      else grid.append(tile);
      appear(tile);
    }
  };
}
