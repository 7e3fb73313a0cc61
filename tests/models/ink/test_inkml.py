import numpy as np
import pytest

from inkbus.models import InkError
from inkbus.models.ink import read_bytes, read_drawings
from tests.support.drawings import DATA, needs_data
from tests.support.ink import strokes_in

Y_X = '<traceFormat xml:id="f"><channel name="F"/><channel name="Y"/><channel name="X"/></traceFormat>'


def read(tmp_path, body):
    text = f'<ink xmlns="http://www.w3.org/2003/InkML">\n{body}</ink>'
    return [stroke.tolist() for stroke in strokes_in(tmp_path / "a.inkml", text)]


@pytest.mark.parametrize(
    "trace",
    [
        "10 0, 13 -2, 17 -4, 22 -6",
        "10 0,'3'-2,4-2,5-2,",
        "10 0,'3'-2,\"1\"0,1 0",
        "10 0,'3'-2,\"1*,**",
        "#A 0,'3-2,!17-4,2.2e1-6.",
        "10 0 T,\n 13 -2,\t17 -4 ?, 22 -6 F",
    ],
)
def test_difference_coding(tmp_path, trace):
    assert read(tmp_path, f"<trace>{trace}</trace>") == [[[10, 0], [13, -2], [17, -4], [22, -6]]]


@pytest.mark.parametrize(
    "body",
    [
        f"{Y_X}<trace>9 2 1</trace>",
        f"<context>{Y_X}</context><context/><trace>9 2 1</trace>",
        f"<definitions>{Y_X}</definitions><trace>1 2</trace>",
        f'<definitions>{Y_X}</definitions><context traceFormatRef="#f"/><trace>9 2 1</trace>',
        f'{Y_X}<trace contextRef="#DefaultContext">1 2</trace>',
        f'<definitions><inkSource xml:id="s">{Y_X}</inkSource><context xml:id="a" inkSourceRef="#s"/>'
        '<context xml:id="b" contextRef="#a"/></definitions>'
        '<traceGroup contextRef="#b"><traceGroup><trace>9 2 1</trace></traceGroup></traceGroup>',
        '<traceFormat><channel name="X" units="cm"/><channel name="Y" units="mm" orientation="-ve"/>'
        "</traceFormat><trace>0.1 -2</trace>",
        '<inkSource><traceFormat><channel name="X"/><channel name="Y"/></traceFormat><channelProperties>'
        '<channelProperty channel="Y" name="resolution" value="40" units="1/cm"/></channelProperties>'
        "</inkSource><trace>1 8</trace>",
        '<trace id="0">1 2</trace><trace type="penUp">5 5</trace><trace/><traceView traceDataRef="0"/>',
        '<definitions><trace xml:id="a">1 2</trace><trace>5 5</trace></definitions>'
        '<traceView traceDataRef="#a"/>',
    ],
)
def test_contexts(tmp_path, body):
    assert read(tmp_path, body) == [[[1, 2]]]


@pytest.mark.parametrize(
    ("view", "xs"),
    [
        ('traceDataRef="#a" from="2" to="3"', [[2, 3]]),
        ('traceDataRef="#a" to="1"/><traceView traceDataRef="#a" from="3"', [[1], [3, 4]]),
        ('traceDataRef="#g" from="2"', [[5, 6, 7]]),
        ('traceDataRef="#g" from="1:3" to="2:2"', [[3, 4], [5, 6]]),
        ('traceDataRef="#g" from="1:2" to="1:3"', [[2, 3]]),
        ('traceDataRef="#v" to="1"', [[6]]),
    ],
)
def test_a_view_shows_a_range(tmp_path, view, xs):
    group = '<trace xml:id="a">1 0, 2 0, 3 0, 4 0</trace><trace xml:id="b">5 0, 6 0, 7 0</trace>'
    defined = f'<traceGroup xml:id="g">{group}</traceGroup><traceView xml:id="v" traceDataRef="#b" from="2"/>'
    strokes = read(tmp_path, f"<definitions>{defined}</definitions><traceView {view}/>")
    assert [[x for x, _ in stroke] for stroke in strokes] == xs


@pytest.mark.parametrize("kind", ["truth", "label", "normalizedLabel"])
def test_an_annotation_is_the_label(kind):
    notes = f'<annotation type="writer">7</annotation><annotation type="{kind}"> cat </annotation>'
    assert next(read_bytes(f"<ink>{notes}</ink>".encode())).label == "cat"


def test_times_and_continued_traces(tmp_path):
    body = (
        '<traceFormat><channel name="T" units="s"/><channel name="X"/><channel name="Y"/></traceFormat>'
        '<trace xml:id="a" continuation="begin">0 1 2</trace><trace>1 7 7</trace>'
        '<trace continuation="end" priorRef="#a">0.5 3 4</trace>'
    )
    assert read(tmp_path, body) == [[[1, 2, 0], [3, 4, 500]], [[7, 7, 1000]]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<trace>1 2, 3</trace>", "point 2: expected a number for each channel"),
        ("<trace>1 2, 3 four</trace>", "point 2: .*four"),
        ("<trace>1 2 3 4 5 6 7 8 9 10</trace>", "point 1"),
        ("<trace>'1 2</trace>", "point 1: expected a plain number"),
        ("<trace>1e999 2</trace>", "a coordinate is beyond"),
        ('<trace contextRef="other.xml#a">1 2</trace>', "nothing in this file is named"),
        ('<context xml:id="a" contextRef="#a"/>', "in a circle"),
        ('<traceView xml:id="a" traceDataRef="#a"/>', "in a circle"),
        ('<traceView traceDataRef="#a" from="0"/>', "not a place"),
        ('<traceFormat><channel name="X"/></traceFormat>', "no channels named X and Y"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, body, cause):
    with pytest.raises(InkError, match=rf"a\.inkml:2: <\w+>: .*{cause}"):
        read(tmp_path, body)


@needs_data
def test_real_files():
    drawings = list(read_drawings([DATA / "formats" / "inkml"]))
    assert [len(drawing.strokes) for drawing in drawings] == [12, 13, 7, 116, 6, 1]
    assert drawings[0].label == "Y^{1/2}XY^{1/2}"
    # Office's annotations give these two boxes, in hundredths of a millimetre.
    for drawing, box in zip(drawings[1:3], [(13415, 7323), (13870, 1747)], strict=True):
        assert np.ptp(np.concatenate(drawing.strokes), axis=0) * 100 == pytest.approx(box, rel=0.01)
