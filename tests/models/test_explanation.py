from dataclasses import replace

import numpy as np
import pytest

from inkbus.models.papers.li2013.image import image_of
from inkbus.models.papers.li2013.training import SETTINGS
from inkbus.models.papers.li2013.two_step import Exemplars
from inkbus.models.papers.li2013.vote import Vote, VoteGains
from inkbus.models.papers.li2013.words import Codebook
from inkbus.models.recognition import explanation
from tests.support.drawings import HOUSE, SUN, shaky

WIDE_HOUSE = [np.array(stroke) * (2.0, 1.0) for stroke in HOUSE]


@pytest.fixture(params=["default", "paper"])
def recogniser(request, model):
    if request.param == "default":
        return model.recogniser
    descriptor, ballot = SETTINGS["hog"]
    vote = Vote(Exemplars(np.empty(0), np.empty(0)), np.empty(0), ballot, VoteGains())
    codebook = Codebook(descriptor, np.zeros((1, 64), np.float32), 0.1)
    return replace(model.recogniser, vectoriser=codebook, ranking=vote, image_of=image_of)


def test_nodes_lie_on_the_ink_and_a_sketch_matches_itself(recogniser):
    found = explanation.explain(recogniser, WIDE_HOUSE, WIDE_HOUSE)
    assert list(found.partners) == list(range(len(found.first.nodes)))
    np.testing.assert_allclose(found.similarities, 1, rtol=1e-5)
    ink = np.argwhere(image_of(WIDE_HOUSE) > 100)[:, ::-1]
    assert np.median(np.linalg.norm(found.first.nodes[:, None] - ink, axis=2).min(1)) < 2.5


def test_partners_are_drawn_in_one_colour_and_an_unlike_sketch_has_fewer(recogniser):
    rng = np.random.default_rng(0)
    alike, unlike = (explanation.explain(recogniser, shaky(HOUSE, rng), shaky(s, rng)) for s in (HOUSE, SUN))
    assert alike.similarities.mean() > 1.5 * unlike.similarities.mean()
    picture, zoom = explanation.picture(alike), explanation.PANEL / 280
    matched = np.flatnonzero(alike.partners >= 0)
    left = (alike.first.nodes[matched] + 12) * zoom
    right = (alike.second.nodes[alike.partners[matched]] + 12) * zoom + (explanation.PANEL, 0)
    colours = [[picture.getpixel(tuple(place)) for place in side.astype(int)] for side in (left, right)]
    assert np.mean([a == b for a, b in zip(*colours, strict=True)]) > 0.9
    assert len(set(colours[0])) > 15


def test_a_dot_is_explained_too(recogniser):
    dot = [np.zeros((1, 2))]
    for pair in (dot, WIDE_HOUSE), (WIDE_HOUSE, dot):
        assert explanation.explain(recogniser, *pair).similarities.mean() < 0.3
        assert explanation.picture(explanation.explain(recogniser, *pair)).height == explanation.PANEL
