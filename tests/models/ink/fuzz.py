"""Damages valid files of each format and reads them: `python -m tests.models.ink.fuzz FOLDER ROUNDS`.

It is a program so that it can run under a cap on memory and time. Anything but ink or an `InkError`
that names the file ends it with a traceback, and leaves the file in the folder.
"""

import base64
import gzip
import io
import json
import random
import re
import resource
import struct
import sys
import warnings
import zlib
from pathlib import Path

import numpy as np

from inkbus.models.errors import InkError
from inkbus.models.ink import read_drawings
from inkbus.models.ink.points import MAX_COORDINATE
from tests.support.ink import COMPRESSED_SCENE, HOUSE, painted

MEMORY = 1536 << 20
SVG = """<svg viewBox="0 0 90 90" width="9cm"><style>g .a{stroke:rgb(1,2,3);fill:none}</style>
<symbol id="s" viewBox="0 0 9 9" preserveAspectRatio="xMinYMax slice"><circle class="a" r="4%"/></symbol>
<g transform="rotate(9 1 2) translate(1,2) matrix(1 0 0 1 2 3)" stroke="#00f" opacity=".5" fill="none">
<use href="#s" x="5" width="20"/><rect x="1" width="30" height="20" rx="3"/><polygon points="1,2 30,4 5,60"/>
<path d="M1 2l3 4h5v6C1 2 3 4 5 6s1 2 3 4Q5 6 7 8t9 1a5 6 7 0 1 20 9zm1 1 2 2"/></g>
</svg>"""
LAYERED_SVG = """<svg viewBox="0 0 90 90" stroke="#000" fill="none" style="--a: light-dark(#eee, #111)">
<style>@media screen { g > path:nth-child(2n + 1) { marker: url(#k); stroke-width: calc(1px + 2%) } }</style>
<linearGradient id="g"><stop stop-color="#00f"/></linearGradient>
<rect width="90" height="90" fill="var(--a)"/>
<marker id="k" viewBox="0 0 9 9" refX="4" orient="30" markerWidth="4"><path d="M0 0L9 4L0 9"/></marker>
<clipPath id="c" clipPathUnits="objectBoundingBox"><circle cx=".5" cy=".5" r=".5"/></clipPath>
<mask id="m"><rect width="90" height="90" fill="#fff"/><path d="M0 9H90" stroke-width="8"/></mask>
<g mask="url(#m)" clip-path="url(#c)" transform="scale(1 2)" transform-origin="9 5%">
<path d="M1 2L80 9L5 40"/>
<path d="M9 9L70 30" stroke="url(#g)" stroke-width="2"/></g></svg>"""
XOURNAL = """<xournal><page><background color="#ffffffff"/><layer><stroke color="#102030ff" width="1 2">
1 2 30 4 5 60</stroke></layer></page></xournal>"""
INKML = """<ink><definitions><context xml:id="c"><inkSource><traceFormat><channel name="Y" units="cm"/>
<channel name="X"/><channel name="T"/></traceFormat><channelProperties>
<channelProperty channel="X" name="resolution" value="10" units="1/cm"/></channelProperties></inkSource>
</context></definitions><annotation type="truth">a</annotation><traceGroup contextRef="#c">
<trace id="t">1 2 3,'4'5'6,"1"-1"0,* * *,!#A 2 ?</trace></traceGroup>
<trace continuation="end" priorRef="#t">1 2, 3 4</trace>
<traceView traceDataRef="#t" from="2" to="3"/></ink>"""
SHAPE = {"x": 1, "y": 2, "width": 30, "height": 4, "angle": 1, "roundness": {"type": 3, "value": 5}}
LINE = SHAPE | {"points": [[0, 0], [5, 9], [20, 3]], "startArrowhead": "diamond"}
ELEMENTS = [LINE | {"type": kind} for kind in ("arrow", "freedraw", "rectangle", "ellipse", "diamond")]
NDJSON = '{"word": "a", "key_id": 1, "drawing": [[[1, 2], [3, 4], [0, 9]], [[5], [6]]]}\n' * 2
DOCUMENT = """[
{"word": 1, "drawing": [[[], []], [[1, 2], [3, 4]]], "objects": [{"word": "a", "strokes": [0, 1]}]},
{"strokes": [[[1, 2, 0], [3, 4, 5]]]}]"""
WATCHED = '{"type": "ink", "canvas": "a", "strokes": [{"stroke": 0, "points": [[1, 2], [3, 4]]}]}\n' * 2
TABLE = 'key_id,drawing,word\n1,"[[[1, 2], [3, 4]]]",a\n2,"[[[5], [6]]]",b\n'
NOTE = f"---\nexcalidraw-plugin: parsed\n---\n## Drawing\n```compressed-json\n{COMPRESSED_SCENE}\n```"
NUMBERS = b"0", b"-1", b"1e308", b"-1e999", b"1e-320", b"9" * 400, b"NaN", b"null", b"", b"[]", b"1e14"


