"""From a mask of inked pixels to the strokes that a pen would have made."""

import math
from collections import defaultdict
from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from inkbus.models.arrays import Doubles, Floats, Mask
from inkbus.models.ink.pictures import areas
from inkbus.models.ink.points import check_size

TWIG = 1.3
"""A side branch whose ink reaches less far than this many half-widths of its line is a bump on that line."""
CORNER = 7
"""The longest twig that is taken for the tip of a sharp corner, in the same unit."""
SMOOTHING, TOLERANCE = 1.0, 1.5
"""In pixels."""

Branch = list[int]
"""Pixels in order, each by its place in the flattened mask."""


def trace(ink: Mask, strength: Floats | None = None, filled: float = 0) -> list[Doubles]:
    """Lines by their middles and solid areas by their outlines, as (x, y) of pixels' centres.

    With `strength`, from 0 to 1, strong lines are also found inside pale areas. If the ink is filled shapes
    and no pen's, `filled` is the width up to which their long parts still count as lines.
    """
    if not ink.any():
        return []
    ink = np.pad(ink if filled else areas.mended(ink), 2)
    bones, depth = _thinned(ink)
    hollow = areas.hollowed(ink, depth[bones], None if strength is None else np.pad(strength, 2), filled)
    if hollow is not None:
        bones, depth = _thinned(hollow)
    branches = _without_spurs(_branches(bones), depth)
    check_size(0, len(branches))
    return [_smoothed(line) - 2 for line in _joined(branches, depth)]


def _thinned(ink: Mask) -> tuple[Mask, Floats]:
    """The skeleton, and how far each of its pixels is from the paper."""
    bones, depth = skeletonize(ink), np.zeros(ink.shape, np.float32)
    shore = np.zeros_like(ink)
    shore[1:-1, 1:-1] = ~ink[1:-1, 1:-1] & (ink[2:, 1:-1] | ink[:-2, 1:-1] | ink[1:-1, 2:] | ink[1:-1, :-2])
    # A distance transform of the whole mask takes several times as long.
    depth[bones] = KDTree(np.argwhere(shore)).query(np.argwhere(bones))[0]
    return bones, depth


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


def _without_spurs(branches: list[Branch], depth: Floats) -> list[Branch]:
    """Thinning grows a twig towards each bump on a line's edge, and into each sharp corner."""
    ends, kept, roots, corners = _ends(branches), [], set(), {}
    pen = np.median(depth[depth > 0])
    for branch in branches:
        from_tip = branch if len(ends[branch[0]]) == 1 else branch[::-1]
        tip, root = from_tip[0], from_tip[-1]
        is_side_branch = len(ends[tip]) == 1 and len(ends[root]) > 2
        fork = [_from(branches[i], end) for i, end in ends[root] if branches[i] is not branch]
        if is_side_branch and len(branch) + depth.flat[tip] < 2 + TWIG * depth.flat[root]:
            roots.add(root)
        elif is_side_branch and _is_corner(from_tip, fork, depth):
            roots.add(root)
            corners[root] = from_tip[int(np.argmax(depth.flat[from_tip] >= min(pen, depth.flat[root])))]
        else:
            kept.append(branch)
    # The pen turned where the twig has the pen's width, which is further out than where it forks.
    for root, meeting in _ends(kept).items():
        for i, end in meeting if root in corners and len(meeting) == 2 else ():
            cut = min(int(depth.flat[root]) + 1, len(kept[i]) // 2)
            kept[i] = (
                [*kept[i][: len(kept[i]) - cut], corners[root]] if end else [corners[root], *kept[i][cut:]]
            )
        roots.discard(root)
    # Where there was nothing but twigs, there is a dot.
    return kept + [[root] for root in sorted(roots)]


def _is_corner(twig: Branch, fork: list[Branch], depth: Floats) -> bool:
    """The other two branches meet at an angle, and the twig, from its tip, is short or widens steadily."""
    tip, early, late, root = depth.flat[[twig[len(twig) * i // 3 - (i == 3)] for i in range(4)]]
    tapers = late > 1.1 * early and late > 1.25 * tip and root > late
    if len(fork) != 2 or len(twig) > (CORNER if tapers else CORNER / 2) * root + 4:
        return False
    first, second = (_heading(branch, depth) for branch in fork)
    return math.cos(first - second) > -0.6


def _heading(branch: Branch, depth: Floats) -> float:
    """As it leaves its first pixel."""
    far = branch[: int(6 + 3 * depth.flat[branch[0]])][-1]
    (y, x), (far_y, far_x) = divmod(branch[0], depth.shape[1]), divmod(far, depth.shape[1])
    return math.atan2(far_y - y, far_x - x)


def _from(branch: Branch, end: int) -> Branch:
    return branch[::-1] if end else branch


def _joined(branches: list[Branch], depth: Floats) -> list[Doubles]:
    """At each junction, the two branches most nearly in line become one stroke."""
    lines = [
        np.column_stack(np.divmod(branch, depth.shape[1])[::-1]).astype(np.float64) for branch in branches
    ]
    partner: dict[tuple[int, int], tuple[int, int]] = {}
    for meeting in _ends(branches).values():
        headings = {(i, end): _heading(_from(branches[i], end), depth) for i, end in meeting}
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
    # Ends stay, and so do the corners that were moved out.
    is_apart = np.abs(np.diff(line, axis=0)).max(axis=1) > 1
    is_fixed = np.append(True, is_apart) | np.append(is_apart, True)
    smooth[is_fixed] = line[is_fixed]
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
