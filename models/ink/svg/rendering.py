"""Asking resvg which paint lies on top at each pixel.

The SVG that it gets is written here, from numbers alone. So it has no reference to open or fetch.
"""

import io
from collections.abc import Iterable
from itertools import groupby

import numpy as np
import resvg_py
from PIL import Image

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.errors import InkError
from inkbus.models.ink.svg.shapes import Shape, Stencil
from inkbus.models.ink.svg.values import Colour

THINNEST = 2.5
"""In pixels. A line of this width covers the pixel under each point of its middle."""
MAX_LENGTH = 3_000_000
"""Of all the lines and outlines, in pixels. The join at each point counts as the line's width."""
MAX_MASKS = 1000
"""Counted each time that one is applied."""
MAX_NESTED_MASKS = 20

_FAR = 1e6
"""Pixels from the picture, beyond which the renderer's single precision fails."""


def top_shapes(shapes: list[Shape], corner: Doubles, scale: float, size: tuple[int, int]) -> Indices:
    """For each pixel, the number from 1 of the shape that shows there, or 0."""
    writer = _Writer(corner, scale, size)
    body = writer.layers(
        [(shape, f"#{number:06x}", f"#{number:06x}") for number, shape in enumerate(shapes, 1)]
    )
    text = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'shape-rendering="crispEdges" stroke-linejoin="round">{"".join(writer.definitions)}{body}</svg>'
    )
    picture = resvg_py.svg_to_bytes(text, background="black", skip_system_fonts=True)
    with Image.open(io.BytesIO(picture)) as image:
        numbers = np.asarray(image.convert("RGB")).astype(np.int64) @ (1 << 16, 1 << 8, 1)
    return np.where(numbers <= len(shapes), numbers, 0)


_Painted = tuple[Shape, str, str]
"""With the colours of its stroke and its fill."""


class _Writer:
    def __init__(self, corner: Doubles, scale: float, size: tuple[int, int]) -> None:
        self._corner, self._scale, self._size = corner, scale, size
        self._length = 0.0
        self.definitions: list[str] = []
        self._masks = 0

    def layers(self, painted: Iterable[_Painted], level: int = 0, depth: int = 0) -> str:
        """Neighbours under the same mask share a layer."""
        pieces = []
        for masks, group in groupby(painted, lambda each: each[0].masks[level : level + 1]):
            if masks:
                name = self._mask(masks[0], depth + 1)
                pieces.append(f'<g mask="url(#{name})">{self.layers(group, level + 1, depth + 1)}</g>')
            else:
                pieces += [self._path(*each) for each in group]
        return "".join(pieces)

    def _mask(self, mask: Stencil, depth: int) -> str:
        """In black and white, since a blend of two shapes' numbers would be a third's."""
        self._masks += 1
        if self._masks > MAX_MASKS or depth > MAX_NESTED_MASKS:
            raise InkError(f"it applies more than {MAX_MASKS} clips and masks, or {MAX_NESTED_MASKS} at once")
        name = f"m{self._masks}"
        body = self.layers([(s, _shade(s.stroke), _shade(s.fill)) for s in mask.shapes], 0, depth)
        region = f'maskUnits="userSpaceOnUse" x="0" y="0" width="{self._size[0]}" height="{self._size[1]}"'
        self.definitions.append(f'<mask id="{name}" {region}>{body}</mask>')
        return name

    def _path(self, shape: Shape, stroke: str, fill: str) -> str:
        if shape.stroke:
            cap = shape.cap if shape.cap in ("round", "square") else "butt"
            width = min(max(THINNEST, shape.width * self._scale), _FAR)
        else:
            # Its edge is drawn too, so that a sliver thinner than a pixel stays whole.
            stroke, cap, width = fill, "round", 1.5
        data = []
        for line in shape.lines:
            points = ((line - self._corner) * self._scale).clip(-_FAR, _FAR)
            self._length += np.abs(np.diff(points.clip(0, self._size), axis=0)).max(axis=1).sum()
            self._length += len(line) * min(width, max(self._size))
            is_ring = not shape.stroke or len(line) == 1
            data.append(f"M{' '.join(map(str, points.round(2).ravel().tolist()))}{'z' if is_ring else ''}")
        if self._length > MAX_LENGTH:
            raise InkError(f"its lines add up to more than {MAX_LENGTH // max(self._size)} times its size")
        if np.ptp(shape.box, axis=0).max() * self._scale < THINNEST:
            cap = "round"
        rule = "evenodd" if shape.even_odd else "nonzero"
        paint = f'fill="{fill if shape.fill else "none"}" fill-rule="{rule}"'
        pen = f'stroke="{stroke}" stroke-width="{width:.2f}" stroke-linecap="{cap}"'
        return f'<path d="{"".join(data)}" {paint} {pen}/>'


def _shade(colour: Colour | None) -> str:
    if colour and colour.alpha * sum(colour[:3]) / 3 > 0.15:
        return "white"
    return "black" if colour and colour.alpha > 0.85 else "none"
