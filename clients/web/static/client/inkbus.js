// The JavaScript client, for web pages. inkbus.d.ts has its types, and docs/javascript.md explains it.

export { Client } from "./client.js";
export { InkbusError } from "./errors.js";
export { Ink } from "./ink.js";
export { Sheet } from "./sheet.js";
