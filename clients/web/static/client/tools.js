// What a pointer, or the keyboard's pen, does between going down and coming up.
// A tool starts at a point, and returns `move(points)`, `lift(points)` and `cancel()`.

import { svg } from "../shared/dom.js";
import { distance, encloses, pathData, resampled, touches } from "./geometry.js";

const ERASER_RADIUS = 22;
const LASSO_STYLE = {
  class: "lasso",
  fill: "currentColor",
  "fill-opacity": 0.08,
  stroke: "currentColor",
  "stroke-width": 4,
  "stroke-dasharray": "12 10",
};

function pen(sheet, start) {
  const unlessFull = (draw) => {
    try {
      return draw();
    } catch (error) {
      if (error.code !== "too_large") throw error;
      sheet.emit("full");
    }
  };
  const stroke = unlessFull(() => sheet.ink.add([start], false));
  let last = start;
  const move = (points) => {
    const moved = points.filter((point) => distance(point, last) >= 1 && (last = point));
    if (moved.length) unlessFull(() => sheet.ink.extend(stroke, moved, false));
  };
  const lift = (points) => {
    move(points);
    sheet.ink.extend(stroke, []);
  };
  return { move, lift, cancel: () => sheet.ink.cancel(stroke) };
}

/** Erases whole strokes and shapes. One sweep is one step to undo. */
function eraser(sheet, start) {
  let last = start;
  let joined = false;
  const move = (points) => {
    // A quick hand jumps over strokes, so the way between two points counts too.
    const way = resampled([last, ...points], ERASER_RADIUS);
    last = way.at(-1);
    const hit = sheet.figures.filter(({ lines }) => lines.some((line) => touches(line, way, ERASER_RADIUS)));
    sheet.ink.erase(
      hit.flatMap(({ strokes }) => strokes),
      { joined },
    );
    joined ||= hit.length > 0;
  };
  move([]);
  return { move, lift: move, cancel: () => joined && sheet.ink.undo() };
}

/** Makes one object of the strokes that lie mostly inside a loop. */
function lasso(sheet, start) {
  const loop = [start];
  const path = sheet.svg.appendChild(svg("path", LASSO_STYLE));
  const move = (points) => {
    for (const point of points) if (distance(point, loop.at(-1)) >= 10) loop.push(point);
    path.setAttribute("d", `${pathData(loop)}Z`);
  };
  const isCaught = ({ points }) => {
    const along = resampled(points, 20);
    return 2 * along.filter((point) => encloses(loop, point)).length > along.length;
  };
  const lift = (points) => {
    move(points);
    path.remove();
    const caught = sheet.ink.strokes.filter(isCaught).map(({ stroke }) => stroke);
    if (!caught.length) return;
    sheet.ink.group(caught);
    sheet.emit("group", caught);
  };
  return { move, lift, cancel: () => path.remove() };
}

export const TOOLS = { pen, eraser, lasso };
