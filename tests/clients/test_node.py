import json
import shutil
import signal
import subprocess

import msgspec
import pytest

from inkbus.protocol.keys import Key
from tests.support.daemon import QuickDaemon, make_key
from tests.support.drawings import HOUSE, ROOT

FOLDER = ROOT / "clients" / "node"
pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (FOLDER / "node_modules").is_dir()),
    reason="needs node, and `npm install` in clients/node",
)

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
