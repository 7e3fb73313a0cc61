"""People's ink for made pages: letters and digits for writing, and doodles for `other`."""

import re
from collections import defaultdict
from pathlib import Path as FilePath

from inkbus.models.ink import Drawing, read_drawings
from inkbus.models.shapes.geometry import Path, as_path, resampled
from inkbus.models.shapes.training.hand import spline
from inkbus.models.shapes.training.maker import Sources
from inkbus.models.shapes.training.writing import FOREIGN

_SHAPELY = re.split(
    r",\s",
    """\
blueberry, boomerang, bracelet, bread, circle, diamond, door, elbow, eraser, golf club, hexagon,
hockey stick, knee, line, moon, mountain, nail, nose, octagon, picture frame, pillow, pond, pool, postcard,
potato, river, square, star, stop sign, triangle""",
)
"""Quick, Draw!'s labels that are often drawn as one plain shape or line."""
_EVERY = 6


def read_sources(data: FilePath) -> Sources:
    """From `writing/` and `quickdraw/train` in the folder of public data."""
    glyphs = defaultdict(list)
    for drawing in read_drawings([data / "writing"]):
        name = drawing.label or ""
        glyphs[name if len(name) == 1 else FOREIGN].append(_smoothed(drawing))
    drawings = read_drawings([data / "quickdraw" / "train.ndjson.gz"], lambda label: label not in _SHAPELY)
    doodles = [list(map(as_path, each.strokes)) for i, each in enumerate(drawings) if i % _EVERY == 0]
    return Sources(dict(glyphs), [strokes for strokes in doodles if len(strokes) <= 24])


def _smoothed(drawing: Drawing) -> list[Path]:
    """Omniglot was drawn with a mouse, in coarse steps."""
    return [spline(resampled(as_path(stroke), min(20, len(stroke) + 1)), 1) for stroke in drawing.strokes]
