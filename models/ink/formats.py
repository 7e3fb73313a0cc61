"""Telling a file's format from its first bytes, or failing that from its name."""

import re
from typing import Literal

from inkbus.models.errors import InkError
from inkbus.models.ink.streams import as_text

Format = Literal["picture", "npy", "bin", "xml", "excalidraw", "obsidian", "json", "csv"]

PICTURE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".heic", ".heif", ".avif"),
)
NDJSON_SUFFIXES = (".ndjson", ".ndjson.gz", ".jsonl", ".jsonl.gz")
SHARED_SUFFIXES = (".xml", ".json", ".csv", ".tsv", ".bin", ".npy", ".md")
"""Many other programs write these too, so in a folder their content decides."""

_NAMES: dict[Format, tuple[str, ...]] = {
    "picture": PICTURE_SUFFIXES,
    "npy": (".npy",),
    "bin": (".bin",),
    "xml": (".svg", ".svgz", ".inkml", ".xopp", ".xoj", ".xml"),
    "excalidraw": (".excalidraw", ".excalidrawlib", ".excalidraw.json"),
    "obsidian": (".md",),
    "json": (*NDJSON_SUFFIXES, ".json"),
    "csv": (".csv", ".tsv"),
}
SUFFIXES = tuple(suffix for suffixes in _NAMES.values() for suffix in suffixes)
"""The files that are taken from a folder. A file that is named is read whatever its name."""

CSV_HEADER = r"""(?im)(?:^|([,;\t|])) *["']?drawing["']? *(?:([,;\t|])|\r|$)"""
"""The cell that names the column of strokes, with the separators round it."""

_BINARY: dict[Format, bytes] = {
    "picture": rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0{4}"
    rb"|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])",
    "npy": rb"\x93NUMPY.{0,64}'shape': \((?:\d+L?, )?(?:784L?,?|28L?, 28L?)\)",
    "bin": rb".{7}\0[A-Z]{2}[\0\1]",  # A key, a country, and whether the game recognised it.
}
_TEXT: dict[Format, str] = {
    "xml": r"\s*(?=<).*[<:](?:svg|ink|xournal)[\s>/]",
    "obsidian": r"\s*---.*excalidraw-plugin:",
    "excalidraw": r'\s*\{.*"type"\s*:\s*"excalidraw',
    "json": r'\s*[\[{].*"(?:drawing|strokes|canvas)"\s*:',
}
_UNREAD = {
    rb"%PDF": "a PDF; export its page as SVG or PNG",
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript; export it as SVG or PNG",
    rb"8BPS|gimp xcf|\xff\x0a|\0\0\0\x0cJXL": "a Photoshop, GIMP or JPEG XL picture; export it as PNG",
    rb"PK\x03\x04.{26,90}\.npy": "a NumPy .npz archive; sketch-rnn's are pickled, which is not safe to open, "
    "so use Quick, Draw!'s ndjson",
    rb"\x80[\2-\5][\x95(\]}c]": "a Python pickle, which is not safe to open; save the drawings as ndjson",
    rb"PK\x03\x04.*(?:xl/|opendocument\.spreadsheet)": "a workbook; save its sheet as CSV",
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.*(?:\[Content_Types]|opendocument)": "an office document or workbook; "
    "save a sheet as CSV, or a drawing as SVG or PNG",
    rb"PK\x03\x04|7z\xbc\xaf|Rar!|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd": "an archive; unpack it first",
    rb"PAR1|SQLite format|\x89HDF": "a Parquet, SQLite or HDF5 table; save the drawings as ndjson or CSV",
    rb"....ftyp|\x1a\x45\xdf\xa3|RIFF": "a video or a sound",
}


def by_content(head: bytes) -> Format | None:
    for kind, start in _BINARY.items():
        if re.match(start, head, re.DOTALL):
            return kind
    text = as_text(head, "replace")
    for kind, sign in _TEXT.items():
        if re.match(sign, text, re.DOTALL):
            return kind
    return "csv" if re.search(CSV_HEADER, text) else None


def identify(head: bytes, name: str) -> Format:
    """A damaged file goes to the reader that it was most likely meant for, which can say what is wrong."""
    if not head:
        raise InkError("the file is empty")
    if kind := by_content(head):
        return kind
    for start, what in _UNREAD.items():
        if re.match(start, head, re.DOTALL):
            raise InkError(f"this format is not read: it is {what}")
    for kind, suffixes in _NAMES.items():
        if name.lower().removesuffix(".gz").endswith(suffixes):
            return kind
    text = as_text(head, "replace").lstrip()
    if head.startswith(b"\x93NUMPY"):
        return "npy"
    if text.startswith("<"):
        return "xml"
    if not text or text[0] in "[{":
        return "json"
    raise InkError("not a drawing in any format that is read, such as ndjson, SVG, InkML, PNG or JPEG")
