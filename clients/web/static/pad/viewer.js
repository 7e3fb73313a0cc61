// The dialog that shows an icon, a photo or a sketch enlarged, and saves or copies it.

import { bounds, pathData, placed } from "../client/geometry.js";
import { byId, html, setText } from "../shared/dom.js";
import { outline, picture, titleOf } from "../shared/pictures.js";
import { notify } from "../shared/status.js";
import { say } from "../shared/translation.js";
import { download, svgFile } from "./saving.js";

const SIDE = 512; // Of an icon or a sketch that is copied, in pixels.

function file({ svg, thumbnail, strokes }) {
  if (thumbnail)
    return new Blob([Uint8Array.from(atob(thumbnail), (byte) => byte.charCodeAt(0))], { type: "image/jpeg" });
  if (svg) return new Blob([svg], { type: "image/svg+xml" });
  const lines = placed(strokes, { left: 0, top: 0, width: SIDE, height: SIDE });
  return svgFile(
    lines.map((line) => pathData(line)),
    bounds(lines),
  );
}

/** PNG is the one kind of picture that every clipboard takes. */
async function png(blob) {
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onload = resolve;
    reader.readAsDataURL(blob);
  });
  const image = html("img", { src: reader.result });
  await image.decode();
  const [width, height] = [image.naturalWidth || SIDE, image.naturalHeight || SIDE];
  const scale = blob.type === "image/jpeg" ? 1 : SIDE / Math.max(width, height);
  const canvas = html("canvas", { width: Math.round(scale * width), height: Math.round(scale * height) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function copy(item) {
  try {
    // Safari takes only a promise that is made during the click.
    await navigator.clipboard.write([new ClipboardItem({ "image/png": png(file(item)) })]);
    notify(say("Copied"));
  } catch {
    notify(say("The browser did not allow copying."));
  }
  closeViewer();
}

export function view(item, hit) {
  const large = picture(item);
  outline(large, hit, true);
  byId("enlarged").replaceChildren(large);
  setText(byId("title"), titleOf(item));
  byId("save-picture").onclick = () =>
    download(file(item), `${titleOf(item)}.${item.thumbnail ? "jpg" : "svg"}`);
  byId("copy-picture").onclick = () => copy(item);
  // Browsers give a clipboard only to pages on localhost or HTTPS.
  byId("copy-picture").hidden = !navigator.clipboard?.write;
  byId("viewer").showModal();
}

export function closeViewer() {
  byId("viewer").close();
  byId("enlarged").replaceChildren();
  setText(byId("title"), "");
}
