"""Damages valid files of each format and reads them: `python -m tests.models.ink.fuzz FOLDER ROUNDS`.

It is a program so that it can run under a cap on memory and time. Anything but ink or an `InkError`
that names the file ends it with a traceback, and leaves the file in the folder.
"""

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
from tests.support.ink import HOUSE, painted

MEMORY = 1536 << 20
SVG = """<svg viewBox="0 0 90 90" width="9cm"><style>g .a{stroke:rgb(1,2,3);fill:none}</style>
<symbol id="s" viewBox="0 0 9 9" preserveAspectRatio="xMinYMax slice"><circle class="a" r="4%"/></symbol>
<g transform="rotate(9 1 2) translate(1,2) matrix(1 0 0 1 2 3)" stroke="#00f" opacity=".5" fill="none">
<use href="#s" x="5" width="20"/><rect x="1" width="30" height="20" rx="3"/><polygon points="1,2 30,4 5,60"/>
<path d="M1 2l3 4h5v6C1 2 3 4 5 6s1 2 3 4Q5 6 7 8t9 1a5 6 7 0 1 20 9zm1 1 2 2"/></g>
<ellipse cx="40" cy="40" rx="20" ry="9" fill="hsl(10,50%,50%)"/></svg>"""
INKML = """<ink><definitions><context xml:id="c"><inkSource><traceFormat><channel name="Y" units="cm"/>
<channel name="X"/><channel name="T"/></traceFormat><channelProperties>
<channelProperty channel="X" name="resolution" value="10" units="1/cm"/></channelProperties></inkSource>
</context></definitions><annotation type="truth">a</annotation><traceGroup contextRef="#c">
<trace id="t">1 2 3,'4'5'6,"1"-1"0,* * *,!#A 2 ?</trace></traceGroup>
<trace continuation="end" priorRef="#t">1 2, 3 4</trace><traceView traceDataRef="#t"/></ink>"""
SHAPE = {"x": 1, "y": 2, "width": 30, "height": 4, "angle": 1, "roundness": {"type": 3, "value": 5}}
LINE = SHAPE | {"points": [[0, 0], [5, 9], [20, 3]], "startArrowhead": "diamond"}
ELEMENTS = [LINE | {"type": kind} for kind in ("arrow", "freedraw", "rectangle", "ellipse", "diamond")]
NDJSON = '{"word": "a", "key_id": 1, "drawing": [[[1, 2], [3, 4], [0, 9]], [[5], [6]]]}\n' * 2
NUMBERS = b"0", b"-1", b"1e308", b"-1e999", b"1e-320", b"9" * 400, b"NaN", b"null", b"", b"[]", b"1e14"


def samples():
    scene = json.dumps({"type": "excalidraw", "elements": ELEMENTS})
    texts = {"svg": SVG, "inkml": INKML, "excalidraw": scene, "ndjson": NDJSON}
    files = {suffix: text.encode() for suffix, text in texts.items()}
    files["ndjson.gz"] = gzip.compress(files["ndjson"], mtime=0)
    for kind in "png", "jpeg", "webp", "tiff", "bmp", "gif":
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
    yield "svg", b"<svg><style>" + b"a," * 10**7 + b"a{fill:red}</style></svg>", "selectors"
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
        count = rounds if data.isascii() else rounds // 10
        print(
            suffix,
            sum(bool(refusal(folder / f"a.{suffix}", damaged(data, rng))) for _ in range(count)),
            count,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
