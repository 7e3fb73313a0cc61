// Saving files. The pad writes a drawing as it shows it, and the daemon writes a diagram, as `inkbus tidy` does.

import { bounds } from "../client/geometry.js";
import { PEN_STYLE } from "../client/sheet.js";
import { html, svg } from "../shared/dom.js";
import { say } from "../shared/translation.js";

const MARGIN = 24;
const COLOUR = "#1c2340";
const TYPES = { svg: "image/svg+xml", excalidraw: "application/vnd.excalidraw+json" };

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** An SVG file of paths, given their data and their bounds. */
export function svgFile(paths, { left, top, width, height }) {
  const box = [left - MARGIN, top - MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].map(Math.round);
  const attributes = { viewBox: box.join(" "), width: box[2], height: box[3], ...PEN_STYLE, stroke: COLOUR };
  const picture = svg("svg", attributes, ...paths.map((d) => svg("path", { d })));
  return new Blob([new XMLSerializer().serializeToString(picture)], { type: TYPES.svg });
}

export function saveDrawing({ figures }, name) {
  const paths = figures.map(({ path }) => path.getAttribute("d"));
  download(svgFile(paths, bounds(figures.flatMap(({ lines }) => lines))), `${name || say("drawing")}.svg`);
}

export async function saveDiagram(client, { ink, figures }, format) {
  const places = new Map(ink.strokes.map(({ stroke }, place) => [stroke, place]));
  const placesOf = ({ strokes }) => strokes.map((stroke) => places.get(stroke));
  const { document } = await client.request({
    type: "tidy",
    format,
    strokes: ink.lines,
    groups: ink.notes("group").map(placesOf),
    keep: figures.filter(({ clean }) => !clean).flatMap(placesOf),
  });
  download(new Blob([document], { type: TYPES[format] }), `${say("diagram")}.${format}`);
}
