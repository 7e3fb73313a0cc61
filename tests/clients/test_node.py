import json
import random
import shutil
import signal
import subprocess

import msgspec
import pytest

from inkbus.protocol.keys import Key
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.requests import Request
from tests.support.daemon import QuickDaemon, make_key
from tests.support.drawings import HOUSE
from tests.support.node import FOLDER, needs_node, printed

TRIANGLE = [(0, 250), (125, 20), (250, 250), (0, 250)]
pytestmark = needs_node

DRAWING = """
import { once } from "node:events";
import { Client } from "./inkbus.js";

const [address, key, [first, ...rest]] = JSON.parse(process.argv[1]);
const say = (value) => console.log(JSON.stringify(value));
const client = new Client(address, { key });
const canvas = await client.open("node", { top: 2 });
canvas.addStroke([[0, 0], [900, 900]]);
canvas.clear();
canvas.addStroke([[0, 0], [900, 900]]);
canvas.undo();
say(await canvas.addStroke([[1, "two"]]).catch((error) => error.code));
say((await canvas.addStroke(first.slice(0, 2), { done: false })).seq);
await once(process.stdin.resume(), "end");
canvas.addStroke(first.slice(2));
rest.forEach((points) => canvas.addStroke(points));
canvas.addStroke([[0, 0], [900, 900]]);
say((await canvas.undo()).labels);
say((await client.recognize([first, ...rest], { top: 2 })).labels);
say((await canvas.close()).type);
client.close();
"""

HISTORY = """
import { readFileSync } from "node:fs";
import { Ink } from "./inkbus.js";

let ink = new Ink();
for (const { type, stroke, points, done, begun } of JSON.parse(readFileSync(0))) {
  if (type === "stroke") begun ? ink.extend(stroke, points, done) : ink.add(points, done);
  else ink[type](type === "erase" ? [stroke] : stroke);
  console.log(JSON.stringify([ink.strokes, ink.canUndo, ink.canRedo]));
  const saved = JSON.stringify(ink);
  (ink = new Ink()).restore(JSON.parse(saved));
}
"""

EDITING = """
import { Client } from "./inkbus.js";

const [address, house, triangle] = JSON.parse(process.argv[1]);
const say = (value) => console.log(JSON.stringify(value));
const client = new Client(address);
say(await client.open("node", { labels: ["no such thing"] }).catch((error) => error.code));
const canvas = await client.open("node", { top: 1 });
const { ink } = canvas;
for (let i = 0; i < 150; i++) ink.add([[i, 0], [i, 500]]);
ink.replace(ink.strokes.map(({ stroke }) => stroke), house);
say((await canvas.recognition()).labels[0].label);
say(await canvas.configure({ target: "no such thing" }).catch((error) => error.code));
await canvas.undo();
say(ink.strokes.length);
say((await canvas.redo()).labels.map(({ label }) => label));

// As after a reload, when the daemon still holds the canvas at a later seq.
const again = new Client(address);
const heir = again.canvas("node", { top: 1 }, { epoch: canvas.epoch });
say((await heir.addStroke(triangle)).labels[0].label);
again.close();
await canvas.close();
client.close();
"""

TYPED = """
import { Client as NodeClient } from "{folder}/inkbus.js";
import { Client, InkbusError, Sheet } from "{folder}/../web/static/client/inkbus.js";

const canvas = new Client("http://127.0.0.1:8345", { token: "t" }).canvas("a", { mode: "scene" });
new Sheet(document.body, canvas.ink).tool = "eraser";
canvas.on("recognition", ({ objects }) => objects?.map(({ box, labels }) => box[0] + labels[0].probability));
canvas.on("error", (error: InkbusError) => error.code.length);
new NodeClient("ipc://pens").open("b").then((opened) => opened.addStroke([[1, 2, 3]], { done: false }));
// @ts-expect-error
canvas.addStroke([[1, "two"]]);
// @ts-expect-error
canvas.options = { mode: "sculpture" };
"""


def test_the_example(daemon):
    command = ["node", "example.js", daemon.listen]
    assert subprocess.check_output(command, cwd=FOLDER, text=True, timeout=60).startswith("house ")


def test_a_drawing_outlives_a_refusal_and_a_killed_daemon(tmp_path):
    key = msgspec.to_builtins(Key.read(make_key(tmp_path / "ring.toml", "node")))
    with QuickDaemon("--keys", tmp_path / "ring.toml") as daemon:
        command = ["node", "--input-type=module", "-e", DRAWING, json.dumps([daemon.listen, key, HOUSE])]
        with subprocess.Popen(command, cwd=FOLDER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
            assert [json.loads(node.stdout.readline()) for _ in range(2)] == ["bad_field", 5]
            daemon.stop(signal.SIGKILL)
            node.stdin.close()
            daemon.start()
            drawn, whole, closed = map(json.loads, node.stdout)
    assert (node.returncode, drawn, closed) == (0, whole, "closed")
    assert [drawn[0]["label"], len(drawn)] == ["house", 2]


def test_the_history_follows_the_protocols_rules():
    chance, ledger, changes, expected, numbers = random.Random(5), Ledger(), [], [], iter(range(10**6))
    for step in range(900):
        # A long run of drawing and then of undoing passes both ends of the history.
        kinds = (
            ["stroke"] if step < 130 else ["undo"] if step < 240 else ["stroke", "undo"] * 9 + ["redo"] * 7
        )
        kind = chance.choice(kinds if step < 240 else [*kinds, *["erase", "cancel"] * 3, "clear"])
        shown = ledger.visible()
        change = {"type": kind}
        if kind == "stroke":
            begun = [held.stroke for held in shown if not held.done and chance.random() < 0.7]
            change |= {"stroke": begun[0] if begun else next(numbers), "begun": bool(begun)}
            change |= {"points": [[step, 1]], "done": step < 130 or chance.random() < 0.6}
        elif kind in ("erase", "cancel"):
            if not shown:
                continue
            change["stroke"] = chance.choice(shown).stroke
        ledger.apply(msgspec.convert(change | {"canvas": "any", "seq": 1}, Request))
        changes.append(change)
        expected.append([ledger.visible(), bool(ledger.undo), bool(ledger.redo)])
    assert printed(HISTORY, input=json.dumps(changes)) == json.loads(msgspec.json.encode(expected))


def test_a_step_of_many_strokes_is_undone_whole_and_refused_options_are_dropped(daemon):
    assert printed(EDITING, daemon.listen, HOUSE, TRIANGLE) == [
        "unknown_label",
        "house",
        "unknown_label",
        150,
        ["house"],
        "triangle",
    ]


@pytest.mark.skipif(not shutil.which("tsc"), reason="needs TypeScript")
def test_the_types_take_right_programs_and_refuse_wrong_ones(tmp_path):
    (tmp_path / "program.ts").write_text(TYPED.replace("{folder}", str(FOLDER)))
    flags = (
        "--noEmit",
        "--strict",
        "--skipDefaultLibCheck",
        "--lib",
        "es2020,dom",
        "--moduleResolution",
        "node",
    )
    checked = subprocess.run(["tsc", *flags, "program.ts"], cwd=tmp_path, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")
