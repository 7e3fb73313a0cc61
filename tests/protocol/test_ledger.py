import numpy as np
import pytest

from inkbus.protocol import limits
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import Point
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.requests import Cancel, Clear, Erase, Redo, Stroke, Sync, Undo


def apply(ledger, kind, **fields):
    ledger.apply(kind(canvas="c", seq=0, **fields))
    return [stroke.stroke for stroke in ledger.visible()]


def draw(ledger, stroke, count=1, done=True):
    return apply(ledger, Stroke, stroke=stroke, points=[Point(stroke, 0)] * count, done=done)


def test_undo_reverses_drawing_and_erasing():
    ledger = Ledger()
    draw(ledger, 0)
    draw(ledger, 1)
    assert apply(ledger, Erase, stroke=0) == [1]
    assert [apply(ledger, Undo) for _ in range(4)] == [[0, 1], [0], [], []]
    assert [apply(ledger, Redo) for _ in range(4)] == [[0], [0, 1], [1], [1]]


def test_a_new_stroke_ends_redo_and_frees_its_points():
    ledger = Ledger()
    draw(ledger, 0, limits.MAX_POINTS)
    with pytest.raises(ProtocolError, match="the limit is"):
        draw(ledger, 1)
    apply(ledger, Undo)
    draw(ledger, 1)
    assert (apply(ledger, Redo), ledger.points) == ([1], 1)


@pytest.mark.parametrize(("kind", "fields"), [(Cancel, {"stroke": 0}), (Clear, {})])
def test_cancel_and_clear_leave_no_history(kind, fields):
    ledger = Ledger()
    draw(ledger, 0, done=False)
    apply(ledger, kind, **fields)
    assert apply(ledger, Undo) == apply(ledger, Redo) == []
    assert ledger.points == 0


def test_drawing_and_erasing_for_ever_stays_bounded():
    ledger = Ledger()
    for stroke in range(2 * limits.MAX_STROKES):
        draw(ledger, stroke)
        apply(ledger, Erase, stroke=stroke)
    assert len(ledger.entries) <= limits.MAX_HISTORY


@pytest.mark.parametrize("seed", range(10))
def test_sync_restores_any_state_and_a_refusal_changes_none(seed):
    rng, ledger = np.random.default_rng(seed), Ledger()
    for _ in range(400):
        history = {"undo": list(ledger.undo), "redo": ledger.redo}
        copy = Ledger.restore(Sync(canvas="c", epoch="e", seq=0, strokes=ledger.held(), **history))
        assert vars(copy) == vars(ledger)
        kind, stroke = rng.choice([Stroke, Stroke, Erase, Cancel, Undo, Undo, Redo]), int(rng.integers(12))
        try:
            if kind is Stroke:
                draw(ledger, stroke, rng.integers(3), rng.random() < 0.5)
            else:
                apply(ledger, kind, **({"stroke": stroke} if kind in (Erase, Cancel) else {}))
        except ProtocolError:
            assert vars(copy) == vars(ledger)
