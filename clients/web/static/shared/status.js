// Telling people how the connection is, and what went wrong.

import { appear, byId, setText } from "./dom.js";
import { say, translate } from "./translation.js";

const STATES = {
  connecting: "Reconnecting…",
  waiting: "Waiting for the recogniser…",
  refused: "This page needs the address with its token",
  live: "Live",
};

export function showStatus(link) {
  link.on("welcome", ({ names }) => translate(names));
  link.on("state", (state) => {
    document.body.dataset.state = state;
    setText(byId("state"), say(STATES[state]));
  });
}

let timer;

export function notify(text) {
  const notice = byId("notice");
  if (!notice.textContent) appear(notice);
  setText(notice, text);
  clearTimeout(timer);
  timer = setTimeout(() => setText(notice, ""), 4000);
}
