"""Habits, made drawings, and how often each drawing is learned from."""

import numpy as np
import pytest

from inkbus.models.features.field import flattened
from inkbus.models.ink import Drawing
from inkbus.models.training import batches
from inkbus.models.training.augment import HABITS, Variation, seed_kernels, with_habit
from inkbus.models.training.corpus import Corpus
from inkbus.models.training.made import people, scenery, signs
from inkbus.models.training.made.writing import Writer
from tests.support.drawings import HOUSE, SMILEY, random_drawing

UNIT_HOUSE = flattened([np.array(stroke) / 250 for stroke in HOUSE])
ADDING = ("coloured in", "traced over", "ground", "sun", "signature", "stray mark", "frame")


def given(habit, seed, ink=UNIT_HOUSE):
    seed_kernels(seed)
    return with_habit(*ink, list(HABITS).index(habit))


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_is_seeded_and_varies(habit):
    first, same, other = (given(habit, seed)[0].tobytes() for seed in (1, 1, 2))
    assert first == same != other


@pytest.mark.parametrize("habit", HABITS)
def test_any_ink_gives_finite_strokes_that_are_not_empty(habit):
    rng = np.random.default_rng(0)
    odd = [[np.zeros((1, 2))], [np.array([(0.0, 0.0), (1, 0)])]]
    for seed, strokes in enumerate(odd * 20 + [[np.array(s) / 500 for s in random_drawing(rng)]] * 20):
        points, starts = given(habit, seed, flattened(strokes))
        assert np.isfinite(points).all()
        assert (starts[0], starts[-1]) == (0, len(points))
        assert (np.diff(starts) > 0).all()


@pytest.mark.parametrize("habit", ADDING)
def test_a_habit_that_adds_ink_leaves_the_subject_as_it_is(habit):
    subject = UNIT_HOUSE[0]
    found = [given(habit, seed)[0] for seed in range(20)]
    assert all((points[: len(subject)] == subject).all() for points in found)
    assert sum(len(points) > len(subject) for points in found) >= 18


def test_colouring_stays_within_the_outline():
    circle = 0.5 * np.exp(1j * np.linspace(0, 2 * np.pi, 40)).view(float).reshape(-1, 2)
    radii = [np.hypot(*given("coloured in", seed, flattened([circle]))[0].T) for seed in range(30)]
    assert np.percentile(np.concatenate(radii), 99) < 0.58


def test_habits_reach_the_fields():
    corpus, chosen = Corpus.of([([np.array(s, float) for s in HOUSE], 0, True)]), np.zeros(200, np.int64)
    plain, varied = (corpus.fields(chosen, 1.0, Variation(habits=rate)) for rate in (1e-9, 1.0))
    assert 0.3 < (plain != varied).any(axis=(1, 2, 3)).mean() < 0.6


def test_no_label_crowds_out_another():
    counts = [(0, True, 1000), (1, True, 100), (2, True, 100), (3, True, 10), (1, False, 500), (2, False, 10)]
    ink = [np.array([(0.0, 0.0), (3, 4)])]
    corpus = Corpus.of((ink, label, primary) for label, primary, count in counts for _ in range(count))
    assert np.bincount(corpus.targets, batches.weights(corpus, 4)) == pytest.approx([100, 150, 115, 30])


def test_made_drawings_are_sound_and_differ():
    glyphs = [
        Drawing([np.array(s, float) for s in SMILEY], name, None, "", 0) for name in ["Greek-1", "0", "1"]
    ]
    glyphs += [glyphs[0]._replace(label=sign) for sign in "abcdefghijklmnopqrstuvwxyz23456789"]
    makers = [Writer(glyphs), lambda rng: people.person(rng, [glyphs[0].strokes])]
    makers += [signs.heart, signs.arrow, signs.tick, signs.cross, signs.rectangle]
    makers += [scenery.house, scenery.tree, scenery.bird, scenery.sun]
    for make in makers:
        rng = np.random.default_rng(0)
        made = [np.concatenate(make(rng)) for _ in range(25)]
        assert all(np.isfinite(points).all() and np.ptp(points, axis=0).min() > 0 for points in made)
        assert len({points.tobytes() for points in made}) == 25
