export * from "../web/static/client/types.js";
