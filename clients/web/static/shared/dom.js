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

/** Leaves an equal value alone, so that the element is not laid out and painted again. */
export function setAttribute(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

/** Leaves alone the children that are in place, so that they keep the focus and are not painted again. */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

const calm = matchMedia("(prefers-reduced-motion: reduce)");

export function animate(element, frames, options = {}) {
  if (!calm.matches) element.animate(frames, { duration: 260, easing: "ease-out", ...options });
}

export const appear = (element) => animate(element, { opacity: [0, 1], scale: [0.94, 1] });
