"""The paper's equations, each against a slow and literal version."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import sparse
from scipy.sparse.linalg import spsolve

from inkbus.models.papers.hu2011 import descriptors
from inkbus.models.papers.hu2011.gradient_field import gradient_field, harmonic
from inkbus.models.papers.hu2011.locate import appearance, locate, proportion
from inkbus.models.papers.hu2011.maps import SIDE, canny_map, contour_map, sketch_map
from inkbus.models.papers.hu2011.ranking import described
from inkbus.models.papers.hu2011.words import RegionCodebook
from tests.support.photos import SHAPES, SIZE, box, near, photo, placed


def filled(*polygons):
    image = Image.new("1", SIZE)
    for polygon in polygons:
        ImageDraw.Draw(image).polygon(np.ravel(polygon).tolist(), 1)
    return np.array(image)


@pytest.mark.parametrize("seed", range(3))
def test_the_poisson_solve_equals_a_direct_one(seed):
    rng = np.random.default_rng(seed)
    fixed = sketch_map([rng.uniform(size=(2 + seed, 2))])
    values = rng.uniform(0.5, 1, fixed.shape).astype(np.float32)
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE, SIDE))
    known = sparse.diags(fixed.ravel().astype(float))
    system = known + (sparse.identity(fixed.size) - known) @ sparse.kronsum(line, line)
    direct = spsolve(system.tocsc(), (values * fixed).ravel().astype(float)).reshape(fixed.shape)
    assert np.abs(harmonic(values, fixed) - direct).max() < 0.005


def test_orientations_are_interpolated_the_short_way_round():
    """Between lines 10° either side of upright, Θ is near 0 or π, and never their mean."""
    rise = np.tan(np.radians(10))
    theta = gradient_field(sketch_map([np.array([(0, 0), (rise, 1)]), np.array([(1, 0), (1 - rise, 1)])]))
    assert np.abs(np.sin(theta[SIDE // 2, 30:97])).max() < np.sin(np.radians(15))


@pytest.mark.parametrize("descriptor", [descriptors.gf_hog, descriptors.sift, descriptors.ssim])
def test_a_sketch_is_most_like_the_contour_of_its_own_shape(descriptor):
    sketches = described([sketch_map([shape]) for shape in SHAPES.values()], descriptor)
    contours = described([contour_map(filled(placed(shape))) for shape in SHAPES], descriptor)
    likeness = np.array([[appearance(a, b) + appearance(b, a) for b in contours] for a in sketches])
    assert likeness.argmax(1).tolist() == [0, 1, 2]


def test_the_frame_of_a_photo_is_no_contour():
    sky = np.zeros((100, 200), bool)
    sky[:40] = True
    assert contour_map(sky).any(1).sum() == 1
    assert canny_map(np.asarray(photo("star"))).shape == (SIDE, SIDE)


@pytest.mark.parametrize("seed", range(5))
def test_histogram_similarity_is_the_sum_over_all_pairs_of_words(seed):
    rng = np.random.default_rng(seed)
    codebook = RegionCodebook(rng.uniform(size=(12, 4)).astype(np.float32))
    own, theirs = (
        rng.uniform(size=(30, 4)).astype(np.float32),
        rng.uniform(size=(6, 20, 4)).astype(np.float32),
    )

    def histogram(points):
        nearest = np.linalg.norm(points[:, None] - codebook.centres, axis=2).argmin(1)
        return np.bincount(nearest, minlength=12) / len(points)

    words = codebook.centres - codebook.centres.mean(0)
    words /= np.linalg.norm(words, axis=1, keepdims=True)
    weights = (1 - np.linalg.norm(words[:, None] - words, axis=2)).clip(0)
    expected = [(weights * np.minimum.outer(histogram(own), histogram(each))).sum() for each in theirs]
    assert codebook.similarities(codebook.words(own), codebook.words(theirs)) == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.parametrize("shape", ["star", "triangle"])
def test_the_vote_picks_the_sketched_one_of_two_holes_in_a_background(shape):
    places = {"star": {"left": 20, "side": 130}, "triangle": {"left": 220, "side": 130}}
    background = ~filled(*(placed(name, **place) for name, place in places.items()))
    sketch = sketch_map([SHAPES[shape]])
    outline = locate(background, sketch, described([sketch])[0])
    assert near([*outline.min(0), *outline.max(0)], box(shape, **places[shape]))


def test_a_region_of_other_proportions_gets_no_vote():
    square = np.ones((10, 10), bool)
    assert [proportion(square, np.ones((10, width), bool)) for width in (4, 5, 20, 21)] == [
        False,
        True,
        True,
        False,
    ]
