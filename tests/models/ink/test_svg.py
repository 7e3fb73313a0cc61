import gzip

import numpy as np
import pytest

from inkbus.models import InkError
from inkbus.models.ink import read_bytes
from tests.support.ink import distance, strokes_in

BAR = '<path d="M10 20H50"/>'
BAR_INK = [[(10, 20), (50, 20)]]
TURN = np.linspace(0, 2 * np.pi, 200)
CIRCLE = np.column_stack([50 + 30 * np.cos(TURN), 50 + 30 * np.sin(TURN)])
T = np.linspace(0, 1, 100)


def svg_strokes(text):
    return next(read_bytes(text.encode())).strokes


def document(body, paint='stroke="black" fill="none"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" {paint}>\n{body}</svg>'


@pytest.mark.parametrize(
    ("body", "ink"),
    [
        ('<line x1="10%" y1="15pt" x2="50px" y2="20"/>', BAR_INK),
        ('<polyline points="1,2 3,4 9,2"/>', [[(1, 2), (3, 4), (9, 2)]]),
        ('<polygon points="1 2 3 8 9 2"/>', [[(1, 2), (3, 8), (9, 2), (1, 2)]]),
        ('<rect x="1" y="2" width="4" height="8"/>', [[(1, 2), (5, 2), (5, 10), (1, 10), (1, 2)]]),
        ('<rect x="20" y="20" width="60" height="60" ry="99"/>', [CIRCLE]),
        ('<circle cx="50" cy="50" r="30"/>', [CIRCLE]),
        ('<ellipse cx="25" cy="50" rx="15" ry="30" transform="scale(2 1)"/>', [CIRCLE]),
        ('<path d="M20 50a30 30 0 1060 0A30 30 0 0 0 20 50"/>', [CIRCLE]),
        ('<path d="M10 10a1 1 0 0 1 0 0L20. 1e1"/>', [[(10, 10), (20, 10)]]),
        ('<path d="M0 0Q40 80 80 0"/>', [np.column_stack([80 * T, 160 * T * (1 - T)])]),
        ('<path d="M0 0c30 0 60 0 90 90"/>', [np.column_stack([90 * T, 90 * T**3])]),
        ('<path d="m9 9h9v9zl-9 0m0 50 9 0"/>', [[(0, 9), (18, 9), (18, 18), (9, 9)], [(0, 59), (9, 59)]]),
        ('<g transform="translate(10 20)"><path transform="rotate(-90)" d="M0 0V40"/></g>', BAR_INK),
        ('<defs><path id="a" d="M0 0H40"/></defs><use xlink:href="#a" x="10" y="20"/>', BAR_INK),
        (
            '<use href="#s" x="10" y="20" width="40" height="40"/>'
            '<symbol id="s" viewBox="0 0 4 4"><path d="M0 0H4"/></symbol>',
            BAR_INK,
        ),
        ('<svg x="10" y="20" width="40" height="40" viewBox="0 0 1 1"><line x2="100%"/></svg>', BAR_INK),
        (f'<switch><foreignObject/>{BAR}<circle r="9"/></switch>', BAR_INK),
    ],
)
def test_geometry(body, ink):
    assert distance(svg_strokes(document(body)), ink) < 0.25


@pytest.mark.parametrize(
    "unseen",
    [
        '<g display="none"><circle r="9" display="inline"/></g>',
        '<g style="visibility: hidden"><circle r="9"/></g>',
        '<g opacity="0"><circle r="9"/></g>',
        '<circle r="9" stroke="none"/><circle r="9" stroke-width="0"/><circle r="9" stroke="rgba(0,0,0,0)"/>',
        '<g class="x y"><circle r="9"/></g>'
        "<style>/* a */ .y circle, b { stroke: none } circle { stroke: red }</style>",
        "<style>@media print { a { fill: red } path { display: none } }</style>",
        *(
            f'<{tag}><circle r="9"/></{tag}>'
            for tag in ("defs", "symbol", "mask", "marker", "clipPath", "pattern")
        ),
        '<rect width="100%" height="100%" fill="#eee" stroke="none"/>',
        '<path d="M0 0H100V100H0z" fill="navy"/>',
        '<circle r="9" stroke="white"/>',
        '<circle cx="-50" r="9"/>',
        '<use href="other.svg#a"/><image href="other.png"/><text>hello</text>',
    ],
)
def test_what_does_not_show_is_no_ink(unseen):
    assert distance(svg_strokes(document(unseen + BAR)), BAR_INK) == 0


def test_white_ink_counts_where_it_is_all_there_is():
    assert distance(svg_strokes(document(BAR, 'stroke="white"')), BAR_INK) == 0


def ring(radius, sweep):
    return (
        f"M{50 - radius} 50"
        + "".join(f"a{radius} {radius} 0 0 {sweep} {d * radius} 0" for d in (2, -2))
        + "z"
    )


@pytest.mark.parametrize(
    ("body", "ink"),
    [
        ('<path d="M10 19h40a1 1 0 0 1 0 2h-40a1 1 0 0 1 0-2"/>', BAR_INK),
        (f'<path d="{ring(32, 0)}{ring(28, 1)}"/>', [CIRCLE]),
        (f'<path d="{ring(32, 0)}{ring(28, 0)}" fill-rule="evenodd"/>', [CIRCLE]),
        (f'<path d="{ring(30.01, 0)}{ring(30, 1)}"/>', [CIRCLE]),
        (f'<path d="{ring(30, 0)}"/>', [CIRCLE]),
        ('<path d="M0 0H90V90"/>', [[(0, 0), (90, 0), (90, 90), (0, 0)]]),
    ],
    ids=["stroke", "ring", "even-odd ring", "hairline", "disc", "open triangle"],
)
def test_filled_strokes_give_their_middles_and_solids_their_outlines(body, ink):
    assert distance(svg_strokes(document(body, "")), ink) < 0.6


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.SVG", ("\ufeff" + document(BAR)).replace("\n", "\r\n").encode()),
        ("a.svg", ('<?xml version="1.0" encoding="UTF-16"?>' + document(BAR)).encode("utf-16")),
        ("a.svg", ('\n<?xml version="1.0" encoding="latin1"?><!--é-->' + document(BAR)).encode("latin1")),
        ("a.svg", ('<!DOCTYPE svg [<!ENTITY ink "red">]>' + document(BAR, 'stroke="&ink;"')).encode()),
        ("a.svgz", gzip.compress(document(BAR).encode(), mtime=0)),
        ("a.txt", document(BAR).encode()),
    ],
    ids=["windows", "utf-16", "pasted", "illustrator", "zipped", "misnamed"],
)
def test_files_as_people_save_them(tmp_path, name, data):
    assert distance(strokes_in(tmp_path / name, data), BAR_INK) == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<path d="M1 1L2 2 X"/>', "<path>: bad path data at character 9"),
        ('<path d="M1 1L2"/>', "<path>: bad path data"),
        ('<path d="M1 1L1e99 1"/>', "<path>: a coordinate is beyond"),
        ('<circle r="wide"/>', "<circle>: 'wide' is not a length"),
        ('<g transform="matrix(1 2)"/>', "<g>: .* is not a transform"),
        ('<g id="a"><use href="#a"/></g>', ".*uses itself"),
        ("<g>", "not well-formed XML at column 6: mismatched tag"),
        ('<image href="a.png"/>', "<image>: the file holds no lines"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, body, cause):
    with pytest.raises(InkError, match=rf"a\.svg:2: {cause}"):
        strokes_in(tmp_path / "a.svg", document(body))


def test_a_file_that_an_entity_names_is_not_read(tmp_path):
    (tmp_path / "bar.xml").write_text(BAR)
    text = f'<!DOCTYPE svg [<!ENTITY bar SYSTEM "{tmp_path / "bar.xml"}">]>' + document("&bar;")
    with pytest.raises(InkError, match=r"the entity 'bar' .* refers to a file"):
        strokes_in(tmp_path / "a.svg", text)
