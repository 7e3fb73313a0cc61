// Telling people how the connection is, and what went wrong.

import { appear, byId, html, setText } from "./dom.js";
import { phrase, say, translate } from "./translation.js";

const STATES = {
  connecting: phrase("Reconnecting…"),
  waiting: phrase("Waiting for the recogniser…"),
  late: phrase("The recogniser is not answering…"),
  live: phrase("Live"),
};

/** Keeps `#state` and the body's `data-state` true. With a canvas, a daemon that does not answer it is `late`. */
export function showStatus(client, canvas) {
  const show = () => {
    const state = client.state === "live" && canvas?.late ? "late" : client.state;
    document.body.dataset.state = state;
    if (state in STATES) setText(byId("state"), say(STATES[state]));
    if (state === "refused" && !byId("refusal")) document.body.append(refusal());
  };
  client.on("welcome", translate);
  client.on("state", show);
  canvas?.on("late", show);
  // The token is in the address's fragment.
  addEventListener("hashchange", () => location.reload());
}

const refusal = () =>
  html(
    "div",
    { id: "refusal", class: "invitation", role: "alert" },
    html("h2", {}, say("This page needs its own link")),
    html(
      "p",
      {},
      say(
        "The token in this address is missing or wrong. “inkbus web” prints the right link when it starts, and keeps it in links.txt in its state folder.",
      ),
    ),
  );

/** Why a request failed, in words for a visitor. */
export const reason = ({ code, message }) =>
  code === "unavailable" ? say("The recogniser did not answer. Please try again.") : say(message);

let timer;

export function notify(text) {
  const notice = byId("notice");
  if (!notice.textContent) appear(notice);
  setText(notice, text);
  clearTimeout(timer);
  timer = setTimeout(() => setText(notice, ""), 4000);
}
