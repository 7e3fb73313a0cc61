// In a diagram, a finished shape snaps clean. That is a note on its strokes, so undo takes it back, and the daemon
// keeps the rough ink: a later stroke, such as an arrow's head, may yet make something else of it.

import { distance, rounded } from "../client/geometry.js";
import { phrase, say } from "../shared/translation.js";

const PAUSE = 600; // Milliseconds of rest after which a shape counts as finished, and not as a letter's first stroke.
const HEAD = 26; // The most that an arrowhead's sides measure, in units of ink.
const ARC_STEPS = 24; // To a quarter turn.

/** Returns a function that has all shapes snapped, and not only those that are drawn from now on. */
export function snapShapes(canvas, sheet) {
  const { ink } = canvas;
  /** The strokes drawn since the last snap. Only their objects change, so a snap that was undone stays undone. */
  let fresh = new Set();
  /** Whether they were looped with the lasso, which snaps a shape that the daemon is not sure of. */
  let looped = false;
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
    const notes = touched.map((object) => ({
      kind: "shape",
      strokes: object.strokes,
      lines: looped || object.sure ? outline(object) : undefined,
    }));
    // What has become part of something that is no shape is ink again, as a part of the step that made it so.
    const spoilt = notes.filter(
      ({ strokes, lines }) => !lines && strokes.some((stroke) => clean.has(stroke)),
    );
    ink.annotate(spoilt, { joined: true });
    ink.annotate(notes.filter(({ lines }) => lines));
  };

  ink.on("change", (chunk) => {
    if (chunk) fresh.add(chunk.stroke);
    else fresh.clear();
    looped = false;
    rested = false;
    clearTimeout(timer);
    timer = setTimeout(() => {
      rested = true;
      snap();
    }, PAUSE);
  });
  sheet.on("group", (strokes) => ([fresh, looped] = [new Set(strokes), true]));
  canvas.on("recognition", (recognition) => {
    latest = recognition;
    snap();
  });
  return () => {
    const seen = new Set(ink.notes("shape").flatMap(({ strokes }) => strokes));
    fresh = new Set(ink.strokes.map(({ stroke }) => stroke).filter((stroke) => !seen.has(stroke)));
  };
}

const closed = ({ points }) => [[...points, points[0]]];
const open = ({ points }) => [points];

/** The lines that draw each kind of shape, from the fields that docs/diagrams.md describes. */
const OUTLINES = [
  [phrase("rectangle"), closed],
  [phrase("diamond"), closed],
  [phrase("parallelogram"), closed],
  [phrase("triangle"), closed],
  [phrase("polygon"), closed],
  [phrase("star"), closed],
  [phrase("line"), open],
  [phrase("tick"), open],
  [phrase("cross"), ({ points }) => [points.slice(0, 2), points.slice(2)]],
  [
    phrase("arrow"),
    ({ points, heads }) => [points, head(points), ...(heads ? [head([...points].reverse())] : [])],
  ],
  [phrase("ellipse"), (shape) => [oval(shape, false)]],
  [phrase("stadium"), (shape) => [oval(shape, true)]],
];

/** Nothing, unless the object is a shape. Labels come under their display names. */
function outline({ shape, labels }) {
  const [, draw] = (shape && OUTLINES.find(([kind]) => say(kind) === labels[0].label)) || [];
  return draw?.(shape).map((line) => line.map(rounded));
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
  const side = Math.min(
    HEAD,
    0.4 * points.reduce((sum, point, i) => sum + distance(point, points[i - 1] ?? point), 0),
  );
  const barb = (turn) => [x + side * Math.cos(back + turn), y + side * Math.sin(back + turn)];
  return [barb(-0.5), [x, y], barb(0.5)];
}
