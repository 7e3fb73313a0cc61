"""Finding the sketched object among the regions of a region map (equations 3 to 5)."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from inkbus.models.arrays import Doubles, Floats, Mask
from inkbus.models.papers.hu2011.descriptors import gf_hog, sampled
from inkbus.models.papers.hu2011.maps import contour_map
from inkbus.models.photos.outline import outline_of

POINTS = 96
MOST_REGIONS = 4
"""Of a map, the largest. The rest are crumbs."""


def locate(mask: Mask, sketch: Mask, descriptors: Floats) -> Doubles:
    """The outline of the region with the highest vote, given the sketch's map and its GF-HOG."""

    def likeness(region: Mask) -> float:
        edges = contour_map(region)
        return appearance(descriptors, gf_hog(edges, sampled(edges, POINTS)))

    regions = list(_regions(mask))
    # Equation 3 multiplies by 0 or 1. Where that rules out every region, appearance decides alone.
    regions = [region for region in regions if proportion(sketch, region)] or regions
    winner = max(regions, key=likeness) if len(regions) > 1 else regions[0]
    return outline_of(winner.astype(np.int32), np.array([False, True]))


def appearance(sketch: Floats, region: Floats) -> float:
    """Φ, equation 4."""
    squared = (sketch**2).sum(1)[:, None] + (region**2).sum(1) - 2 * sketch @ region.T
    return float(np.exp(-squared.min(1).mean()))


def proportion(sketch: Mask, region: Mask) -> bool:
    """Ψ, equation 5."""
    return 0.5 <= _aspect(sketch) / _aspect(region) <= 2


def _aspect(mask: Mask) -> float:
    width, height = (np.ptp(np.flatnonzero(mask.any(axis))) + 1 for axis in (0, 1))
    return float(width / height)


def _regions(mask: Mask) -> Iterator[Mask]:
    """A map shows its own region and whatever that surrounds or cuts off: an object may be a hole."""
    rest, _ = ndimage.label(~mask)
    areas = np.bincount(rest.ravel())[1:]
    yield mask
    for number in np.argsort(-areas, kind="stable")[: MOST_REGIONS - 1]:
        if areas[number] > 0.003 * mask.size and areas[number] < mask.sum():
            yield rest == number + 1
