import gzip
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from inkbus.models import InkError
from inkbus.models.ink import read_bytes
from tests.support.ink import distance, length, strokes_in

BAR = '<path d="M10 20H50"/>'
BAR_INK = [[(10, 20), (50, 20)]]
TURN = np.linspace(0, 2 * np.pi, 201)
CIRCLE = np.column_stack([50 + 30 * np.cos(TURN), 50 + 30 * np.sin(TURN)])
T = np.linspace(0, 1, 100)
WAVE = np.where(T < 0.5, 80 * T * (1 - 2 * T), 80 * (T - 1) * (2 * T - 1))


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
        ('<path d="M0 20q10 20 20 0t20 0"/>', [np.column_stack([40 * T, 20 + WAVE])]),
        ('<path d="M0 0C0 0 0 0 10 0s10 0 10 0"/>', [[(0, 0), (20, 0)]]),
        (
            '<path d="M50 20A30 15 90 1 1 50 80A30 15 90 0 1 50 20" transform="matrix(2,0,0,1,-50,0)"/>',
            [CIRCLE],
        ),
        ('<path d="M80 50A30 30 0 1 0 50 80"/>', [CIRCLE[50:]]),
        (
            '<path d="M0 0H40" transform="translateY(20px) skewX(45) rotate(.5turn, 25 0) scaleX(1)"/>',
            BAR_INK,
        ),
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
        ('<line x1="10vw" y1="calc(2 * (5px + 5%))" x2="calc(100% - 100px / 2)" y2="1.25em"/>', BAR_INK),
        ('<path d="M10 20H50L NaN 3L9 9"/><path d="none"/><circle r="wide"/>', BAR_INK),
        ('<path d="M10 20H50" transform="matrix(1 2)" style="stroke: nonsense"/>', BAR_INK),
        ('<path d="M90 80H50" transform="rotate(180)" transform-origin="center"/>', BAR_INK),
        ('<path d="M10 80H50" style="transform: scale(1, -1); transform-origin: 50px left"/>', BAR_INK),
        (
            '<g style="transform: rotate(90deg); transform-box: fill-box; transform-origin: 50% 50%">'
            '<path d="M30 0V40"/></g>',
            BAR_INK,
        ),
        (
            '<marker id="m" orient="auto-start-reverse" viewBox="0 0 10 10" refX="10" refY="5" '
            'markerWidth="5" markerHeight="5"><path d="M0 0L10 5L0 10" stroke="context-stroke"/></marker>'
            '<path d="M50 10V90" stroke-width="2" marker-start="url(#m)" style="marker-end: url(#m)"/>',
            [[(50, 10), (50, 90)], [(45, 80), (50, 90), (55, 80)], [(45, 20), (50, 10), (55, 20)]],
        ),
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
        '<g><circle r="9"/></g><style>svg > g:first-child [r="9"] { stroke: none !important }</style>',
        '<circle r="9" style="--a: var(--b, rgb(0 0 0 / 0)); stroke: var(--a)"/>',
        '<style>:root { --page: #fdfdf5 }</style><rect width="100" height="100" fill="var(--page)"/>',
        '<rect width="100vw" height="100vh" style="fill: light-dark(#fff, #000)"/>',
        '<linearGradient id="a"><stop stop-color="#fff"/><stop stop-color="#cde"/></linearGradient>'
        '<radialGradient id="b" href="#a"/><rect width="100" height="100" fill="url(#b)"/>',
        '<pattern id="a"><path d="M0 0H9"/></pattern><rect width="100" height="100" fill="url(#a)"/>',
        "<style>@media (prefers-color-scheme: dark) { path { stroke: white } }</style>"
        '<circle r="9" stroke="oklch(100% 0 0)"/>',
        '<use href="other.svg#a"/><image href="other.png"/><text>hello</text>',
    ],
)
def test_what_does_not_show_is_no_ink(unseen):
    assert distance(svg_strokes(document(unseen + BAR)), BAR_INK) == 0


CUT = [[(10, 20), (25, 20)], [(35, 20), (50, 20)]]
PATCH = '<rect x="25" y="10" width="10" height="20" stroke="none" fill="{}"/>'
WIPE = '<path d="M30 10V30" stroke-width="10" stroke="{}"/>'
DISC = '<circle cx="50" cy="50" r="30"/>'
SHEET = '<rect width="100" height="100" stroke="none" fill="{}"/>'


