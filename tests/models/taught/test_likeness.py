import numpy as np
import pytest

from inkbus.models.recognition.model import checked_strokes
from inkbus.models.recognition.taught import likeness
from inkbus.models.recognition.taught.table import ExampleTable
from inkbus.models.recognition.taught.traits import Reader, mirrored
from tests.support.drawings import random_drawing, shaky
from tests.support.symbols import RUNE, mirror_image


@pytest.fixture(scope="module")
def read(model):
    reader = Reader(model.recogniser)
    return lambda strokes: reader.of_ink(checked_strokes(strokes))


def unit(code):
    return code / np.linalg.norm(code.astype(float))


def misfit(a, b):
    (own, here), (theirs, there) = ([part.astype(int) for part in graph] for graph in (a, b))
    distance = np.minimum(((here[:, None] - there) ** 2).sum(2) // 64, 255)
    affinity = np.maximum(np.minimum(own[:, None], theirs).sum(2) - distance, 0)
    return max(((1 - affinity.max(side) / 255) ** 2).mean() for side in (0, 1))


@pytest.mark.parametrize("seed", range(4))
def test_the_cues_agree_with_plain_numpy(read, seed):
    rng = np.random.default_rng(seed)
    drawn, *traits = (read(random_drawing(rng)) for _ in range(41))
    owners, wanted = rng.integers(7, size=40), np.arange(9) != seed
    examples = ExampleTable.none(len(drawn.code)).plus(traits, owners.tolist(), [""] * 40)
    best, shortlist, cues, saved = likeness.compare(examples, drawn, 0.25, wanted)

    # The stored codes are rounded, which could swap two that are nearly as close.
    codes = np.array([unit(code) for code in examples.rows.codes[:40]])
    assert codes == pytest.approx(np.array([unit(each.code) for each in traits]), abs=0.005)
    cosines = codes @ unit(drawn.code)
    expected = [cosines[owners == label].max(initial=-1) if wanted[label] else -1 for label in range(9)]
    assert best == pytest.approx(expected, abs=1e-4)
    assert shortlist.tolist() == np.argsort(expected)[::-1][: likeness.SHORTLIST].tolist()
    for label, found, gain in zip(shortlist, cues, saved, strict=True):
        near = [row for row in np.argsort(-cosines) if owners[row] == label][: likeness.NEIGHBOURS]
        distance = 1 - max(unit(total) @ unit(drawn.code) for total in codes[near].cumsum(0))
        straight, turned = (
            min(misfit(graph, traits[row].graph) for row in near)
            for graph in (drawn.graph, mirrored(*drawn.graph))
        )
        assert found == pytest.approx(
            [1, distance, distance * np.log((owners == label).sum()), straight, 0.25], abs=1e-4
        )
        assert gain == pytest.approx(straight - turned, abs=1e-4)


def test_a_mirrored_graph_is_that_of_the_mirrored_ink(read):
    ink = shaky(RUNE, np.random.default_rng(0))
    graph, other = read(ink).graph, read(mirror_image(ink)).graph
    assert misfit(mirrored(*graph), other) < 0.01 < 0.3 < misfit(graph, other)
