// The pages' own phrases, which the file of display names may translate as it does labels.
// `inkbus names` lists them, so each stands in the source as a literal in `say` or `phrase`.

const ATTRIBUTES = ["aria-label", "title", "placeholder"];

let names = new Map();
let percents = new Intl.NumberFormat("en", { style: "percent" });

/** A function for each phrase of the page as it was loaded, which writes it anew. */
const writers = [
  ...[...document.querySelectorAll("[data-say]")].map((element) => {
    const original = element.textContent.trim();
    return () => (element.textContent = say(original));
  }),
  ...ATTRIBUTES.flatMap((name) =>
    [...document.querySelectorAll(`[${name}]`)].map((element) => {
      const original = element.getAttribute(name);
      return () => element.setAttribute(name, say(original));
    }),
  ),
];

/** Marks a phrase that is given to `say` later. */
export const phrase = (text) => text;

/** The phrase in the page's language, with each `{key}` of `values` filled in. */
export function say(text, values = {}) {
  // The gateway's keys are in this form, in which "…" is three dots.
  const translated = names.get(text.normalize("NFKC").toLowerCase()) ?? text;
  return translated.replace(/\{(\w+)\}/g, (whole, key) => (Object.hasOwn(values, key) ? values[key] : whole));
}

export const percent = (share) => percents.format(share);

/** Takes the gateway's `welcome`. */
export function translate({ names: given, language = "en" }) {
  names = new Map(Object.entries(given));
  const locale = new Intl.Locale(language).maximize();
  percents = new Intl.NumberFormat(language, { style: "percent" });
  document.documentElement.lang = language;
  // Firefox cannot tell a locale's direction.
  document.documentElement.dir = ["Arab", "Hebr", "Syrc", "Thaa", "Nkoo"].includes(locale.script)
    ? "rtl"
    : "ltr";
  for (const write of writers) write();
}
