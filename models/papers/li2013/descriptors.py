"""The paper's three descriptors (section 3.1). Each turns the image into a star graph."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta, Struct
from skimage import feature

from inkbus.models.arrays import Bytes, Floats, Indices
from inkbus.models.features.graph import MASS, StarGraph
from inkbus.models.papers.li2013.image import GRID, PITCH, sample_points
from inkbus.models.papers.self_similarity import self_similarity


class _OnStrokes(Struct, frozen=True):
    patch: Annotated[int, Meta(ge=20, le=256)]
    """Pixels across the region that a node describes."""
    spacing: Annotated[int, Meta(ge=1, le=8)] = 2
    """Squares of the grid between two nodes. Matching takes four times as long at 1."""

    nodes: ClassVar[int] = GRID**2

    def __call__(self, image: Bytes) -> StarGraph:
        points = sample_points(image, self.spacing)
        running = self._histograms(image, points).cumsum(1)
        # Rounding the running sum keeps the total exact.
        levels = np.rint(running * (MASS / np.maximum(running[:, -1:], 1e-12)))
        places = np.ascontiguousarray(points[:, ::-1] * PITCH + PITCH // 2, np.uint8)
        return StarGraph(np.diff(levels, prepend=0).astype(np.uint8), places)

    def _histograms(self, image: Bytes, points: Indices) -> Floats:
        raise NotImplementedError


class PatchHog(_OnStrokes, frozen=True, tag="hog"):
    """4 x 4 cells of 4 orientations, interpolated in place and in orientation."""

    width: ClassVar[int] = 64

    def _histograms(self, image: Bytes, points: Indices) -> Floats:
        # One block for the whole image leaves its squares comparable. scikit-image does not
        # interpolate, so it gets fine bins, which are then shared out.
        fine = feature.hog(image, 12, (PITCH, PITCH), (GRID, GRID), "L1", feature_vector=False)[0, 0]
        turn = np.abs(((np.arange(12)[:, None] + 0.5) / 3 - np.arange(4) + 2) % 4 - 2)
        cell = self.patch / 4 / PITCH
        return _pooled(fine @ np.maximum(0, 1 - turn), points, (np.arange(4) - 1.5) * cell, cell)


class SelfSimilarity(_OnStrokes, frozen=True, tag="ssim"):
    """12 angles and 5 radii, of 5 px patches."""

    width: ClassVar[int] = 60

    def _histograms(self, image: Bytes, points: Indices) -> Floats:
        return self_similarity(image, points * PITCH + PITCH // 2, 5, self.patch // 2, 12, 5)


class BinaryPatterns(_OnStrokes, frozen=True, tag="lbp"):
    """The 58 uniform patterns of 8 neighbours and one bin for the rest; blank paper is not counted."""

    width: ClassVar[int] = 59

    def _histograms(self, image: Bytes, points: Indices) -> Floats:
        # The pattern asks which neighbours are at least as bright, so ink must be dark to show in it.
        patterns = feature.local_binary_pattern(255 - image, 8, 1, "nri_uniform").astype(np.int64)
        y, x = np.nonzero(((patterns != _BLANK) | (image > 0))[: GRID * PITCH, : GRID * PITCH])
        bins = (y // PITCH * GRID + x // PITCH) * self.width + patterns[y, x]
        counts = np.bincount(bins, minlength=GRID**2 * self.width).reshape(GRID, GRID, -1)
        return _pooled(counts, points, np.zeros(1), self.patch / 2 / PITCH)


_BLANK = 57
"""scikit-image's number for the pattern in which no neighbour is darker."""
PaperDescriptor = PatchHog | SelfSimilarity | BinaryPatterns


def _pooled(
    squares: np.typing.ArrayLike, points: Indices, offsets: np.typing.ArrayLike, reach: float
) -> Floats:
    """(points, offsets² x bins): the grid's histograms, summed under a tent at each offset from a point."""
    centres = np.add.outer(np.arange(GRID), offsets)
    tents = np.maximum(0, 1 - np.abs(centres[..., None] - np.arange(GRID)) / reach).astype(np.float32)
    rows = np.tensordot(tents, np.asarray(squares, np.float32), 1)
    return np.asarray(tents[points[:, 1], None] @ rows[points[:, 0]]).reshape(len(points), -1)
