"""Making a mask of ink fit for thinning: mending its lines, and hollowing its solid areas."""

import math

import numpy as np
from scipy import ndimage

from inkbus.models.arrays import Doubles, Floats, Indices, Mask

SIZE = 512
"""Pixels across a drawing, in the masks that tracing is tuned for."""
SOLID = 2.5
"""Ink this many times thicker than the pen is a solid area."""
SOLID_RADII = (0.03 * SIZE, 0.09 * SIZE)
"""Ink that holds no disc of the first radius is never solid. Ink that holds one of the second always is."""
WIDEST_PEN = 0.06 * SIZE
"""Half its width."""
WIDEST_GAP = 0.055 * SIZE
"""Half its width. A narrower gap between solid areas is a line."""
FEWEST_CRUMBS = 40
"""Small holes and specks in a drawing that has crayon or chalk in it."""
GRAINY = 0.03
"""How far such an area lies below its strongest spots, as a share of the ink's strength."""

_EIGHT_WAYS = np.ones((3, 3))


def mended(ink: Mask) -> Mask:
    """Without pinholes, nicks and seams, which would each be traced round."""
    rough = outline_length(ink)
    ink = ink | _grain(ink)
    ink |= _blurred(ink, 1.5) > 0.5
    # A clean line is left alone, since more mending would close its smallest loops.
    half_width = np.count_nonzero(ink) / max(1, outline_length(ink))
    if half_width > 3 and outline_length(ink) < 0.985 * rough:
        ink |= _blurred(ink, min(half_width / 2, 4)) > 0.5
    return ink


def outline_length(mask: Mask) -> float:
    """Steps between pixels are longer than the outline, by 4/π on average."""
    padded = np.pad(mask, 1)
    steps = np.count_nonzero(padded[1:] != padded[:-1]) + np.count_nonzero(padded[:, 1:] != padded[:, :-1])
    return int(steps) * math.pi / 4


def _blurred(mask: Mask, sigma: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter(mask, sigma, output=np.float32, mode="constant", truncate=2.5))


def _grain(ink: Mask) -> Mask:
    """The areas where crayon or chalk leaves a crowd of small holes and crumbs."""
    holes, crumbs = _small(*ndimage.label(~ink)), _small(*ndimage.label(ink, _EIGHT_WAYS))
    if holes.sum() + crumbs.sum() < FEWEST_CRUMBS:
        return np.zeros_like(ink)
    closed = ndimage.grey_closing(np.pad(ink, 8), 15)[8:-8, 8:-8]
    # Pinholes crowd too, but only along a line.
    patches, _ = ndimage.label(ndimage.grey_opening(closed, 41))
    size = np.bincount(patches.ravel())
    inked, holed, loose = (np.bincount(patches.ravel(), each.ravel()) for each in (ink, holes, crumbs))
    # Fine lines that cross enclose small holes too, but they cover less and leave few crumbs.
    is_dense = (inked > 0.45 * size) & (holed + loose > size / 1500)
    is_grainy = (holed + loose > 8) & (is_dense | (loose > size / 1200))
    is_grainy[0] = False
    # Light pressure leaves larger holes too.
    filled = ndimage.grey_closing(np.pad(ink, 16), 31)[16:-16, 16:-16] & ndimage.binary_fill_holes(closed)
    return np.asarray(ndimage.binary_dilation(is_grainy[patches], _EIGHT_WAYS, 60, filled))


def _small(labels: Indices, count: int) -> Doubles:
    """The pixels of each small piece add up to 1."""
    if count < FEWEST_CRUMBS / 4:
        return np.zeros(labels.shape)
    sizes = np.bincount(labels.ravel())
    return np.asarray(np.where(sizes < 150, 1 / sizes.clip(1), 0)[labels])


def hollowed(ink: Mask, depths: Floats, strength: Floats | None, filled: float) -> Mask | None:
    """With only a rim left of each solid area, or None if there is none.

    `depths` are those of the skeleton's pixels. With `strength`, from 0 to 1, strong lines inside a paler
    area stay. `filled` is as for `skeleton.trace`.
    """
    pen = float(np.median(depths))
    radius = filled / 2 or float(np.clip(SOLID * pen, *SOLID_RADII))
    if depths.max() <= radius and not filled:
        return None
    margin = int(WIDEST_GAP) + 2
    ink = np.pad(ink, margin)
    depth = ndimage.distance_transform_edt(ink)
    solid = _reached(depth > radius, radius) & ink
    if filled or pen > WIDEST_PEN or np.mean(depths > radius) > 0.3:
        solid |= ink & ~_slender(ink & ~solid, depth, 2.2)
        if not solid.any():
            return None
        clearance = ndimage.distance_transform_edt(~solid)
        gaps = ~_reached(clearance > WIDEST_GAP, WIDEST_GAP) & ~ink
        if (gaps := _slender(gaps, clearance, 1.1) | _enclosed(gaps, solid)).any():
            ink |= gaps
            depth = ndimage.distance_transform_edt(ink)
        rim = 4.0
    else:
        rim = max(4, 2 * pen)  # A pen's blot, whose outline is where the pen's middle went.
    inside = solid & (depth > rim)
    if strength is not None:
        inside &= ~_lines_within(np.pad(strength, margin), solid & (depth > 8), radius)
    return np.asarray((ink & ~inside)[margin:-margin, margin:-margin])


def _reached(centres: Mask, radius: float) -> Mask:
    """By discs round these centres."""
    if not centres.any():
        return centres
    return np.asarray(ndimage.distance_transform_edt(~centres) <= radius + 1)


def _slender(pieces: Mask, depth: Doubles, shortest: float) -> Mask:
    """Of the pieces that a disc cannot reach, those that are lines: `shortest` times as long as wide."""
    labels, count = ndimage.label(pieces, _EIGHT_WAYS)
    widths = np.zeros(count + 1)
    np.maximum.at(widths, labels[pieces], depth[pieces])
    is_slender = np.bincount(labels.ravel()) > shortest * (2 * widths) ** 2 + 20
    return np.asarray(pieces & is_slender[labels])


def _enclosed(gaps: Mask, solid: Mask) -> Mask:
    """Small holes, such as the eyes of a silhouette."""
    labels, _ = ndimage.label(~solid)
    is_open = np.bincount(labels[~gaps], minlength=labels.max() + 1) > 0
    return np.asarray(gaps & ~is_open[labels])


def _lines_within(strength: Floats, area: Mask, radius: float) -> Mask:
    """What stands out from the upper envelope of the area's grain, and where two colours meet."""
    if not area.any():
        return area
    envelope = ndimage.grey_closing(strength, 15)
    grain = np.median((envelope - strength)[area])
    if grain < GRAINY:
        envelope = ndimage.grey_closing(strength, 7)  # Enough for a seam.
    # An opening that sees the area alone.
    lowest = ndimage.grey_erosion(np.where(area, envelope, strength.max()), int(radius) | 1)
    ground = ndimage.grey_dilation(lowest * area, int(radius) | 1)
    if grain >= GRAINY:
        ground = np.maximum(ground, np.median(envelope[area]))
    lines = strength - ground > 0.15 + grain
    lines |= (ndimage.morphological_gradient(ground, 3) > 0.2 + 2 * grain) & ndimage.minimum_filter(area, 3)
    labels, _ = ndimage.label(lines, _EIGHT_WAYS)
    return np.asarray(lines & (np.bincount(labels.ravel()) > 40)[labels])
