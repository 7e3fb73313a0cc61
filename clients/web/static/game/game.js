// The game: from screen to screen, for one visitor after another.

import { fitted } from "../client/geometry.js";
import { Client, Sheet } from "../client/inkbus.js";
import { randomText } from "../client/random.js";
import { followArrows } from "../pad/keyboard.js";
import { store, stored } from "../pad/storage.js";
import { byId, html, setText, svg } from "../shared/dom.js";
import { doodle } from "../shared/doodles.js";
import { clearAfterPause } from "../shared/kiosk.js";
import { notify, reason, showStatus } from "../shared/status.js";
import { say } from "../shared/translation.js";
import { Round } from "./round.js";

// The secret outlasts a reload, so that a blocked pad stays blocked.
const client = new Client(location.href, { secret: stored("secret") ?? store("secret", randomText()) });
const canvas = client.canvas("game");
const parkArrows = followArrows(new Sheet(byId("sheet"), canvas.ink));
/** The gateway's plan for this visitor, what came of their rounds, and the round under way. */
let plan, outcomes, round;
/** Finished rounds that wait for a connection. */
const unsent = [];

function show(screen) {
  document.body.dataset.screen = screen;
  byId("keeping").hidden = !plan?.collect || !["ready", "drawing"].includes(screen);
  for (const section of document.querySelectorAll(".screen")) section.hidden = section.id !== screen;
}

/** Leaves nothing of the last visitor. */
function reset() {
  round?.end();
  [plan, outcomes, round] = [undefined, [], undefined];
  byId("consent").checked = false;
  byId("drawings").replaceChildren();
  canvas.reset();
  show("start");
}

async function play() {
  try {
    const planned = await client.request({ type: "play" });
    reset();
    plan = planned;
    if (plan.collect) show("question");
    else announce();
  } catch (error) {
    notify(reason(error));
  }
}

function answer(consent) {
  byId("consent").checked = consent;
  announce();
}

function announce() {
  const last = outcomes.at(-1);
  const { seconds, prompts } = plan;
  setText(byId("last"), last ? verdict(last) : "");
  const values = { round: outcomes.length + 1, rounds: prompts.length, seconds };
  setText(byId("progress"), say("Round {round} of {rounds}. In {seconds} seconds, draw:", values));
  setText(byId("thing"), prompts[outcomes.length].name);
  show("ready");
}

const verdict = ({ won, name, score }) =>
  won
    ? say("I got it: {thing}. Score: {score}", { thing: name, score })
    : say("I did not get that one: {thing}", { thing: name });

function begin() {
  show("drawing");
  parkArrows();
  round = new Round(client, canvas, plan.prompts[outcomes.length], plan.seconds, finish);
}

function finish() {
  const outcome = round.end();
  round = undefined;
  outcomes.push(outcome);
  canvas.reset();
  const { label, won, sure, seconds, strokes } = outcome;
  const consent = byId("consent").checked;
  unsent.push({ type: "round", label, won, sure, seconds, consent, strokes: consent ? strokes : [] });
  report();
  if (outcomes.length < plan.prompts.length) announce();
  else sumUp();
}

/** Each is sent once, since a repeated request would be counted and kept twice. */
function report() {
  while (client.state === "live" && unsent.length) client.send(unsent.shift());
}

function sumUp() {
  const wins = outcomes.filter(({ won }) => won);
  const score = wins.reduce((sum, outcome) => sum + outcome.score, 0);
  setText(byId("total"), say("Score: {score}", { score }));
  const counts = { wins: wins.length, rounds: outcomes.length };
  setText(byId("wins"), say("I recognised {wins} of your {rounds} drawings.", counts));
  byId("drawings").replaceChildren(...outcomes.map(thumbnail));
  show("end");
}

function thumbnail({ name, won, score, strokes }) {
  const path = svg("path", { d: strokes.length ? fitted(strokes).data : "" });
  return html(
    "li",
    { class: won ? "won" : "" },
    svg("svg", { class: "ink", viewBox: "-600 -600 1200 1200", "aria-hidden": true }, path),
    html("bdi", {}, name),
    html("b", {}, won ? `${score}` : "–"),
  );
}

byId("play").onclick = byId("again").onclick = play;
// The second half of a double click on Play is no consent.
byId("agree").onclick = ({ detail }) => detail > 1 || answer(true);
byId("decline").onclick = () => answer(false);
byId("go").onclick = begin;
byId("next").onclick = finish;
byId("undo").onclick = () => canvas.ink.undo();
byId("clear").onclick = () => canvas.ink.clear();

client.on("state", report);
client.on("replaced", ({ secret }) => store("secret", secret));
client.on("error", (error) => error.canvas || notify(reason(error)));
canvas.on("error", (error) => notify(reason(error)));
showStatus(client, canvas);
clearAfterPause(client, canvas.ink, reset);
doodle(byId("doodle"));
reset();
