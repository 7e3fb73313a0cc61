"""A diagram as a document: its shapes and arrows clean, and all other ink as it was drawn."""

from collections.abc import Collection, Mapping, Sequence

from inkbus.models.arrays import Doubles
from inkbus.models.errors import OptionError
from inkbus.models.ink.points import Points, as_array
from inkbus.models.recognition.results import DrawnObject
from inkbus.models.shapes.export import excalidraw, svg
from inkbus.models.shapes.export.page import tidy_page

_WRITERS = {"svg": svg.document, "excalidraw": excalidraw.document}
FORMATS = tuple(_WRITERS)


def document(
    objects: Sequence[DrawnObject],
    strokes: Sequence[Points] | Mapping[int, Doubles],
    format: str,
    keep: Collection[int] = (),
) -> str:
    """`objects` are those of a recognition in the mode `diagram`, and their stroke numbers index `strokes`.

    An object stays ink if it has no geometry, if its label is less likely than not, or if it has a stroke in
    `keep`.
    """
    if format not in _WRITERS:
        raise OptionError("format", f"expected {' or '.join(FORMATS)}, got {format!r:.60}")
    ink = {number: as_array(strokes[number]) for drawn in objects for number in drawn.strokes}
    return _WRITERS[format](tidy_page(objects, ink, frozenset(keep)))
