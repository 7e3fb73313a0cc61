import asyncio
import signal
import subprocess

import pytest
import zmq.asyncio

from inkbus.cli.samples import SAMPLES
from inkbus.clients import AsyncClient, Client, ProtocolError, Recognition, Subscriber, UnavailableError
from inkbus.models.retrieval.build import build
from inkbus.protocol.codec import encode, request_id
from tests.support.daemon import INKBUS, QuickDaemon, eventually
from tests.support.drawings import HOUSE, SUN, write_set


@pytest.fixture(scope="module")
def searching(tmp_path_factory):
    folder = tmp_path_factory.mktemp("retrieval")
    build([write_set(folder / "a.ndjson", SAMPLES, 3)], folder / "sketches")
    with QuickDaemon("--index", folder / "sketches") as daemon:
        yield daemon


def test_a_pen_a_search_and_a_subscriber_find_the_same(searching):
    with Client(searching.listen) as client, Subscriber(searching.publish, kinds=["retrieval"]) as updates:
        canvas = client.open("a", retrieve=True, results=3)
        assert canvas.retrieval().results == []
        for stroke in HOUSE:
            canvas.add_stroke(stroke, wait=False)
        found = canvas.retrieval()
        assert (found.seq, [each.label for each in found.results]) == (3, ["house"] * 3)
        assert client.search(HOUSE, indexes=["sketches"], results=3).results == found.results
        assert found in iter(lambda: updates.receive(30), None)
        item = client.fetch("sketches", found.results[0].item)
        assert client.recognize(item.strokes).labels[0].label == "house"
        canvas.clear(wait=False)
        assert eventually(lambda: canvas.retrieval(wait=False).seq == 4)


def test_in_a_scene_retrieval_follows_the_object_being_drawn(searching):
    with Client(searching.listen, timeout=300) as client:
        canvas = client.open("scene", mode="scene", retrieve=True, results=1)
        for label, strokes, shift in ("house", HOUSE, 0), ("sun", SUN, 900):
            for stroke in strokes:
                canvas.add_stroke([(x + shift, y) for x, y in stroke], wait=False)
            assert canvas.retrieval().results[0].label == label


def test_mistakes_are_named_and_the_canvas_goes_on(searching):
    with Client(searching.listen) as client:
        canvas = client.open("b")
        for mistake, code in [
            (canvas.retrieval, "bad_field"),
            (lambda: canvas.configure(indexes=["nowhere"]), "unknown_index"),
            (lambda: client.search(SUN, indexes=["nowhere"]), "unknown_index"),
            (lambda: client.fetch("sketches", "nothing"), "unknown_item"),
        ]:
            with pytest.raises(ProtocolError) as refusal:
                mistake()
            assert refusal.value.code == code
        canvas.add_stroke(SUN[0])
        canvas.configure(indexes=["sketches"], results=1)
        assert len(canvas.retrieval().results) == 1


@pytest.mark.parametrize(("is_alive", "cause"), [(True, "no retrieval"), (False, "no answer")])
def test_a_search_that_never_ends_is_told_from_silence(short_folder, monkeypatch, is_alive, cause):
    async def recognise_only(socket):
        while is_alive:
            peer, frame = await socket.recv_multipart()
            await socket.send_multipart(
                [peer, encode(Recognition(id=request_id(frame), sure=False, labels=[]))]
            )

    async def main():
        with zmq.asyncio.Context() as context, context.socket(zmq.ROUTER) as socket:
            socket.bind(f"ipc://{short_folder}/stuck")
            stuck = asyncio.create_task(recognise_only(socket))
            async with AsyncClient(f"ipc://{short_folder}/stuck", timeout=0.5) as client:
                with pytest.raises(UnavailableError, match=cause):
                    await client.search(SUN)
            stuck.cancel()

    monkeypatch.setattr("inkbus.clients.connection.SEARCH_TIMEOUTS", 2)
    monkeypatch.setattr("inkbus.clients.link.FIRST_RETRY", 0.02)
    asyncio.run(main())


def test_watch_shows_retrievals_on_request(searching):
    command = [*INKBUS, "watch", "--connect", searching.publish, "--canvas", "c", "--retrieval"]
    with Client(searching.listen) as client:
        canvas = client.open("c")
        for stroke in HOUSE:
            canvas.add_stroke(stroke)
        with subprocess.Popen(["timeout", "60", *command], stdout=subprocess.PIPE, text=True) as watch:
            shown = next((line for line in watch.stdout if " like " in line), "")
            watch.terminate()
    assert shown.startswith("c #3: like ")
    assert shown.endswith(" [sketches]\n")


def test_an_awaited_retrieval_outlives_a_crash(searching):
    async def main():
        async with AsyncClient(searching.listen) as client:
            canvas = await client.open("d", retrieve=True, results=2)
            searching.stop(signal.SIGKILL)
            for stroke in SUN:
                await canvas.add_stroke(stroke, wait=False)
            return await asyncio.gather(canvas.retrieval(), asyncio.to_thread(searching.start))

    assert [each.label for each in asyncio.run(main())[0].results] == ["sun", "sun"]
