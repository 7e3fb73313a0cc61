// What a pointer, or the keyboard's pen, does between going down and coming up.
// A tool starts at a point, and returns `move(points)`, `lift(points)` and `cancel()`.

import { touches } from "../shared/geometry.js";

const ERASER_RADIUS = 22;

export function pen(drawing, point) {
  const stroke = drawing.begin(point);
  return {
    move: (points) => drawing.extend(stroke, points),
    lift: (points) => drawing.extend(stroke, points, true),
    cancel: () => drawing.cancel(stroke),
  };
}

/** Erases whole strokes. One sweep is one step to undo. */
export function eraser(drawing, start) {
  let [x, y] = start;
  let erased = false;
  const move = (points) => {
    // A quick hand jumps over strokes, so the way between two points counts too.
    const way = [];
    for (const [toX, toY] of points) {
      const steps = Math.ceil(Math.hypot(toX - x, toY - y) / ERASER_RADIUS) || 1;
      for (let i = 1; i <= steps; i++) way.push([x + ((toX - x) * i) / steps, y + ((toY - y) * i) / steps]);
      [x, y] = [toX, toY];
    }
    erased = drawing.erase((line) => touches(line, way, ERASER_RADIUS), erased) || erased;
  };
  move([start]);
  return { move, lift: move, cancel: () => erased && drawing.undo() };
}
