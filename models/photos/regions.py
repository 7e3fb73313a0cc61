"""The default bag of regions: those nodes of several region trees that look most like whole objects."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Indices, Mask
from inkbus.models.jit import kernel
from inkbus.models.photos.contrast import contrast_of
from inkbus.models.photos.fields import edges_of, fields_of
from inkbus.models.photos.hierarchy import CRITERIA, Tree, saliency, tree_of
from inkbus.models.photos.mosaic import Mosaic, mosaic_of, root_of
from inkbus.models.photos.outline import outline_of

SMALLEST, LARGEST = 0.003, 0.95
"""Shares of the photo."""
NODES = 130
"""Of each tree, from the top."""
BACKGROUND_CUTS = (2, 3, 5, 8, 12, 20, 35)
MOST_RIM = 0.55
"""A region with more of its outline on the photo's frame is background."""
SAME = 0.85
"""Regions that overlap more than this count as one."""


class Region(NamedTuple):
    outline: Doubles
    fields: Bytes
    """Two orientation fields: of the outline alone, and with the strongest edges inside it."""
    prior: float
    """Log-odds that it is what a viewer would call the photo's subject, up to a constant."""


def regions_of(rgb: Bytes, count: int) -> list[Region]:
    """At most `count`, and at least one: a photo without any shape gives its frame."""
    contrast = contrast_of(rgb)
    mosaic = mosaic_of(contrast)
    trees = [tree_of(mosaic, criterion) for criterion in CRITERIA]
    contours = np.mean([saliency(tree.parents, mosaic.pairs) for tree in trees], axis=0)
    found = [each for tree in trees for each in (_nodes(tree), *_foregrounds(tree, mosaic))]
    members, lifetimes = (np.concatenate(column) for column in zip(*found, strict=True))
    _fill_holes(members, mosaic.pairs, mosaic.rims)
    edges, regions = edges_of(mosaic, contrast.direction, contours), []
    for inside, prior in _best(members, lifetimes, mosaic, contours, count):
        outline = outline_of(mosaic.tiles, inside)
        regions.append(Region(outline, fields_of(outline, edges, inside), prior))
    return regions


def _nodes(tree: Tree) -> tuple[Mask, Doubles]:
    """Regions, and for how much of the tree each lasts before it is merged."""
    levels, shares = tree.levels, tree.areas / tree.areas[-1]
    nodes = np.flatnonzero((shares > SMALLEST) & (shares < LARGEST))
    nodes = nodes[np.argsort(levels[tree.parents[nodes]], kind="stable")[:NODES]]
    return tree.members[nodes], np.log((levels[nodes] + 3) / (levels[tree.parents[nodes]] + 3))


def _foregrounds(tree: Tree, mosaic: Mosaic) -> Iterator[tuple[Mask, Doubles]]:
    """What is left without the regions along the frame. A tree seldom unites an object of many colours."""
    for regions in BACKGROUND_CUTS:
        nodes = tree.cut(regions)
        inside = tree.members[nodes[tree.rims[nodes] > 0.12 * tree.perimeters[nodes]]].sum(0) == 0
        parts = _parts(inside, mosaic.pairs)
        shares = np.bincount(parts[inside], mosaic.areas[inside]) / tree.areas[-1]
        for part in np.argsort(-shares, kind="stable")[:2]:
            if 0.02 < shares[part] < LARGEST:
                yield (parts == part)[None], np.ones(1)


def _best(
    members: Mask, lifetimes: Doubles, mosaic: Mosaic, contours: Doubles, count: int
) -> list[tuple[Mask, float]]:
    """Ranked by how salient, sharp, lasting, free of the frame and large they are."""
    lengths, contrasts = mosaic.borders.T
    crossed = members[:, mosaic.pairs[:, 0]] != members[:, mosaic.pairs[:, 1]]
    length, salient, sharp = (crossed @ np.column_stack([lengths, contours * lengths, contrasts])).T
    areas, rims = members @ mosaic.areas, members @ mosaic.rims
    size, framed = np.log(areas / mosaic.areas.sum()), rims / (length + rims)
    usual = contrasts.sum() / max(lengths.sum(), 1) + 1e-6
    objectness = (salient / 2 + sharp / usual) / (length + 1) + 0.3 * lifetimes - 3 * framed + 0.1 * size
    weighted = members * mosaic.areas
    chosen: list[tuple[Mask, float]] = []
    spent = framed > MOST_RIM
    for i in np.argsort(-objectness, kind="stable"):
        if not spent[i] and len(chosen) < count:
            chosen.append((members[i], 0.3 * size[i] - 0.7 * framed[i] - 0.35 * np.log(len(chosen) + 2)))
            shared = weighted @ members[i]
            spent |= shared > SAME * (areas + areas[i] - shared)
    return chosen or [(np.ones(len(mosaic.areas), np.bool_), -2.0)]


@kernel
def _parts(inside: Mask, pairs: Indices) -> Indices:
    """For each tile, the lowest one that it is connected to by tiles `inside`."""
    roots = np.arange(len(inside))
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        if inside[a] and inside[b]:
            a, b = root_of(roots, a), root_of(roots, b)
            roots[max(a, b)] = min(a, b)
    for tile in range(len(roots)):
        roots[tile] = roots[roots[tile]]
    return roots


@kernel
def _fill_holes(members: Mask, pairs: Indices, rims: Doubles) -> None:
    for region in range(len(members)):
        inside = members[region]
        parts, reaches_frame = _parts(~inside, pairs), np.zeros(len(rims), np.bool_)
        for tile in range(len(rims)):
            reaches_frame[parts[tile]] |= rims[tile] > 0
        for tile in range(len(rims)):
            inside[tile] |= not reaches_frame[parts[tile]]
