import numpy as np
import pytest
from sklearn.svm import SVC

from inkbus.models.features.graph import MASS, StarGraph
from inkbus.models.papers.li2013 import fitting
from inkbus.models.papers.li2013.descriptors import BinaryPatterns, PatchHog
from inkbus.models.papers.li2013.image import GRID, PITCH, image_of, sample_points
from inkbus.models.papers.li2013.rbf import RbfFilter, gram
from inkbus.models.papers.li2013.training import SETTINGS
from inkbus.models.papers.li2013.vote import standings
from inkbus.models.papers.li2013.words import Codebook, unit_length
from inkbus.models.workers import Workers
from tests.support.drawings import random_drawing

ACROSS, DOWN = [np.array([(0.0, 0), (9, 0)])], [np.array([(0.0, 0), (0, 9)])]


@pytest.mark.parametrize("seed", range(6))
def test_the_image_depends_on_the_ink_alone(seed):
    strokes = random_drawing(np.random.default_rng(seed))
    moved = [4 * stroke[::-1] + (1000, -50) for stroke in reversed(strokes)]
    np.testing.assert_array_equal(image_of(moved), image_of(strokes))


def test_the_image_keeps_the_drawings_proportions():
    rows, columns = np.nonzero(image_of([np.array([(0.0, 0), (200, 0), (200, 50)])]) > 128)
    assert (np.ptp(columns), np.ptp(rows)) == (244, 62)


@pytest.mark.parametrize("height", np.linspace(100, 105, 8))
def test_sample_points_follow_a_line_wherever_it_falls_on_the_grid(height):
    image = image_of([np.array([(0.0, y), (244, y)]) for y in (0, height, 244)])
    rows, columns = sample_points(image, 1).T
    assert set(columns[np.abs(rows * PITCH - 3 - height) < 4]) >= set(range(2, GRID - 2))
    spaced = sample_points(image, 2)
    assert np.sort(np.abs(spaced[:, None] - spaced).max(2))[:, 1].min() == 2


@pytest.mark.parametrize("name", SETTINGS)
def test_descriptors_are_histograms_that_tell_directions_apart(name):
    descriptor, _ = SETTINGS[name]
    across, down, dot = (descriptor(image_of(ink)) for ink in (ACROSS, DOWN, [np.zeros((1, 2))]))
    for graph in across, down, dot:
        assert graph.descriptors.shape == (len(graph.places), descriptor.width)
        assert set(graph.descriptors.sum(1)) == {MASS}
    np.testing.assert_array_equal(across.places, down.places[:, ::-1])
    own, near, other = across.descriptors[11], across.descriptors[13], down.descriptors[11]
    assert np.minimum(own, near).sum() > np.minimum(own, other).sum() + 30


def test_hog_puts_a_lines_gradient_in_the_cells_and_the_orientation_that_it_crosses():
    cells = PatchHog(100)(image_of(ACROSS)).descriptors[12].reshape(4, 4, 4)
    assert cells[1:3, :, 2].sum() > 0.75 * MASS
    assert cells[[0, 3]].sum() == 0


def test_binary_patterns_do_not_count_blank_paper():
    small, large = (BinaryPatterns(patch)(image_of(ACROSS)).descriptors[12] for patch in (30, 120))
    np.testing.assert_allclose(small, large.astype(int), atol=1)


def test_each_node_shares_one_vote_among_the_words_by_a_gaussian():
    rng = np.random.default_rng(0)
    words, descriptors = rng.random((30, 64), np.float32) / 4, rng.integers(9, size=(12, 64), dtype=np.uint8)
    features = descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True)
    votes = np.exp(-((features[:, None] - words) ** 2).sum(2) / (2 * 0.2**2))
    expected = np.sqrt((votes / votes.sum(1, keepdims=True)).sum(0))
    bag = Codebook(PatchHog(100), words, 0.2).bag(StarGraph(descriptors, np.zeros((12, 2), np.uint8)))
    np.testing.assert_allclose(bag, 255 * expected / expected.max(), atol=0.51)


def test_the_filter_gives_the_responses_of_svms_fitted_on_all_drawings():
    rng = np.random.default_rng(0)
    targets = rng.integers(8, size=920)
    bags = (rng.integers(90, size=(8, 20))[targets] + rng.integers(160, size=(920, 20))).astype(np.uint8)
    learned, others = unit_length(bags[:900]), unit_length(bags[900:])
    rbf = RbfFilter(
        bags[:900], *fitting.fit_svms(gram(learned, learned, 10), targets[:900], 4, Workers()), 10
    )
    expected = SVC(C=4, gamma=10).fit(learned, targets[:900] == 5).decision_function(others)
    np.testing.assert_allclose([rbf(bag).scores[5] for bag in bags[900:]], expected, atol=0.02)


def test_the_majority_of_the_nearest_wins_and_the_nearest_breaks_a_tie():
    similarities, owners = np.array([0.9, 0.8, 0.7, 0.6, 0.5], np.float32), np.array([2, 0, 0, 2, 1])
    assert [standings(similarities, owners, 4, k).argmax() for k in range(1, 6)] == [2, 2, 0, 2, 2]
    assert list(np.argsort(-standings(similarities, owners, 4, 3))) == [0, 2, 1, 3]