@pytest.mark.parametrize(
    ("body", "ink"),
    [
        (BAR + WIPE.format("white"), CUT),
        (WIPE.format("white") + BAR, BAR_INK),
        (BAR + PATCH.format("rgb(254.5, 255, 255)"), CUT),
        (SHEET.format("#fe9") + BAR + WIPE.format("#fe9"), CUT),
        (f'<mask id="m">{SHEET.format("#fff")}{WIPE.format("#000")}</mask><g mask="url(#m)">{BAR}</g>', CUT),
        (f'<mask id="m"><image href="a.png"/></mask><g mask="url(#m)">{BAR}</g>', BAR_INK),
        (
            f'<clipPath id="c">{PATCH.format("none")}</clipPath><g clip-path="url(#c)">{BAR}</g>',
            [[(25, 20), (35, 20)]],
        ),
        (
            '<clipPath id="c" clipPathUnits="objectBoundingBox"><rect width=".5" height="1"/></clipPath>'
            '<path d="M10 10L90 90" clip-path="url(#c)"/>',
            [[(10, 10), (50, 50)]],
        ),
        ('<svg x="10" y="10" width="40" height="20"><path d="M-9 10H90"/></svg>', BAR_INK),
        ('<path d="M10 20H500"/>', [[(10, 20), (101, 20)]]),
        (BAR + WIPE.format("red"), [*BAR_INK, [(30, 10), (30, 30)]]),
        (
            BAR + '<rect x="25" y="10" width="10" height="20" fill="white"/>',
            [*CUT, [(25, 10), (35, 10), (35, 30), (25, 30), (25, 10)]],
        ),
        (f'<g fill="gold" stroke="none">{DISC}</g>{DISC}', [CIRCLE]),
        (f'<clipPath id="c">{DISC}</clipPath><g clip-path="url(#c)">{SHEET.format("teal")}</g>', [CIRCLE]),
    ],
    ids=[
        "eraser", "drawn after", "white patch", "eraser on colour", "mask", "picture as mask", "clip",
        "clip by shares", "viewport", "page's edge", "crossing", "behind a box", "coloured", "clipped fill",
    ],
)  # fmt: skip
def test_only_what_shows_is_ink(body, ink):
    assert distance(svg_strokes(document(body)), ink) < 0.7


def test_paths_keep_their_points_and_order_beside_an_eraser():
    pen = '<path d="M10 59h40v2h-40z" fill="black" stroke="none"/>'
    body = f'<path d="M9 90L5 70L2 80"/>{pen}{BAR}<path d="M90 90V80" stroke="white"/>'
    first, second, third = svg_strokes(document(body))
    assert (first.tolist(), third.tolist()) == ([[9, 90], [5, 70], [2, 80]], [[10, 20], [50, 20]])
    assert distance([second], [[(10, 60), (50, 60)]]) < 1.5


def test_a_line_that_is_saved_in_tiny_pieces_stays_whole_beside_an_eraser():
    pieces = "".join(f'<path d="M{10 + i / 5} 20h.2"/>' for i in range(200))
    strokes = svg_strokes(
        document(f'<g stroke-width="4" stroke-linecap="round">{pieces}</g>' + WIPE.format("#fff"))
    )
    assert distance(strokes, CUT) < 0.3


RULES = "".join(f"M0 {y}H100" for y in range(5, 100, 9))
DOTS = "".join(f'<circle cx="{x}" cy="{y}" r=".3"/>' for x in range(5, 100, 9) for y in range(5, 100, 9))


@pytest.mark.parametrize(
    "ruling",
    [
        f'<path d="{RULES}" stroke="#9cf"/><path d="M8 0V100" stroke="red"/>',
        f'<g opacity=".2"><path d="{RULES}"/><path d="{RULES}" transform="matrix(0 1 1 0 0 0)"/></g>',
        f'<g fill="#bbb" stroke="none">{DOTS}</g>',
        '<path d="M8 0V100" stroke="green"/>',
    ],
    ids=["lined", "squared", "dotted", "margin"],
)
def test_ruling_is_no_ink(ruling):
    assert distance(svg_strokes(document(ruling + BAR)), BAR_INK) == 0


