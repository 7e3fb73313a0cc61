import tracemalloc

import numpy as np
import pytest

from inkbus.models import InkError, TrainingError
from inkbus.models.training import split
from inkbus.models.training.augment import Variation
from inkbus.models.training.corpus import read_corpus
from tests.support.drawings import HOUSE, SUN, line, write_set


def test_the_first_drawings_of_each_label_are_taken(tmp_path):
    lines = [line(label, [[(0, 0), (i, 1)]]) for i, label in enumerate("babbaab")]
    (tmp_path / "a.ndjson").write_text("".join(lines))
    corpus, labels = read_corpus([tmp_path], 2)
    found = [(labels[corpus.targets[i]], corpus.strokes(i)[0][1, 0]) for i in range(len(corpus))]
    assert found == [("b", 0), ("a", 1), ("b", 2), ("a", 4)]


def test_memory_does_not_grow_with_the_file(tmp_path):
    (tmp_path / "a.ndjson").write_text(line("sun", SUN) * 10_000)
    tracemalloc.start()
    corpus, _ = read_corpus([tmp_path], 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(corpus) == 10
    assert peak < (tmp_path / "a.ndjson").stat().st_size / 20


def test_extra_drawings_join_where_their_labels_agree(tmp_path):
    main = write_set(tmp_path / "a.ndjson", {"frying pan": SUN, "bear": HOUSE}, 4)
    extra = write_set(
        tmp_path / "b.ndjson", {"Frying-pan": SUN, "bear (animal)": HOUSE, "teddy-bear": SUN}, 1
    )
    data = split.read([main], extra=[extra])
    assert [data.labels[t] for t in data.corpus.targets[~data.corpus.primary]] == ["frying pan", "bear"]
    assert data.corpus.primary[data.held].all()
    assert sorted([*data.held, *data.learned]) == list(range(10))


def test_variations_follow_their_seed(tmp_path):
    corpus, _ = read_corpus([write_set(tmp_path / "a.ndjson", {"house": HOUSE}, 3)], 3)
    first, same, other = (
        corpus.fields(np.arange(3), 0.7, Variation(1.0, 0.5, 0.5), seed) for seed in (1, 1, 2)
    )
    assert (first == same).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        (line("sun", []), TrainingError, "no drawings"),
        (line("sun", SUN) * 5, TrainingError, "two labels or more"),
        (line("sun", SUN) * 5 + line("house", HOUSE), TrainingError, "'house' has one drawing"),
        (line("sun", SUN) + line(None, SUN), InkError, r"a\.ndjson:2: the drawing has no `word`"),
    ],
    ids=["empty", "one label", "one drawing", "no label"],
)
def test_what_cannot_be_learned_is_named(tmp_path, text, error, cause):
    (tmp_path / "a.ndjson").write_text(text)
    with pytest.raises(error, match=cause):
        split.read([tmp_path])


def test_spellings_of_one_label_are_learned_as_one(tmp_path):
    names = "Café", "cafe\u0301", "CAFÉ\u200b", "sun"
    corpus, labels = read_corpus([write_set(tmp_path / "a.ndjson", dict.fromkeys(names, HOUSE), 2)], 5)
    assert (labels, np.bincount(corpus.targets).tolist()) == (("Café", "sun"), [5, 2])
