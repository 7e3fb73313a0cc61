import numpy as np
import pytest
from scipy import ndimage

from inkbus.models.papers.hu2011.ranking import bag_of, contour_maps
from inkbus.models.photos.contrast import contrast_of
from inkbus.models.photos.hierarchy import CRITERIA, saliency, tree_of
from inkbus.models.photos.mosaic import TILES, mosaic_of
from inkbus.models.photos.outline import outline_of
from inkbus.models.photos.regions import regions_of
from tests.support.photos import box, near, photo


@pytest.fixture(scope="module")
def mosaic():
    return mosaic_of(contrast_of(np.asarray(photo("star"))))


def test_tiles_are_connected_and_their_borders_add_up(mosaic):
    tiles = mosaic.tiles
    assert 100 < len(mosaic.areas) <= TILES
    assert {ndimage.label(tiles[part] == i)[1] for i, part in enumerate(ndimage.find_objects(tiles + 1))} == {
        1
    }
    cracks = (tiles[1:] != tiles[:-1]).sum() + (tiles[:, 1:] != tiles[:, :-1]).sum()
    assert mosaic.borders[:, 0].sum() == len(mosaic.cracks) == cracks


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_cut_of_a_tree_is_a_partition_that_the_contour_map_draws(mosaic, criterion):
    tree = tree_of(mosaic, criterion)
    contours = saliency(tree.parents, mosaic.pairs)
    for regions in 1, 2, 13, 100:
        nodes = tree.cut(regions)
        assert len(nodes) == regions
        assert (tree.members[nodes].sum(0) == 1).all()
        owners = tree.members[nodes].argmax(0)[mosaic.pairs]
        assert ((owners[:, 0] != owners[:, 1]) == (contours > -np.log(regions) + 1e-9)).all()
        mask = np.pad(tree.members[nodes[-1]][mosaic.tiles], 1)
        assert tree.areas[nodes[-1]] == mask.sum()
        assert tree.perimeters[nodes[-1]] == np.diff(mask, axis=0).sum() + np.diff(mask, axis=1).sum()


@pytest.mark.parametrize("seed", range(10))
def test_an_outline_encloses_its_region(seed):
    blobs = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(90, 120)), 8) > 0
    numbered, _ = ndimage.label(ndimage.binary_fill_holes(blobs))
    areas = np.bincount(numbered.ravel())
    largest = 1 + areas[1:].argmax()
    x, y = outline_of(numbered, np.arange(len(areas)) == largest).T
    assert (x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2 == pytest.approx(areas[largest], rel=0.02)


def test_the_object_is_the_likeliest_region():
    best = max(regions_of(np.asarray(photo("star")), 24), key=lambda region: region.prior)
    assert near([*best.outline.min(0), *best.outline.max(0)], box("star"))


@pytest.mark.parametrize("shape", [(2, 2), (2, 256), (256, 3), (40, 50)])
@pytest.mark.parametrize("levels", [1, 256], ids=["blank", "noise"])
def test_any_picture_has_a_bag_of_regions(shape, levels):
    rgb = np.random.default_rng(0).integers(levels, size=(*shape, 3), dtype=np.uint8)
    regions = regions_of(rgb, 24)
    assert 1 <= len(regions) <= 24
    assert all(np.isfinite(region.outline).all() and np.isfinite(region.prior) for region in regions)
    assert len(contour_maps(bag_of(rgb))) == 24
