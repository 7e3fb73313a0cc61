"""Scenes and diagrams on the wire, in the clients and for subscribers."""

import asyncio
import json
import re
import subprocess

import numpy as np
import pytest

from inkbus.clients import AsyncClient, ProtocolError, Subscriber
from inkbus.models.recognition.canvas import MODES
from inkbus.models.shapes.export import document
from inkbus.protocol import limits
from tests.support.daemon import INKBUS, inkbus
from tests.support.diagrams import FLOWCHART
from tests.support.drawings import HOUSE, SUN, line, objects_of, random_stroke
from tests.support.wire import Wire

SCENE = [*HOUSE, *([(x + 900, y - 400) for x, y in stroke] for stroke in SUN)]
GROUPING = [mode for mode in MODES if mode != "object"]


@pytest.mark.parametrize("mode", GROUPING)
def test_every_client_gets_the_librarys_objects(daemon, client, model, name, mode):
    async def awaited():
        async with AsyncClient(daemon.listen, timeout=300) as other:
            return await other.recognize(SCENE, mode=mode, top=2)

    expected = objects_of(model.recognize(SCENE, model.options(top=2, mode=mode)))
    assert mode in client.describe().modes
    assert objects_of(asyncio.run(awaited())) == expected
    with Subscriber(daemon.publish, canvas=name) as updates:
        canvas = client.open(name, mode=mode, top=2)
        assert canvas.result().objects == []
        for stroke in SCENE:
            canvas.add_stroke(stroke, wait=False)
        assert objects_of(canvas.result()) == expected
        assert canvas.result() in iter(lambda: updates.receive(30), None)
        assert canvas.clear().objects == []


def test_objects_have_the_clients_numbers_and_the_last_speaks_for_the_canvas(wire, name):
    strokes = [{"stroke": 10 * i + 5, "points": points} for i, points in enumerate(SCENE)]
    reply = wire.ask("sync", canvas=name, epoch="e", seq=1, strokes=strokes, mode="scene", target="sun")
    house, sun = reply["objects"]
    assert (house["id"], house["strokes"], sun["id"]) == (5, [5, 15, 25], 35)
    assert [each["labels"][0]["label"] for each in (house, sun)] == ["house", "sun"]
    assert all(reply[field] == sun[field] for field in ("labels", "sure", "target"))
    assert wire.ask("recognize", strokes=[[], *SCENE], mode="scene")["objects"][0]["strokes"] == [1, 2, 3]
    assert "objects" not in wire.ask("configure", canvas=name, seq=2)


def test_a_user_overrules_the_grouping(client, name):
    canvas = client.open(name, mode="scene")
    for stroke in SCENE:
        canvas.add_stroke(stroke, wait=False)
    assert [0, 3] in [each.strokes for each in canvas.configure(mode="scene", groups=[(3, 0, 99)]).objects]
    with pytest.raises(ProtocolError, match="groups: stroke 0 is in 2 groups"):
        canvas.configure(mode="scene", groups=[[0, 1], [0, 2]])
    assert [3] in [each.strokes for each in canvas.erase(0).objects]


def test_a_diagram_comes_with_its_geometry_and_its_connections(wire, model):
    def plain(value):
        return json.loads(json.dumps(value))

    strokes = [np.asarray(stroke).tolist() for stroke in FLOWCHART]
    found = wire.ask("recognize", strokes=strokes, mode="diagram")["objects"]
    expected = model.recognize(strokes, model.options(mode="diagram")).objects
    assert any("from" in each and "to" in each for each in found)
    for sent, own in zip(found, expected, strict=True):
        assert [sent.get(field) for field in ("from", "to", "inside")] == [own.from_, own.to, own.inside]
        shape = own.shape and {
            name: value for name, value in own.shape._asdict().items() if value is not None
        }
        assert sent.get("shape") == plain(shape)


@pytest.mark.parametrize(("format", "keep"), [("svg", []), ("excalidraw", [0])])
def test_tidy_gives_the_librarys_document(client, model, format, keep):
    objects = model.recognize(FLOWCHART, model.options(mode="diagram")).objects
    assert client.tidy(FLOWCHART, format, keep=keep) == document(objects, FLOWCHART, format, keep)
    assert client.tidy([], format) == document([], [], format)
    with pytest.raises(ProtocolError, match="format"):
        client.tidy(FLOWCHART, "pdf")


def test_replay_draws_a_scene_and_watch_names_its_objects(daemon, name, tmp_path):
    (tmp_path / "a.ndjson").write_text(line("house", SCENE))
    command = ["timeout", "120", *INKBUS, "watch", "--connect", daemon.publish, "--canvas", name]
    flags = "--connect", daemon.listen, "--full-speed", "--mode", "scene", "--prior", "even"
    replayed = inkbus("replay", tmp_path / "a.ndjson", *flags).stdout
    assert re.match(r"house: house \d+%.* \| sun \d+%.*\n.*\(1 of 1\)", replayed)
    with Wire(daemon.listen) as wire, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        strokes = [{"stroke": i, "points": points} for i, points in enumerate(SCENE)]
        wire.ask("sync", canvas=name, epoch="e", seq=1, strokes=strokes, mode="scene", prior="even")
        assert watch.stdout.readline().partition(": ")[2] == replayed.splitlines(True)[0].partition(": ")[2]
        watch.terminate()


def test_a_full_page_holds_up_no_other_pen(daemon, client, name):
    rng, canvases = np.random.default_rng(0), [client.open(name + mode, mode=mode) for mode in MODES]
    for canvas in canvases:
        canvas.add_stroke(HOUSE[0])
    page = [random_stroke(rng, 8).tolist() for _ in range(limits.MAX_STROKES)]
    with Wire(daemon.listen, rcvtimeo=300_000) as wire:
        wire.send("recognize", strokes=page, mode="scene")
        wire.ask("describe")  # So the page has been read.
        for canvas in canvases:
            canvas.add_stroke(HOUSE[1])
        assert not wire.socket.poll(0)
        assert sorted(n for each in wire.receive()["objects"] for n in each["strokes"]) == [*range(len(page))]
