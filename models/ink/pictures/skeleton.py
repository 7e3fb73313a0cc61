"""From a mask of inked pixels to the strokes that a pen would have made."""

import math
from collections import defaultdict
from itertools import combinations

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from inkbus.models.arrays import Doubles, Mask
from inkbus.models.ink.points import check_size

SIZE = 512
"""Pixels across a drawing, in the masks that this is tuned for."""
TWIG = 1.3
"""A side branch whose ink reaches less far than this many half-widths of its line is a bump on that line."""
WIDEST_PEN = 0.06 * SIZE
"""Half its width. A drawing whose ink is mostly thicker is a silhouette."""
SOLID = 2.5
"""Ink this many times thicker than the pen is a solid area."""
SOLID_RADII = (0.03 * SIZE, 0.09 * SIZE)
"""Ink that holds no disc of the first radius is never solid. Ink that holds one of the second always is."""
SMOOTHING, TOLERANCE = 1.0, 1.5
"""In pixels."""

Branch = list[int]
"""Pixels in order, each by its place in the flattened mask."""


def trace(ink: Mask, strength: Doubles | None = None) -> list[Doubles]:
    """Lines by their middles and solid areas by their outlines, as (x, y) of pixels' centres.

    With `strength`, from 0 to 1, strong lines are also found inside pale areas.
    """
    ink = np.pad(ink, 2)
    if not ink.any():
        return []
    depth, bones = ndimage.distance_transform_edt(ink), skeletonize(ink)
    pen = float(np.median(depth[bones]))
    radius = float(np.clip(SOLID * pen, *SOLID_RADII))
    if depth.max() > radius:
        solid = ndimage.distance_transform_edt(depth <= radius) <= radius
        # A rim as wide as the pen is left, for thinning to find.
        inside = solid & (depth > (2 * pen if pen < WIDEST_PEN else 4))
        if strength is not None:
            padded = np.pad(strength, 2)
            inside &= padded - ndimage.grey_opening(padded, int(radius) | 1) < 0.15
        ink &= ~inside
        depth, bones = ndimage.distance_transform_edt(ink), skeletonize(ink)
    branches = _without_spurs(_branches(bones), depth)
    check_size(0, len(branches))
    return [_smoothed(line) - 2 for line in _joined(branches, depth)]


def _branches(bones: Mask) -> list[Branch]:
    """The runs between ends and junctions, then the closed loops. A dot is a run of one."""
    width, flat = bones.shape[1], bones.ravel()
    pixels = np.flatnonzero(flat)
    links: dict[int, list[int]] = {pixel: [] for pixel in pixels.tolist()}
    for across, down in (1, 0), (0, width), (1, width), (-1, width):
        linked = flat[pixels + across + down]
        if across and down:
            # A diagonal that cuts a corner would make each corner a junction.
            linked &= ~flat[pixels + across] & ~flat[pixels + down]
        for pixel in pixels[linked].tolist():
            links[pixel].append(pixel + across + down)
            links[pixel + across + down].append(pixel)
    stops = {pixel for pixel, others in links.items() if len(others) != 2}
    branches = [[pixel] for pixel, others in links.items() if not others]
    for start in [*sorted(stops), *links]:
        while links[start]:
            branch = [start]
            while len(branch) == 1 or (branch[-1] != start and branch[-1] not in stops):
                step = links[branch[-1]].pop()
                links[step].remove(branch[-1])
                branch.append(step)
            branches.append(branch)
    return branches


def _ends(branches: list[Branch]) -> dict[int, list[tuple[int, int]]]:
    """For each pixel, the branches that end there, and with which end: 0 or -1."""
    ends = defaultdict(list)
    for i, branch in enumerate(branches):
        for end in 0, -1:
            ends[branch[end]].append((i, end))
    return ends


def _without_spurs(branches: list[Branch], depth: Doubles) -> list[Branch]:
    """Thinning grows a twig towards each bump on a line's edge."""
    ends, kept, roots = _ends(branches), [], set()
    for branch in branches:
        tip, root = sorted((branch[0], branch[-1]), key=lambda pixel: len(ends[pixel]))
        is_side_branch = len(ends[tip]) == 1 and len(ends[root]) > 2
        if is_side_branch and len(branch) + depth.flat[tip] < 2 + TWIG * depth.flat[root]:
            roots.add(root)
        else:
            kept.append(branch)
    # Where there was nothing but twigs, there is a dot.
    return kept + [[root] for root in sorted(roots - _ends(kept).keys())]


def _joined(branches: list[Branch], depth: Doubles) -> list[Doubles]:
    """At each junction, the two branches most nearly in line become one stroke."""
    lines = [
        np.column_stack(np.divmod(branch, depth.shape[1])[::-1]).astype(np.float64) for branch in branches
    ]
    partner: dict[tuple[int, int], tuple[int, int]] = {}
    for pixel, meeting in _ends(branches).items():
        reach = int(6 + 3 * depth.flat[pixel])
        headings = {}
        for i, end in meeting:
            near = (lines[i][::-1] if end else lines[i])[:reach]
            headings[i, end] = math.atan2(*(near[-1] - near[0]))
        for bend, a, b in sorted(
            (math.cos(headings[a] - headings[b]), a, b) for a, b in combinations(meeting, 2)
        ):
            if (bend < -0.5 or len(meeting) == 2) and a not in partner and b not in partner:
                partner[a], partner[b] = b, a
    strokes, done = [], set()
    every_end = [(i, end) for i in range(len(lines)) for end in (0, -1)]
    for first in sorted(every_end, key=partner.__contains__):
        pieces: list[Doubles] = []
        at: tuple[int, int] | None = first
        while at and at[0] not in done:
            i, end = at
            done.add(i)
            pieces.append((lines[i][::-1] if end else lines[i])[bool(pieces) :])
            at = partner.get((i, -1 - end))
        if pieces:
            strokes.append(np.concatenate(pieces))
    return strokes


def _smoothed(line: Doubles) -> Doubles:
    """The field sees each segment's direction, so the pixels' stairs must go."""
    if len(line) < 3:
        return line
    smooth = ndimage.gaussian_filter1d(line, SMOOTHING, axis=0, mode="nearest")
    smooth[[0, -1]] = line[[0, -1]]
    return _simplified(smooth)


def _simplified(line: Doubles) -> Doubles:
    """Douglas and Peucker's method. scikit-image's takes half a second to import."""
    points = line @ (1, 1j)
    kept, spans = [0], [(0, len(line) - 1)]
    while spans:
        first, last = spans.pop()
        between, chord = points[first:last] - points[first], points[last] - points[first]
        nearest = np.clip((between / chord).real, 0, 1) * chord if chord else 0
        gaps = np.abs(between - nearest)
        if gaps[worst := int(gaps.argmax())] > TOLERANCE:
            spans += (first + worst, last), (first, first + worst)
        else:
            kept.append(last)
    return line[kept]