def samples():
    scene = json.dumps({"type": "excalidraw", "elements": ELEMENTS})
    texts = {"svg": SVG, "inkml": INKML, "excalidraw": scene, "ndjson": NDJSON, "xopp": XOURNAL}
    texts |= {"json": DOCUMENT, "jsonl": WATCHED, "csv": TABLE, "md": NOTE}
    files = {suffix: text.encode() for suffix, text in texts.items()}
    files["ndjson.gz"] = gzip.compress(files["ndjson"], mtime=0)
    files["layered.svg"] = LAYERED_SVG.encode()
    files["bin"] = struct.pack("<Q2sbIHH4BH2B", 7, b"NZ", 1, 0, 2, 2, 1, 2, 3, 4, 1, 5, 6) * 2
    np.save(saved := io.BytesIO(), np.eye(28, dtype=np.uint8).reshape(1, -1))
    files["npy"] = saved.getvalue()
    for kind in "png", "jpeg", "webp", "tiff", "bmp", "gif", "heif", "avif":
        painted(HOUSE, 5).convert("RGB").resize((24, 8)).save(saved := io.BytesIO(), kind)
        files[kind] = saved.getvalue()
    return files


def damaged(data, rng):
    for _ in range(rng.choice((1, 1, 2, 4))):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        numbers = list(re.finditer(rb"\d+", data))
        if numbers and rng.random() < 0.5:
            start, end = rng.choice(numbers).span()
            data = data[:start] + rng.choice(NUMBERS) + data[end:]
        else:
            piece = rng.choice((b"", rng.randbytes(1), data[other : other + 1], data[other : other + 20]))
            data = data[:at] + piece + data[at + rng.choice((0, 1, 1, 1, 9, len(data))) :]
    return data


