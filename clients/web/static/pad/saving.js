// The drawing as an SVG file.

import { bounds, pathData } from "../shared/geometry.js";
import { html, svg } from "../shared/dom.js";

const MARGIN = 24;
const PEN = {
  fill: "none",
  stroke: "#1c2340",
  "stroke-width": 8,
  "stroke-linecap": "round",
  "stroke-linejoin": "round",
};

export function saveAsSvg(lines, name) {
  const ink = bounds(lines);
  const box = [ink.left - MARGIN, ink.top - MARGIN, ink.width + 2 * MARGIN, ink.height + 2 * MARGIN].map(
    Math.round,
  );
  const paths = lines.map((line) => svg("path", { d: pathData(line) }));
  const picture = svg("svg", { viewBox: box.join(" "), width: box[2], height: box[3], ...PEN }, ...paths);
  const text = new XMLSerializer().serializeToString(picture);
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  html("a", { href, download: `${name || "drawing"}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