@pytest.mark.parametrize(
    ("body", "count"),
    [
        (f'<path d="{RULES}M9 0V100M91 0V100"/>', 13),
        (f'<path d="{RULES}"/><circle cx="50" cy="50" r="9"/>', 12),
        (f'<path d="M0 90H100" stroke="green"/>{BAR}', 2),
        (f'<path d="{RULES}" stroke="brown" transform="matrix(.8 0 0 1 9 0)"/>{BAR}', 12),
    ],
    ids=["ladder", "table", "ground", "brown fence"],
)
def test_straight_lines_that_are_drawn_stay(body, count):
    assert len(svg_strokes(document(body))) == count


def test_nothing_that_a_file_refers_to_is_opened_or_fetched(tmp_path):
    """Opening a named pipe waits for its writer, so a reader that did would never end."""
    os.mkfifo(pipe := tmp_path / "pipe.svg")
    with socket.create_server(("127.0.0.1", 0)) as server:
        links = pipe, pipe.name, pipe.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/a.svg"
        body = "".join(
            f'<style>@import url({link}); @font-face {{ src: url({link}) }}</style><use href="{link}#a"/>'
            f'<mask id="m{i}"><image href="{link}"/></mask>'
            f'<filter id="f{i}"><feImage href="{link}"/></filter>'
            f'<image href="{link}" width="9" height="9"/><g filter="url(#f{i})" mask="url(#m{i})">'
            f'<circle r="9" stroke="url({link}#a)" clip-path="url({link}#a)"/></g>'
            for i, link in enumerate(links)
        )
        (tmp_path / "a.svg").write_text(document(body + BAR + WIPE.format("white")))
        program = (
            "import sys; from inkbus.models.ink import read_drawings; (d,) = read_drawings(['a.svg']);"
            "print(len(d.strokes), 'resvg_py' in sys.modules)"
        )
        assert (
            subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, timeout=60) == b"2 True\n"
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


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
        ('<rect width="100" height="100"/>', [[(0, 0), (100, 0), (100, 100), (0, 100), (0, 0)]]),
        (f'<path d="{ring(30, 0)}"/><path d="{ring(20, 0)}"/>', [CIRCLE]),
    ],
    ids=[
        "stroke",
        "ring",
        "even-odd ring",
        "hairline",
        "disc",
        "open triangle",
        "page-sized",
        "black on black",
    ],
)
def test_filled_strokes_give_their_middles_and_solids_their_outlines(body, ink):
    assert distance(svg_strokes(document(body, "")), ink) < 0.6


def test_a_thin_gap_in_a_solid_icon_is_one_line():
    halves = svg_strokes(document('<path d="M10 10H48V90H10zM52 10H90V90H52z"/>', ""))
    assert distance(halves, [[(10, 10), (90, 10), (90, 90), (10, 90), (10, 10)], [(50, 10), (50, 90)]]) < 2.5
    assert length(halves) == pytest.approx(400, rel=0.05)


def test_a_small_solid_arrowhead_keeps_its_shape():
    head = '<marker id="m" markerWidth="6" markerHeight="6" refY="3"><path d="M0 0L6 3L0 6z"/></marker>'
    strokes = svg_strokes(document(f'{head}<path d="M5 50H85" stroke="red" marker-end="url(#m)"/>', ""))
    assert distance(strokes, [[(5, 50), (85, 50), (85, 47), (91, 50), (85, 53), (85, 50)]]) < 1.5


def test_a_bold_outline_keeps_its_corners_and_grows_no_spurs():
    (line,) = svg_strokes(document('<path d="M50 5L95 90H5zM50 22L18 82H82z"/>', ""))
    assert distance([line], [[(50, 13.5), (88.5, 86), (11.5, 86), (50, 13.5)]]) < 2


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
        ('<path d="M1 1 X"/>', "<path>: bad path data at character 4"),
        ('<path d="M1 1L2"/>', "<path>: bad path data"),
        ('<path d="M1 1L1e99 1"/>', "<path>: a coordinate is beyond"),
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
