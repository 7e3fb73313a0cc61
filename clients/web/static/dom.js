// Making elements. Strings become text nodes or attribute values, never markup.

export const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Leaves equal text alone, so that a screen reader does not say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Leaves an equal list alone, so that the focus stays where it is. */
export function setChildren(parent, children) {
  const same = children.length === parent.children.length && children.every((c, i) => c === parent.children[i]);
  if (!same) parent.replaceChildren(...children);
}

const calm = matchMedia("(prefers-reduced-motion: reduce)");

export function animate(element, frames, options = {}) {
  if (!calm.matches) element.animate(frames, { duration: 260, easing: "ease-out", ...options });
}

export const appear = (element) => animate(element, { opacity: [0, 1], scale: [0.94, 1] });
