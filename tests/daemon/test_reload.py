import json
import os
import shutil
import signal

import pytest

from inkbus.models import Model
from inkbus.models.recognition.model import DEFAULT_FOLDER
from tests.support.daemon import QuickDaemon, eventually
from tests.support.drawings import HOUSE, guesses
from tests.support.wire import Wire

ZIGZAG = [[[0, 0], [30, 90], [60, 0], [60, 90], [0, 40]]]


@pytest.fixture(scope="module")
def shouting(tmp_path_factory):
    """The default model with its labels in capitals."""
    folder = shutil.copytree(DEFAULT_FOLDER, tmp_path_factory.mktemp("models") / "shouting")
    manifest = json.loads((folder / "model.json").read_text())
    manifest["labels"] = [label.upper() for label in manifest["labels"]]
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder


def test_a_new_model_takes_over_the_open_canvases_and_what_was_taught(shouting):
    with QuickDaemon() as daemon, Wire(daemon.listen) as wire:
        for canvas, options in ("plain", {}), ("game", {"labels": ["cat", "house"]}):
            wire.ask("open", canvas=canvas, epoch="e", **options)
            wire.ask("stroke", canvas=canvas, seq=1, stroke=0, points=HOUSE[0])
        assert daemon.reload(f"model = '{shouting}'") == "ok"
        plain, game = (
            wire.ask("stroke", canvas=c, seq=2, stroke=1, points=HOUSE[1]) for c in ("plain", "game")
        )
        assert guesses(plain) == guesses(Model.load(shouting).recognize(HOUSE[:2]))
        assert [guess["label"] for guess in game["labels"]] == ["HOUSE", "CAT"]
        described = wire.ask("describe")
        assert ("HOUSE" in described["labels"], described["status"]["model"]) == (True, "shouting")

        wire.ask("teach", label="my mark", strokes=ZIGZAG)
        assert daemon.reload("") == "ok"
        assert wire.ask("recognize", strokes=ZIGZAG)["labels"][0]["label"] == "my mark"
        assert (
            wire.ask("stroke", canvas="plain", seq=3, stroke=2, points=HOUSE[2])["labels"][0]["label"]
            == "house"
        )


def test_a_canvas_that_names_a_label_which_the_new_model_lacks_still_learns(shouting, tmp_path):
    other = shutil.copytree(shouting, tmp_path / "other")
    (other / "model.json").write_text((shouting / "model.json").read_text().replace('"BARN"', '"SHED"'))
    options = {"canvas": "a", "epoch": "e", "exclude": ["barn"]}
    with QuickDaemon() as daemon, Wire(daemon.listen) as wire:
        wire.ask("open", **options)
        assert daemon.reload(f"model = '{other}'") == "ok"
        wire.ask("teach", label="my mark", strokes=ZIGZAG)
        drawn = wire.ask("stroke", canvas="a", seq=1, stroke=0, points=ZIGZAG[0])
        assert drawn["labels"][0]["label"] == "my mark"
        wire.ask("forget", label="my mark")
        synced = wire.ask("sync", **options, seq=2, strokes=[{"stroke": 0, "points": ZIGZAG[0]}])
        assert synced["labels"][0]["label"].isupper()


def test_what_is_broken_is_named_and_the_old_stays(shouting, tmp_path):
    damaged = shutil.copytree(shouting, tmp_path / "damaged")
    (damaged / "arrays.npz").write_bytes(b"half")
    mistakes = {
        f"model = '{damaged}'": ("model", "arrays.npz is damaged"),
        "modle = 'x'": ("settings", "did you mean `model`?"),
    }
    with QuickDaemon(settings=f"model = '{shouting}'") as daemon, Wire(daemon.listen) as wire:
        for settings, (what, cause) in mistakes.items():
            assert daemon.reload(settings) == "failed"
            assert cause in daemon.log
            assert f"the {what} could not be reloaded" in wire.ask("describe")["status"]["problems"]
            assert wire.ask("recognize", strokes=HOUSE)["labels"][0]["label"] == "HOUSE"
        assert daemon.reload(f"model = '{shouting}'\nmax_canvases = 5") == "ok"
        assert "`max_canvases` takes a restart" in daemon.log
        assert wire.ask("describe")["status"]["problems"] == []


def test_reloads_do_not_add_up_in_memory():
    with QuickDaemon() as daemon:
        memory = [
            daemon.metric("process_resident_memory_bytes") for _ in range(6) if daemon.reload("") == "ok"
        ]
    assert len(memory) == 6
    assert max(memory) - memory[0] < 10e6


def test_pens_are_served_while_a_model_loads(shouting, tmp_path):
    slow = shutil.copytree(shouting, tmp_path / "slow")
    (slow / "arrays.npz").unlink()
    os.mkfifo(slow / "arrays.npz")
    with QuickDaemon() as daemon, Wire(daemon.listen) as wire:
        daemon.config.write_text(f"model = '{slow}'")
        daemon.process.send_signal(signal.SIGHUP)
        with (slow / "arrays.npz").open("wb") as arrays:  # It opens once the daemon is reading.
            assert wire.ask("recognize", strokes=HOUSE)["labels"][0]["label"] == "house"
            arrays.write((shouting / "arrays.npz").read_bytes())
        eventually(lambda: wire.ask("recognize", strokes=HOUSE)["labels"][0]["label"] == "HOUSE")
