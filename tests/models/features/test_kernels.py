import numpy as np
import pytest

from inkbus.models.features import layout
from inkbus.models.features.field import SHAPE, UNIT, compress, rebuild
from inkbus.models.features.frame import frame_of, stroke_boxes
from inkbus.models.features.graph import MASS
from inkbus.models.features.hog import Hog
from inkbus.models.features.live import LiveField
from tests.support import oracles
from tests.support.drawings import HOUSE, random_drawing

seeds = pytest.mark.parametrize("seed", range(8))


def flat(strokes):
    points, starts = np.concatenate(strokes, dtype=float), np.cumsum([0, *map(len, strokes)])
    return points, starts, stroke_boxes(points, starts)


def random_field(seed):
    return LiveField().follow(dict(enumerate(random_drawing(np.random.default_rng(seed)))), ())


@pytest.mark.parametrize("squash", [(1, 1), (0.5, 1), (1, 0.05), (3, 0)])
def test_frame_equals_the_oracle(squash):
    strokes = [np.array(stroke) * squash for stroke in HOUSE]
    assert frame_of(flat(strokes)[2]) == pytest.approx(oracles.frame(strokes))


@seeds
def test_field_equals_the_oracle(seed):
    strokes = random_drawing(np.random.default_rng(seed))
    points, starts, boxes = flat(strokes)
    sums, frame = np.empty(SHAPE, np.int32), frame_of(boxes)
    rebuild(sums, points, starts, boxes, frame)
    assert sums.any()
    np.testing.assert_allclose(sums / UNIT, oracles.field(strokes, frame), atol=0.01)


def test_compression_is_a_saturating_square_root():
    sums = np.random.default_rng(0).integers(0, 6 * UNIT, SHAPE).astype(np.int32)
    levels = np.empty(SHAPE, np.uint8)
    compress(sums, levels)
    np.testing.assert_array_equal(levels, np.minimum(255, 128 * np.sqrt(sums / UNIT)).astype(int))


@seeds
@pytest.mark.parametrize("hog", [Hog(), Hog(11, 3, 5), Hog(32, 6, 5), Hog(1, 1, 1)], ids=str)
def test_star_graph_equals_the_oracle(seed, hog):
    field = random_field(seed)
    graph = hog(field)
    descriptors, places = oracles.star_graph(field, hog)
    np.testing.assert_array_equal(graph.places, places)
    np.testing.assert_allclose(graph.descriptors, descriptors, atol=1.001)
    assert set(graph.descriptors.sum(1)) <= {0, MASS}


@seeds
def test_pooled_graph_equals_the_oracle(seed):
    graph = Hog()(random_field(seed))
    out = np.empty(layout.QUADRANTS * Hog().width, np.uint8)
    layout.pool(*graph, out)
    np.testing.assert_allclose(out, oracles.pooled(graph) - 0.5, atol=0.52)


@seeds
def test_code_is_the_mean_of_the_encoders_map(seed, model):
    encoder, field = model.recogniser.vectoriser.encoder, random_field(seed)
    code = np.empty(encoder.width, np.uint8)
    encoder(field, code)
    assert code.any()
    np.testing.assert_allclose(code, encoder._run(field).mean((0, 1, 2)), atol=0.5)
