// The pages' own phrases, which the file of display names may translate as it does labels.

let names = new Map();
const originals = new WeakMap();

// The gateway's keys are in this form, in which "…" is three dots.
export const say = (phrase) => names.get(phrase.normalize("NFKC").toLowerCase()) ?? phrase;

export function translate(given) {
  names = new Map(Object.entries(given));
  for (const element of document.querySelectorAll("[data-say]")) {
    if (!originals.has(element)) originals.set(element, element.textContent.trim());
    element.textContent = say(originals.get(element));
  }
}

const PERCENT = new Intl.NumberFormat(undefined, { style: "percent" });

export const percent = (share) => PERCENT.format(share);
