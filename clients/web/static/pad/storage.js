// What a tab keeps over a reload. Storage can be off or full, and the pad works without it.

import { randomText } from "../shared/link.js";

const FORMAT = 1;

function read(key) {
  try {
    const stored = JSON.parse(sessionStorage.getItem(key));
    return stored?.format === FORMAT ? stored.value : undefined;
  } catch {
    return undefined;
  }
}

function write(key, value) {
  try {
    sessionStorage.removeItem(key);
    if (value) sessionStorage.setItem(key, JSON.stringify({ format: FORMAT, value }));
  } catch {
    // Only a reload would miss it.
  }
  return value;
}

let held = read("secret");

/** The gateway derives the canvas's name from this, so no other page can reach the canvas. */
export const secret = () => held ?? renewSecret();

export const renewSecret = () => (held = write("secret", randomText()));

export const storedInk = () => read("ink");

export const storeInk = (ink) => write("ink", ink);
