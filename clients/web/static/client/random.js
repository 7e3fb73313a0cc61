/** 128 random bits. `crypto.randomUUID` is missing on pages without HTTPS, and `crypto` itself in Node.js 18. */
export function randomText() {
  const word = () =>
    globalThis.crypto?.getRandomValues(new Uint32Array(1))[0] ?? (Math.random() * 2 ** 32) >>> 0;
  return Array.from({ length: 4 }, () => word().toString(16).padStart(8, "0")).join("");
}
