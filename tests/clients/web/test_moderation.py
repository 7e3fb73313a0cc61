import msgspec

from inkbus.clients.web.messages import Moderate
from inkbus.clients.web.moderation import Moderator
from inkbus.protocol.fields import DrawnStroke
from inkbus.protocol.replies import Ink

PAD = "pad-0123456789abcdef"


def ink(*places, canvas="a", epoch="e", done=True):
    strokes = [DrawnStroke(n, [(x, 0.0), (x, 9.0)], done) for n, x in enumerate(places)]
    return Ink(canvas=canvas, epoch=epoch, seq=1, strokes=strokes)


def hiding(drawing):
    moderator = Moderator()
    moderator.apply(Moderate(canvas=drawing.canvas, epoch=drawing.epoch), drawing)
    return moderator


def test_hiding_follows_the_drawing_as_it_changes_and_is_copied():
    moderator = hiding(ink(1, 2))
    assert all(map(moderator.hides, [ink(1, 2, 3), ink(3), ink(2, canvas="copy")]))
    assert not any(map(moderator.hides, [ink(), ink(4), ink(1, 2, epoch="the next visitor's")]))
    assert moderator.hides(ink(1, 2, 3))
    moderator.apply(Moderate(canvas="a", hide=False), ink(1, 2, 3))
    assert not moderator.hides(ink(1, 2, 3))


def test_a_stroke_that_has_only_begun_can_be_hidden():
    moderator = hiding(ink(1, done=False))
    assert all(map(moderator.hides, [ink(1, done=False), ink(1), ink(1, 2)]))
    assert not moderator.hides(ink(3))


def test_blocking_covers_all_canvases_of_a_pad_and_no_others():
    moderator = Moderator()
    for canvas in f"{PAD}.left", "hall.1":
        moderator.apply(Moderate(canvas=canvas, block=True), None)
    assert all(map(moderator.blocks, [PAD, f"{PAD}.right", "hall.1"]))
    assert not any(map(moderator.blocks, ["pad-fedcba9876543210", "hall.2"]))
    moderator.apply(Moderate(canvas=PAD, block=False), None)
    assert not moderator.blocks(f"{PAD}.left")


def test_format_1_opens_and_is_stored_as_format_2(tmp_path):
    (path := tmp_path / "wall.json").write_text('{"format":1,"icons":true,"hidden":{"a":"e","b":"f"}}')
    moderator = Moderator.read(path)
    assert moderator.hides(ink(1))
    path.write_bytes(msgspec.json.encode(moderator))
    again = Moderator.read(path)
    assert path.read_text().startswith('{"format":2,"icons":true')
    assert all(map(again.hides, [ink(1), ink(5, canvas="b", epoch="f")]))
    assert not again.hides(ink(2))
