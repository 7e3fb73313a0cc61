import signal

import numpy as np
import pytest

from inkbus.clients import Client, Example, ProtocolError
from tests.support.daemon import QuickDaemon
from tests.support.symbols import ARROW, RUNE


def test_a_canvas_is_taught_exported_and_imported_elsewhere():
    long = np.random.default_rng(0).normal(size=(3, 2500, 2)).cumsum(1)
    with QuickDaemon() as daemon, Client(daemon.listen) as client:
        canvas = client.open("a")
        for stroke in RUNE:
            canvas.add_stroke(stroke)
        taught = client.teach("rune", canvas.strokes)
        assert (taught.new, client.teach("rune", RUNE).new) == (True, False)
        assert client.teach("rune", (stroke for stroke in canvas.strokes)).example == taught.example
        for stroke in long:
            client.teach("long", [stroke])
        assert client.taught() == {"long": 3, "rune": 1}
        examples, expected = list(client.export()), client.recognize(RUNE).labels
        assert np.array_equal([each.strokes[0] for each in client.export("long")], long)
        assert (client.forget("rune", taught.example), client.forget("long"), client.taught()) == (1, 3, {})
    with QuickDaemon() as daemon, Client(daemon.listen) as client:
        assert [client.import_examples(examples) for _ in range(2)] == [4, 0]
        assert (list(client.export()), client.recognize(RUNE).labels) == (examples, expected)


def test_an_import_outlives_a_crash_and_stops_at_a_refusal():
    def crash_once(reply):
        reported.append(reply.label)
        if len(reported) == 10:
            daemon.stop(signal.SIGKILL)
            daemon.start()

    labels, reported = [f"rune {number}" for number in range(100)], []
    examples = [Example("", label, RUNE) for label in labels]
    with QuickDaemon() as daemon, Client(daemon.listen) as client:
        client.import_examples(examples, crash_once)
        assert (reported, client.taught()) == (labels, dict.fromkeys(labels, 1))
        # The client refuses the one, and the daemon the other.
        for bad in Example("", "a\nb", RUNE), Example("", "blank", []):
            replies = []
            with pytest.raises(ProtocolError):
                client.import_examples([*examples[:40], bad, *examples[40:]], replies.append)
            assert [reply.label for reply in replies] == labels[:40]


def test_a_canvas_that_lists_a_forgotten_label_outlives_a_crash():
    with QuickDaemon() as daemon, Client(daemon.listen) as client:
        client.teach("rune", RUNE)
        client.teach("arrow", ARROW)
        canvas = client.open("a", labels=["rune", "arrow"], target="rune")
        client.forget("rune")
        daemon.stop(signal.SIGKILL)
        daemon.start()
        assert [guess.label for guess in canvas.add_stroke(RUNE[0]).labels] == ["arrow"]
        client.teach("rune", RUNE)
        assert canvas.add_stroke(RUNE[1]).labels[0].label == "rune"
        with pytest.raises(ProtocolError, match="label"):
            client.teach("a\nb", RUNE)