def oversized():
    """Each is past one limit, and most are small."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    for side in 11_000, 60_000:
        header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
        yield "png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"), "megapixels"
    doubling = "".join(f'<g id="{i}"><use href="#{i + 1}"/><use href="#{i + 1}"/></g>' for i in range(60))
    entities = "".join(f'<!ENTITY e{i + 1} "&e{i};&e{i};">' for i in range(60))
    yield "svg", f"<svg>{doubling}</svg>".encode(), "draws more than"
    yield "svg", f'<!DOCTYPE svg [<!ENTITY e0 "a">{entities}]><svg>&e60;</svg>'.encode(), "entity"
    yield "svg", f'<!DOCTYPE svg [<!ENTITY e "{"a" * 10**5}">]><svg>{"&e;" * 10**5}</svg>'.encode(), "entity"
    yield "svg", b"<svg>" + b"<g>" * 10**6, "nested"
    yield "svg", b"<svg>" + b"<g/>" * 10**6, "elements"
    yield "svg", b'<svg><path d="M0 0' + b"h1" * 10**6 + b'"/></svg>', "draws more than"
    yield "svg", b'<svg><path d="M0 0' + b"z" * 10**6 + b'"/></svg>', "draws more than"
    yield (
        "svgz",
        gzip.compress(b"<svg>", mtime=0) + gzip.compress(b" " * 2**20, mtime=0) * 4000,
        "larger than",
    )
    yield "svg", b"<svg><style>" + b"a," * 10**7 + b"a{fill:red}</style></svg>", "characters"
    yield "svg", b"<svg><style>" + b"a," * 30_000 + b"a{fill:red}</style></svg>", "selectors"
    nested = b"<g>" * 150 + b"</g>" * 150
    yield "svg", b"<svg><style>a g g g g g g g g g{fill:red}</style>" + nested + b"</svg>", "steps"
    yield "svg", b"<svg><style>" + b"@layer{" * 5000 + b"</style></svg>", "nested too deeply"
    variables = "".join(f"--{i}:{f'var(--{i + 1}) ' * 9};" for i in range(9))
    yield "svg", f'<svg style="{variables}fill:var(--0)"/>'.encode(), "longer than"
    looped = '<marker id="a"><path d="M0 0H9" marker-end="url(#a)"/></marker>'
    yield "svg", f'<svg>{looped}<path d="M0 0H9" marker-end="url(#a)"/></svg>'.encode(), "nested"
    masked = "".join(f'<path d="M0 0H9V{i}" mask="url(#{i % 2})"/>' for i in range(1001))
    yield "svg", f'<svg><mask id="0"/><mask id="1"/>{masked}</svg>'.encode(), "clips and masks"
    yield "svg", b'<svg><path d="M0 0' + b"l9 9-9-9" * 4000 + b'"/></svg>', "times its size"
    views = "".join(
        f'<traceGroup id="{i}">' + f'<traceView traceDataRef="{i + 1}"/>' * 2 + "</traceGroup>"
        for i in range(60)
    )
    yield "inkml", f"<ink>{views}</ink>".encode(), "reach more than"
    yield (
        "xopp",
        b"<xournal><page><stroke>" + b"1 2 " * 10**6 + b"</stroke></page></xournal>",
        "the limits are",
    )
    yield "json", b"[" + b"{}," * 10**7, "objects"
    yield "json", b'[{"drawing": [' + b"[]," * 10**7 + b"[]]}]", "more lists"
    yield "csv", b'drawing\n"' + (b"1" * 2**20 + b"\n") * 17, "field larger"
    yield "bin", struct.pack("<Q2sbIH", 7, b"NZ", 1, 0, 9) + b"\xff" * 10**6, "the limits are"
    np.lib.format.write_array_header_1_0(
        array := io.BytesIO(), {"descr": "|u1", "fortran_order": False, "shape": (10**12, 784)}
    )
    yield "npy", array.getvalue(), "ends in the middle"
    # A letter, and then each code is the newest phrase, so each is a letter longer than the last.
    bits = "00" + f"{97:08b}"[::-1] + "".join(f"{code:b}"[::-1] for code in range(4, 10_000))
    packed = base64.b64encode(int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8)))
    yield "md", NOTE.encode().replace(COMPRESSED_SCENE.encode(), packed), "larger than"
    yield "inkml", b"<ink><trace>" + b"1 2," * 10**6 + b"</trace></ink>", "the limits are"
    yield "inkml", b"<ink><trace>" + b"1 2 " * 10**6 + b"</trace></ink>", "commas"
    scene = {"type": "excalidraw", "elements": [{"type": "line", "points": [[0, 1]] * 300_000}]}
    yield "excalidraw", json.dumps(scene).encode(), "the limits are"
    yield "excalidraw", b'{"type": "excalidraw", "a": ' + b"[" * 10**5, "not an Excalidraw"
    yield "excalidraw", b'{"type": "excalidraw", "elements": [' + b"{}," * 10**7, "points and elements"


def refusal(path, data):
    path.write_bytes(data)
    try:
        strokes = [stroke for drawing in read_drawings([path]) for stroke in drawing.strokes]
    except InkError as error:
        message = str(error)
    else:
        assert all(len(stroke) and np.abs(stroke[:, :2]).max() <= MAX_COORDINATE for stroke in strokes)
        return None
    assert re.match(rf"{re.escape(str(path))}(:\d+)?: .*\w", message), message
    return message


def main(folder, rounds):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    warnings.simplefilter("error")
    for suffix, data, cause in oversized():
        assert cause in (message := refusal(folder / f"a.{suffix}", data) or "read"), message
    rng = random.Random(0)
    for suffix, data in samples().items():
        assert refusal(folder / f"a.{suffix}", data) is None
        count = rounds if data.isascii() and suffix != "layered.svg" else rounds // 10
        print(
            suffix,
            sum(bool(refusal(folder / f"a.{suffix}", damaged(data, rng))) for _ in range(count)),
            count,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
