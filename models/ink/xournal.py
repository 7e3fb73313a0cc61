"""Reading Xournal++ and Xournal: a drawing a page. Their ruling is a setting, and so is never ink."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink.drawing import Entry
from inkbus.models.ink.markup import Element
from inkbus.models.ink.points import MAX_COORDINATE, MAX_POINTS, bounded, check_size
from inkbus.models.ink.svg import values
from inkbus.models.ink.svg.page import ink_of
from inkbus.models.ink.svg.shapes import BLACK, WHITE, Shape

_EVERYWHERE = np.array([(-1.0, -1.0), (1.0, 1.0)]) * MAX_COORDINATE


def entries(root: Element) -> Iterator[Entry]:
    pages = (child for child in root.children if child.tag == "page")
    return (Entry(partial(_strokes, page), line=number) for number, page in enumerate(pages, 1))


def _strokes(page: Element) -> list[Doubles]:
    with page.blamed():
        background = next(page.all("background"), page)
        paper = values.colour(background.get("color")) or WHITE
        shapes: list[Shape] = []
        points = 0
        for stroke in page.all("stroke"):
            with stroke.blamed():
                numbers = stroke.text.split(None, 2 * MAX_POINTS + 2)
                check_size(points := points + len(numbers) // 2, len(shapes) + 1)
                if len(numbers) % 2:
                    raise InkError("expected pairs of x and y")
                line = bounded(np.array(numbers, np.float64).reshape(-1, 2))
                # The eraser is saved as a stroke when it is set to white out.
                colour = paper if stroke.get("tool") == "eraser" else values.colour(stroke.get("color"))
                width = values.length(stroke.get("width").partition(" ")[0], 0, 1)
                shapes += [Shape([line], colour or BLACK, None, width)] if numbers else []
        return ink_of(shapes, _EVERYWHERE, _EVERYWHERE, paper)
