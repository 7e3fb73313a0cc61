import numpy as np
import pytest
from scipy import special

from inkbus.models.features.graph import MASS, Graphs, StarGraph
from inkbus.models.matching import confidence, ranking
from inkbus.models.matching.bank import pack
from inkbus.models.matching.ensemble import Prototypes
from inkbus.models.matching.kernel import affinities
from inkbus.models.matching.simd import LANES
from inkbus.models.matching.svm import SvmFilter, products
from inkbus.models.papers.li2013.two_step import Exemplars, Tolerances
from tests.support import oracles

seeds = pytest.mark.parametrize("seed", range(4))
shapes = pytest.mark.parametrize(("nodes", "width"), [(64, 64), (5, 4), (150, 36)])


def random_graph(rng, nodes, width):
    count = rng.integers(1, nodes + 1)
    descriptors = rng.multinomial(MASS, rng.dirichlet(np.full(width, 0.4), count))
    return StarGraph(descriptors.astype(np.uint8), rng.integers(0, 256, (count, 2), np.uint8))


@seeds
@shapes
def test_affinities_equal_the_oracle(seed, nodes, width):
    rng = np.random.default_rng(seed)
    query, *graphs = (random_graph(rng, nodes, width) for _ in range(9))
    graphs[0] = query
    bank, chosen = pack(Graphs.of(graphs, nodes, width)), rng.permutation(8)[: 5 + seed]
    table = np.empty((len(chosen), bank.shape[1], len(query.places), LANES), np.uint8)
    forward, backward = affinities(*query, bank, chosen, table)
    for k, graph in enumerate(graphs[i] for i in chosen):
        expected, count = oracles.affinities(query, graph), len(graph.places)
        np.testing.assert_array_equal(np.hstack(table[k])[:, :count], expected)
        np.testing.assert_array_equal(forward[k], expected.max(1))
        np.testing.assert_array_equal(backward[k, :count], expected.max(0))
        assert not backward[k, count:].any()


@seeds
@shapes
def test_class_scores_equal_the_oracle(seed, nodes, width):
    rng = np.random.default_rng(seed)
    query, *graphs = (random_graph(rng, nodes, width) for _ in range(13))
    padded = Graphs.of(graphs, nodes, width)
    weights = (rng.random((12, nodes)) / nodes * (np.arange(nodes) < padded.counts[:, None])).astype(
        np.float32
    )
    biases = rng.normal(0, 0.1, 12).astype(np.float32)
    scores = Prototypes(pack(padded), weights, biases, 3).match(query, np.array([2, 0]))
    expected = [oracles.class_score(query, graphs[s], weights[s], biases[s]) for s in (slice(6, 9), slice(3))]
    np.testing.assert_allclose(scores, expected, atol=1e-5)


@pytest.mark.parametrize("nearest", [1, 7, 255])
@pytest.mark.parametrize(("nodes", "width"), [(3, 4), (400, 59)])
def test_two_step_matching_equals_the_oracle(nearest, nodes, width):
    rng, within = np.random.default_rng(nearest), Tolerances(nearest, spread=70.0, steepness=2.5)
    query, *graphs = (random_graph(rng, nodes, width) for _ in range(21))
    known, chosen = Exemplars.of(graphs), rng.permutation(20)[:18]
    scores, partners, similarities = known.match(query, chosen, within)
    for score, graph in zip(scores, (graphs[i] for i in chosen), strict=True):
        forward, backward = oracles.two_step(query, graph, within), oracles.two_step(graph, query, within)
        assert score == pytest.approx(oracles.side(forward) + oracles.side(backward), rel=1e-3)
    np.testing.assert_array_equal(partners, np.where(forward.any(1), forward.argmax(1), -1))
    np.testing.assert_allclose(similarities, forward.max(1), rtol=1e-3)
    assert all(map(np.array_equal, known.graph(3), graphs[3]))


@seeds
def test_filter_equals_the_svms_in_floating_point(seed):
    rng = np.random.default_rng(seed)
    weights, biases = (
        rng.normal(0, 1e-3, (21, 333)).astype(np.float32),
        rng.normal(size=21).astype(np.float32),
    )
    centre, vector = np.full(333, 120, np.float32), rng.integers(0, 256, 333, np.uint8)
    responses = weights @ (vector - centre) + biases
    verdict = SvmFilter.quantised(weights, biases, centre)(vector)
    pairs = responses[:20].reshape(2, 10)
    np.testing.assert_allclose(verdict.scores, special.logsumexp(8 * pairs, axis=0) / 8, atol=0.05)
    np.testing.assert_allclose(responses[verdict.classes], pairs.max(0), atol=0.05)
    assert list(verdict.classes % 10) == list(range(10))
    assert verdict.scribble == (responses[-1] > 0)


@pytest.mark.parametrize("count", [1, 5, 40, 99])
def test_highest_equals_a_stable_sort(count):
    values = np.random.default_rng(count).integers(0, 12, 40).astype(np.float32)
    np.testing.assert_array_equal(ranking.highest(values, count), np.argsort(-values, kind="stable")[:count])


def test_fusion_adds_each_match_above_the_worst():
    scores, matches = np.float32([1, 3, 2, -1]) + np.float32(ranking.KNEE), np.float32([0.5, 1.5])
    logits = ranking.fuse(scores, np.array([1, 2]), matches, 2.0, 5.0, 10.0)
    np.testing.assert_allclose(logits, [2, 6, 14, -5], rtol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (7, 64), (9, 1000)])
def test_products_equal_numpys(shape):
    rng = np.random.default_rng(0)
    matrix, vector = rng.integers(-128, 128, shape, np.int8), rng.integers(0, 256, shape[1], np.uint8)
    np.testing.assert_array_equal(products(matrix, vector), matrix.astype(int) @ vector)


def test_softmax_and_odds_equal_scipys():
    logits = np.random.default_rng(0).normal(500, 3, 30).astype(np.float32)
    shares = special.softmax(logits.astype(float))
    np.testing.assert_allclose(confidence.softmax(logits), shares, rtol=1e-5)
    assert confidence.log_odds(logits, 7) == pytest.approx(special.logit(shares[7]), abs=1e-4)
