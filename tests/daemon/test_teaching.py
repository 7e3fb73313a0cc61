import sqlite3
from contextlib import closing

import pytest

from inkbus.daemon.teaching import examples as module
from inkbus.daemon.teaching.examples import TaughtExamples
from inkbus.daemon.teaching.store import FILE_NAME, Store
from inkbus.models.recognition.model import checked_strokes
from inkbus.models.recognition.taught import teacher
from inkbus.models.recognition.taught.teacher import example_id
from inkbus.models.recognition.taught.traits import Reader
from inkbus.protocol.codec import validated
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.requests import Export, Forget, Teach, WithOptions
from tests.support.drawings import SUN
from tests.support.symbols import ARROW, RUNE, SYMBOLS


def teach(teaching, label, strokes):
    (reply,) = teaching.teach([validated(Teach(label=label, strokes=strokes))[1]])
    if isinstance(reply, ProtocolError):
        raise reply
    return reply


@pytest.fixture
def teaching(model, tmp_path):
    with closing(TaughtExamples(model, tmp_path)) as opened:
        for label, strokes in SYMBOLS.items():
            teach(opened, label, strokes)
        yield opened


@pytest.mark.parametrize(
    ("spoiled", "readings"), [("label = label", 0), ("reader = 'old'", 3), ("traits = x'01'", 3)]
)
def test_a_start_reads_the_ink_only_where_its_traits_are_of_no_use(
    teaching, model, tmp_path, monkeypatch, spoiled, readings
):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db, db:
        db.execute(f"UPDATE examples SET {spoiled}")
    read, of_ink = [], Reader.of_ink
    monkeypatch.setattr(Reader, "version", teaching.model.teacher.reader.version)
    monkeypatch.setattr(Reader, "of_ink", lambda self, ink: read.append(ink) or of_ink(self, ink))
    monkeypatch.setattr(module, "_BATCH", 2)
    for _ in range(2):
        with closing(TaughtExamples(model, tmp_path)) as again:
            assert again.model.recognize(RUNE) == teaching.model.recognize(RUNE)
        assert len(read) == readings


def test_replies_say_what_changed(teaching):
    first, again = (teach(teaching, "rune", SUN) for _ in range(2))
    assert [(each.new, each.examples) for each in (first, again)] == [(True, 2), (False, 2)]
    requests = [Forget(label=label, example=first.example) for label in ("my arrow", "rune", "rune")]
    assert [teaching.handle(request).removed for request in requests] == [0, 1, 0]
    assert [each.label for each in teaching.handle(Export()).examples] == list(SYMBOLS)
    assert teaching.model.taught == dict.fromkeys(SYMBOLS, 1)


def test_an_export_misses_nothing_when_examples_go_between_its_pages(teaching, monkeypatch):
    monkeypatch.setattr(module, "PAGE_POINTS", 1)
    page, seen = teaching.handle(Export()), []
    while page.next is not None:
        seen += [each.label for each in page.examples]
        teaching.handle(Forget(label=seen[-1]))
        page = teaching.handle(Export(after=page.next))
    assert seen == list(SYMBOLS)


def test_only_a_canvas_that_held_a_forgotten_label_may_name_it(teaching, model, tmp_path):
    teaching.handle(Forget(label="rune"))
    with closing(TaughtExamples(model, tmp_path)) as restarted:
        for each in teaching, restarted:
            options = each.options(WithOptions(labels=["rune", "my arrow"], target="rune"), held=True)
            assert each.model.recognize(ARROW, options) == ([("my arrow", 1.0)], True, None, None)
            for labels, held in (["rune"], False), (["never taught"], True):
                with pytest.raises(ProtocolError, match="has no label"):
                    each.options(WithOptions(labels=labels), held=held)


@pytest.mark.parametrize(
    ("label", "strokes", "code", "field"),
    [
        ("rune", [[]], "bad_field", "strokes"),
        ("\u200b", RUNE, "bad_field", "label"),
        ("  ", RUNE, "bad_field", "label"),
        ("rune", [[(0, 0)] * 30_000] * 2, "too_large", "strokes"),
        ("one more", RUNE, "full", None),
    ],
)
def test_a_refused_lesson_is_not_stored(teaching, monkeypatch, label, strokes, code, field):
    monkeypatch.setattr(teacher, "MAX_TAUGHT_LABELS", 3)
    with pytest.raises(ProtocolError) as refusal:
        teach(teaching, label, strokes)
    assert (refusal.value.code, refusal.value.field) == (code, field)
    assert len(teaching.handle(Export()).examples) == 3


def test_lessons_that_come_together_cannot_pass_a_limit(teaching, monkeypatch):
    for each in module, teacher:
        monkeypatch.setattr(each, "MAX_TAUGHT_LABELS", 5)
    requests = [validated(Teach(label=label, strokes=RUNE))[1] for label in "abc"]
    assert [getattr(reply, "code", None) for reply in teaching.teach(requests)] == [None, None, "full"]


def test_stored_twins_are_one_label_and_lose_no_example(model, tmp_path):
    stored = ["My rune", "my  rune", "House", "caf\u00e9", "cafe\u0301", "\u200b"]
    with closing(Store(tmp_path)) as store:
        for label in stored:
            ink = checked_strokes(RUNE)
            store.add(example_id(label, ink), label, ink, "an earlier reader", b"")
    with closing(TaughtExamples(model, tmp_path)) as teaching:
        assert teaching.model.taught == {"My rune": 2, "house": 1, "caf\u00e9": 2, "\u200b": 1}
        assert [each.label for each in teaching.handle(Export(label="MY RUNE")).examples] == ["My rune"] * 2
        again, other = teach(teaching, "HOUSE", RUNE), teach(teaching, "my Rune", SUN)
        assert [(each.label, each.new, each.examples) for each in (again, other)] == [
            ("house", False, 1),
            ("My rune", True, 3),
        ]
        assert [teaching.handle(Forget(label=label)).removed for label in stored[1:5:2] + stored[5:]] == [
            3,
            2,
            1,
        ]
    with closing(TaughtExamples(model, tmp_path)) as restarted:
        assert restarted.model.taught == {"house": 1}
