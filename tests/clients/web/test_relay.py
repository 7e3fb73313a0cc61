import json
import random
import resource
import socket
import time
from contextlib import ExitStack

import aiohttp
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.clients.web.gateway import MAX_PAGES, MAX_UNNAMED
from inkbus.clients.web.messages import Hangup
from inkbus.clients.web.relay import MAX_CANVASES
from inkbus.protocol.limits import MAX_MESSAGE_BYTES
from tests.support.daemon import eventually
from tests.support.gateway import Gateway
from tests.support.websocket import HungUpError, Socket

SECRET = "a secret of a page"


def test_a_page_gets_the_daemons_own_result(gateway, client):
    with Socket(gateway, "pad") as pad:
        pad.send("recognize", id=1, strokes=SAMPLES["house"])
        relayed = [tuple(guess.values()) for guess in pad.next("recognition", id=1)["labels"]]
    assert relayed == [
        (guess.label, guess.probability) for guess in client.recognize(SAMPLES["house"]).labels
    ]


def test_bad_messages_are_refused_by_their_cause_and_the_page_goes_on(gateway):
    bad = {
        "{": "bad_message",
        "[1]": "bad_message",
        '{"type": "stroke", "points": [[NaN, 1]]}': "bad_message",
        '{"type": "undo", "seq": 1' + "0" * 30 + "}": "bad_message",
        '{"type": "undo", "x": ' + "[" * 100_000: "bad_message",
        '{"type": ["undo"], "id": {}}': "unknown_type",
        '{"type": "stroke", "seq": 1, "stroke": 0, "points": [["a", 1]]}': "bad_field",
    }
    chance, whole = random.Random(0), json.dumps({"type": "recognize", "strokes": [[[1, 2], [3, 4]]]})
    with Socket(gateway, "pad") as pad:
        for text, code in bad.items():
            pad.send_text(text)
            assert pad.next("error")["code"] == code
        for _ in range(200):
            at = chance.randrange(len(whole))
            pad.send_text(whole[:at] + chance.choice('{}[]",:-e\\\0é') + whole[at + 1 :])
        assert pad.sync(SAMPLES["sun"])["labels"][0]["label"] == "sun"


def test_a_message_past_the_limit_ends_the_connection(gateway):
    def send_too_much(pad):
        pad.send_text(" " * (MAX_MESSAGE_BYTES + 1))
        pad.next("error")

    with Socket(gateway, "pad") as pad, pytest.raises((HungUpError, ConnectionError)):
        send_too_much(pad)


def test_connections_are_bounded_and_their_places_come_free(gateway):
    def greeted():
        page = stack.enter_context(Socket(gateway))
        page.send("hello", page="pad")
        return page.next("welcome")

    with ExitStack() as stack:
        assert all(greeted() for _ in range(MAX_PAGES))
        with pytest.raises(HungUpError, match=str(aiohttp.WSCloseCode.TRY_AGAIN_LATER.value)):
            greeted()
        assert stack.enter_context(Socket(gateway, "operator", token=gateway.token("operator"))).welcome
        for _ in range(MAX_UNNAMED):
            stack.enter_context(Socket(gateway))
        with pytest.raises(aiohttp.WSServerHandshakeError, match="429"):
            Socket(gateway)
    with ExitStack() as stack:
        assert greeted()


def test_a_page_that_comes_back_takes_over_its_canvas_and_one_that_leaves_closes_it(gateway, client):
    with Socket(gateway, "pad", secret=SECRET) as first:
        first.sync(SAMPLES["sun"])
        with Socket(gateway, "pad", secret=SECRET) as second:
            with pytest.raises(HungUpError, match=str(Hangup.REPLACED.value)):
                first.next("nothing")
            second.send("configure", seq=2)
            assert second.next("recognition")["labels"][0]["label"] == "sun"
    eventually(lambda: client.describe().canvases == 0)


def test_a_socket_holds_several_canvases_under_its_own_names(gateway, client):
    with Socket(gateway, "pad") as pad, Socket(gateway, "pad") as other:
        for canvas in "sun", "umbrella":
            assert pad.sync(SAMPLES[canvas], canvas=canvas)["canvas"] == canvas
        other.sync(SAMPLES["envelope"], canvas="sun")
        for canvas in "sun", "umbrella":
            pad.send("configure", canvas=canvas, seq=2)
            assert pad.next("recognition", canvas=canvas)["labels"][0]["label"] == canvas
        pad.send("undo", canvas="unopened", seq=1)
        assert pad.next("error", canvas="unopened")["code"] == "unknown_canvas"

        for number in range(MAX_CANVASES - 1):
            pad.send("open", canvas=str(number), epoch="e")
        assert pad.next("error")["canvas"] == str(number)
        pad.send("close", canvas="sun")
        pad.next("closed", canvas="sun")
        pad.sync(SAMPLES["sun"], canvas="one more")
        assert client.describe().canvases == MAX_CANVASES + 1
    eventually(lambda: client.describe().canvases == 0)


def test_a_kiosk_closes_the_canvases_of_a_page_that_is_not_active(daemon, client):
    with Gateway(daemon, "--kiosk", "--pause", "1") as kiosk, Socket(kiosk, "pad") as pad:
        pad.sync(SAMPLES["sun"], canvas="a")
        pad.sync(SAMPLES["sun"], canvas="b")
        for _ in range(25):
            pad.send("active")
            time.sleep(0.1)
        assert client.describe().canvases == 2
        assert {pad.next("closed")["canvas"] for _ in range(2)} == {"a", "b"}


def test_idle_connections_take_no_descriptor_that_a_page_needs(daemon):
    def usual_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1024))

    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with ExitStack() as stack:
        gateway = stack.enter_context(Gateway(daemon, preexec_fn=usual_limit))
        early = stack.enter_context(Socket(gateway, "pad"))
        for _ in range(1100):
            stack.enter_context(socket.create_connection(("127.0.0.1", gateway.port)))
        for _ in range(MAX_PAGES - 2):
            stack.enter_context(Socket(gateway)).send("hello", page="pad")
        for pad in early, stack.enter_context(Socket(gateway, "pad")):
            assert pad.sync(SAMPLES["sun"])["labels"][0]["label"] == "sun"
        assert "open files" not in gateway.log
