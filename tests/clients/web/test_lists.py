import json
import random

import pytest

from inkbus.clients.web.curation import Curation
from inkbus.clients.web.lists import DEFAULT_UNFIT, MAX_CHARACTERS, read_names, read_unfit
from inkbus.protocol.fields import Guess, Result
from inkbus.protocol.replies import Error, Item, Recognition, Retrieval
from tests.support.drawings import ROOT

NAMES = {"mug": "Tasse", "coffee cup": "Tasse", "cheese": "Käse, alt"}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        return tmp_path / "list"

    return save


def shown(curation, sure=False, **probabilities):
    guesses = [Guess(label, probability) for label, probability in probabilities.items()]
    result = curation.apply(Recognition(sure=sure, labels=guesses))
    return [(guess.label, pytest.approx(guess.probability)) for guess in result.labels], result.sure


@pytest.mark.parametrize(
    "text",
    [
        'mug,Tasse\ncoffee cup,Tasse\ncheese,"Käse, alt"\n',
        "\ufeffLabel;Name\r\nmug;Tasse;\r\n;;\r\nCoffee  Cup ; Tasse\r\ncheese;Käse, alt\r\ncat;",
        "Our names\n\nnote\tname\tlabel\nx\tTasse\tmug\n\tTasse\tcoffee\xa0cup\n\tKa\u0308se, alt\tcheese",
        '# a, b; c\rmug, Tasse\rmug,Tasse\rcoffee cup, Tasse\rcheese, "Käse, alt"\r',
    ],
)
def test_names_read_the_same_however_they_are_saved(saved, text):
    assert read_names(saved(text)) == NAMES


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("mug,cup\nmug,Tasse", "utf-8", "line 2: 'mug' is named 'cup' already"),
        ("# cups\nmug,coffee cup,cup", "utf-8", "line 2: too many cells"),
        ('mug,"cup\ncat,Katze', "utf-8", "check the quotes"),
        ("mug: cup", "utf-8", "no names found"),
        ("cheese,Käse", "cp1252", "not UTF-8"),
        ("mug,cup", "utf-16-le", "not plain text"),
        pytest.param("x" * (MAX_CHARACTERS + 1), "utf-8", "longer than", id="huge"),
    ],
)
def test_a_names_file_that_cannot_be_read_says_why(saved, text, encoding, cause):
    with pytest.raises(ValueError, match=cause):
        read_names(saved(text, encoding))


def test_unfit_words_read_the_same_however_they_are_saved(saved):
    text = '\ufeffRifle\r\n\r\n# no, not\r\n"wine  glass";\r\nbow-arrow, pill # medicine\r\n'
    assert read_unfit(saved(text)) == {("rifle",), ("wine", "glass"), ("bow", "arrow"), ("pill",)}


def test_a_list_that_a_failed_save_left_empty_does_not_let_everything_through(saved):
    with pytest.raises(ValueError, match="it is empty"):
        read_unfit(saved(""))


def test_the_built_in_list_takes_out_these_labels_and_no_others():
    labels = json.loads((ROOT / "models" / "default" / "model.json").read_text())["labels"]
    kept, _ = shown(Curation(read_unfit(DEFAULT_UNFIT), {}), **dict.fromkeys(labels, 0.0))
    assert set(labels) - {label for label, _ in kept} == {
        *("axe", "cannon", "jail", "knife", "lighter", "matches", "rifle", "skull", "sword", "syringe"),
        *("underwear", "wine bottle", "wine glass"),
    }


def test_the_built_in_list_covers_icons_and_files_by_whole_words():
    curation = Curation(read_unfit(DEFAULT_UNFIT), {})
    fit = ["pillow", "rainbow", "arrow-up", "brain"]
    unfit = ["swords", "cigarette-off", "bottle-wine", "bow-arrow", "bomb", "beer", "My_RIFLE2.JPG"]
    results = [Result("icons", name, "icon", name, 1.0) for name in [*unfit, *fit]]
    results.append(Result("sketches", "7", "sketch", "7", 1.0, label="syringe"))
    assert [result.name for result in curation.apply(Retrieval(results=results)).results] == fit
    assert isinstance(curation.apply(Item(index="icons", item="1", kind="icon", name="bomb")), Error)


def test_merged_labels_add_up_and_may_take_the_lead():
    curation = Curation(frozenset(), {"mug": "Cup"})
    assert shown(curation, vase=0.4, cup=0.3, mug=0.2) == ([("Cup", 0.5), ("vase", 0.4)], False)
    assert shown(curation, True, mug=0.8, cup=0.1) == ([("Cup", 0.9)], True)


def test_an_unfit_label_passes_on_neither_its_certainty_nor_its_share():
    curation = Curation(frozenset({("rifle",)}), {"rifle": "tool", "saw": "tool"})
    assert shown(curation, True, rifle=0.9, trombone=0.05, saw=0.01) == (
        [("trombone", 0.05), ("tool", 0.01)],
        False,
    )


def test_merging_keeps_the_total_and_the_order():
    chance = random.Random(0)
    for _ in range(100):
        names = {label: chance.choice("xyz") for label in chance.sample("abcdefgh", 5)}
        guesses = [Guess(label, chance.random() / 8) for label in "abcdefgh"]
        merged = Curation(frozenset(), names).apply(Recognition(sure=False, labels=guesses)).labels
        shares = [guess.probability for guess in merged]
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(sum(guess.probability for guess in guesses))
        assert len(merged) == 3 + len(set(names.values()))
