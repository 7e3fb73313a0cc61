// In a diagram, a finished shape snaps clean. That is a note on its strokes, so undo takes it back, and the daemon
// keeps the rough ink: a later stroke, such as an arrow's head, may yet make something else of it.

import { rounded } from "../client/geometry.js";
import { say } from "../shared/translation.js";

const PAUSE = 600; // Milliseconds of rest after which a shape counts as finished, and not as a letter's first stroke.
const HEAD = 26; // The length of an arrowhead's sides, in units of ink.
const ARC_STEPS = 24; // To a quarter turn.

/** Returns a function that has all shapes snapped, and not only those that are drawn from now on. */
export function snapShapes(canvas, sheet) {
  const { ink } = canvas;
  /** The strokes drawn since the last snap. Only their objects change, so a snap that was undone stays undone. */
  let fresh = new Set();
  let rested = true;
  let latest, timer;

  const snap = () => {
    if (!rested || !fresh.size || ink.penDown || latest?.seq !== canvas.seq) return;
    const touched = (latest.objects ?? []).filter(({ strokes }) =>
      strokes.some((stroke) => fresh.has(stroke)),
    );
    fresh = new Set();
    if (canvas.options.mode !== "diagram") return;
    const clean = new Set(ink.notes("shape").flatMap(({ strokes, lines }) => (lines ? strokes : [])));
    const isShape = ({ sure, shape }) => sure && shape;
    // What has become part of something that is no shape is ink again, as a part of the step that made it so.
    const spoilt = touched.filter(
      (object) => !isShape(object) && object.strokes.some((stroke) => clean.has(stroke)),
    );
    ink.annotate(
      spoilt.map(({ strokes }) => ({ kind: "shape", strokes })),
      { joined: true },
    );
    ink.annotate(
      touched
        .filter(isShape)
        .map((object) => ({ kind: "shape", strokes: object.strokes, lines: outline(object) })),
    );
  };

  ink.on("change", (chunk) => {
    if (chunk) fresh.add(chunk.stroke);
    else fresh.clear();
    rested = false;
    clearTimeout(timer);
    timer = setTimeout(() => {
      rested = true;
      snap();
    }, PAUSE);
  });
  sheet.on("group", (strokes) => (fresh = new Set(strokes)));
  canvas.on("recognition", (recognition) => {
    latest = recognition;
    snap();
  });
  return () => {
    const seen = new Set(ink.notes("shape").flatMap(({ strokes }) => strokes));
    fresh = new Set(ink.strokes.map(({ stroke }) => stroke).filter((stroke) => !seen.has(stroke)));
  };
}

/** A shape as lines to draw; docs/diagrams.md describes its fields. Labels come under their display names. */
function outline({ labels: [{ label }], shape }) {
  const is = (...kinds) => kinds.some((kind) => say(kind) === label);
  const { points, heads } = shape;
  let lines;
  if (!points) lines = [oval(shape, is("stadium"))];
  else if (is("cross")) lines = [points.slice(0, 2), points.slice(2)];
  else if (is("arrow")) lines = [points, head(points), ...(heads === 2 ? [head([...points].reverse())] : [])];
  else lines = [is("line", "tick") ? points : [...points, points[0]]];
  return lines.map((line) => line.map(rounded));
}

/** An ellipse, or a stadium: four quarters of a circle, pulled apart. */
function oval({ centre: [x, y], radii: [rx, ry], angle = 0 }, stadium) {
  const [cornerX, cornerY] = stadium ? [Math.min(rx, ry), Math.min(rx, ry)] : [rx, ry];
  const signs = [
    [1, 1],
    [-1, 1],
    [-1, -1],
    [1, -1],
  ];
  const points = signs.flatMap(([signX, signY], quarter) =>
    Array.from({ length: ARC_STEPS + 1 }, (_, step) => {
      const turn = (quarter + step / ARC_STEPS) * (Math.PI / 2);
      const u = signX * (rx - cornerX) + cornerX * Math.cos(turn);
      const v = signY * (ry - cornerY) + cornerY * Math.sin(turn);
      return [x + u * Math.cos(angle) - v * Math.sin(angle), y + u * Math.sin(angle) + v * Math.cos(angle)];
    }),
  );
  return [...points, points[0]];
}

function head(points) {
  const [[fromX, fromY], [x, y]] = points.slice(-2);
  const back = Math.atan2(fromY - y, fromX - x);
  const barb = (turn) => [x + HEAD * Math.cos(back + turn), y + HEAD * Math.sin(back + turn)];
  return [barb(-0.5), [x, y], barb(0.5)];
}
