import numpy as np
import pytest

from inkbus.models.grouping.weights import load_weights
from inkbus.models.shapes import NAMES
from inkbus.models.shapes.training.maker import Sources
from inkbus.models.shapes.training.pages import diagram


def test_a_seed_gives_one_page_and_every_stroke_has_one_owner():
    first, second = (diagram(np.random.default_rng(7), shuffled=True) for _ in range(2))
    assert all(map(np.array_equal, first.strokes, second.strokes))
    assert sorted(place for part in first.parts for place in part.strokes) == list(range(len(first.strokes)))


def test_learning_names_is_repeatable_and_gives_weights_like_the_shipped_ones():
    pytest.importorskip("torch")
    from inkbus.models.shapes.training.__main__ import made_pages
    from inkbus.models.shapes.training.naming import train_naming

    first, second = (
        train_naming(made_pages(rng, Sources(), 3, 5), 3, rng) for rng in map(np.random.default_rng, (8, 8))
    )
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert {name: each.shape for name, each in first.items()} == {
        name: each.shape for name, each in load_weights(NAMES).items()
    }
