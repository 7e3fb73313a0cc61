import csv
import json
import random

import pytest

from inkbus.clients.web.list_check import remarks
from inkbus.clients.web.lists import DEFAULT_UNFIT, MAX_BYTES, ListLine, Lists, UnfitWords
from inkbus.clients.web.phrases import phrases, template
from inkbus.clients.web.result_filter import ResultFilter
from inkbus.protocol.fields import DrawnObject, Guess, Result
from inkbus.protocol.replies import Description, Error, Item, Recognition, Retrieval
from tests.support.daemon import inkbus
from tests.support.drawings import ROOT

BUILT_IN, NOTHING = Lists.read(DEFAULT_UNFIT, None, None).unfit, UnfitWords([])


def read_names(path):
    return Lists.read(DEFAULT_UNFIT, path, None).names


def read_unfit(path):
    return Lists.read(path, None, None).unfit


NAMES = {"mug": "Tasse", "coffee cup": "Tasse", "cheese": "Käse, alt"}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        return tmp_path / "list"

    return save


def shown(shows, sure=False, **probabilities):
    guesses = [Guess(label, probability) for label, probability in probabilities.items()]
    result = shows.apply(Recognition(sure=sure, labels=guesses))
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
    ("encoding", "separator", "names"),
    [
        ("cp1252", ";", {"house": "Gebäude", "undo": "Zurück", "foot": "Fuß"}),
        ("cp1252", ",", {"cake": "gâteau", "key": "clé", "eye": "œil"}),
        ("cp1251", ";", {"house": "дом", "cat": "кошка", "sun": "солнце"}),
        ("utf-16", "\t", {"cheese": "Käse, alt", "cat": "猫"}),
    ],
)
def test_names_read_the_same_as_excel_saves_them(saved, encoding, separator, names):
    text = "".join(f"{label}{separator}{name}\r\n" for label, name in {"label": "name", **names}.items())
    assert read_names(saved(text, encoding)) == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mug,cup\nmug,Tasse", "line 2: 'mug' is named 'cup' already"),
        ("# cups\nmug,coffee cup,cup", "line 2: too many cells"),
        ('sun,Sonne\nmug,"cup\ncat,Katze\ndog,Hund', "line 2: a quote"),
        ('sun,Sonne\nmug,"cup\ncat,Katze\ndog,Hund"\n', "line 2: a quote"),
        ("mug: cup", "no names found"),
        ("(language),German please", "line 1: .* no language's code"),
        ("PK\x03\x04\x14\0\x06\0\x08\0\0\0!\0b\x01\x02", "not plain text"),
        pytest.param("x" * (MAX_BYTES + 1), "larger than", id="huge"),
    ],
)
def test_a_names_file_that_cannot_be_read_says_why(saved, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_names(saved(text))


def test_entries_that_match_nothing_are_named_by_line_and_cause_and_the_rest_counted(tmp_path):
    files = {"unfit": "1. rifle\nswrod", "names": "sun,Sonne\nHaus,house\nhuose,Haus\nUndo,Zurück"}
    for kind, text in (files | {"prompts": "Sun\nrifle\nsword\nhous"}).items():
        (tmp_path / kind).write_text(text)
    lists = Lists.read(tmp_path / "unfit", tmp_path / "names", tmp_path / "prompts")
    known = Description(protocol=1, labels=["house", "rifle", "sun", "sword"], limits={}, canvases=0)
    said = "\n".join(remarks(lists, known, ResultFilter(lists.unfit, lists.names)))
    for expected in (
        "unfit, line 2: 'swrod' covers no label; did you mean 'sword'?",
        "unfit leaves out 1 of the 4 labels",
        "names, line 2: 'Haus' is no label or phrase, but 'house' is; the label goes first",
        "names, line 3: 'huose' is no label or phrase, but it is close to 'house'",
        "names names 1 of the 4 labels and 1 of the",
        "prompts, line 2: 'rifle' is unfit",
        "prompts, line 4: 'hous' is no label, but it is close to 'house'",
        "asks for 2 of the 4 prompts",
    ):
        assert expected in said


def test_the_template_has_every_label_and_phrase_and_keeps_translations(saved, tmp_path, model):
    earlier, table = saved("sun;=Sonne\nmy icon;Bild\n(language);de"), tmp_path / "de.csv"
    assert inkbus("names", "--output", table, "--names", earlier).returncode == 0
    rows = dict(csv.reader(table.read_text("utf-8-sig").splitlines()))
    assert {*model.labels, "Undo", "The wall is yours", "Live drawings"} < set(rows)
    assert not rows["sun"].startswith("=")
    lists = Lists.read(DEFAULT_UNFIT, table, None)
    assert (lists.names, lists.language) == ({"sun": "=Sonne", "my icon": "Bild"}, "de")
    assert "--force" in inkbus("names", "--output", table).stderr
    assert read_names(table) == lists.names


def test_every_phrase_can_be_translated_at_twice_its_length(tmp_path):
    named = [ListLine("", phrase, f"{phrase}, {phrase}") for phrase in phrases()]
    (table := tmp_path / "all.csv").write_bytes(template([], named))
    assert list(read_names(table).values()) == [line.name for line in named]


def test_unfit_words_read_the_same_however_they_are_saved(saved):
    text = '\ufeff1. Rifle\r\n\r\n# no, not\r\n"wine  glass";\r\n- bow-arrow, pill # medicine\r\n2) [slice]'
    unfit = read_unfit(saved(text))
    assert all(map(unfit.cover, ["rifle", "Wine glasses", "bow-arrow", "pills", "slice"]))
    assert not any(map(unfit.cover, ["no", "wine", "medicine", "1", "pillow", "pizza slice"]))


def test_a_display_name_is_not_judged_by_english_words():
    names = {"arm": "bras", "rifle": "fusil"}
    assert ResultFilter(BUILT_IN, names).name("arm") == "bras"
    own_list = ResultFilter(UnfitWords(["bra", "fusil"]), names, judge_names=True)
    assert (own_list.name("arm"), own_list.name("rifle")) == ("bras", None)


def test_a_list_that_a_failed_save_left_empty_does_not_let_everything_through(saved):
    with pytest.raises(ValueError, match="it is empty"):
        read_unfit(saved(""))


def test_the_built_in_list_takes_out_weapons_and_little_else():
    labels = json.loads((ROOT / "models" / "default" / "model.json").read_text())["labels"]
    unfit = set(filter(BUILT_IN.cover, labels))
    assert unfit >= {"axe", "cannon", "jail", "knife", "lighter", "matches", "rifle", "sword", "wine glass"}
    assert len(unfit) < 25


def test_the_built_in_list_covers_icons_and_files_by_whole_words():
    shows = ResultFilter(BUILT_IN, {})
    fit = ["pillow", "rainbow", "arrow-up", "brain", "pizza-slice"]
    unfit = ["swords", "cigarette-off", "bottle-wine", "bow-arrow", "bomb", "slice", "beer", "My_RIFLE2.JPG"]
    results = [Result("icons", name, "icon", name, 1.0) for name in [*unfit, *fit]]
    results.append(Result("sketches", "7", "sketch", "7", 1.0, label="syringe"))
    assert [result.name for result in shows.apply(Retrieval(results=results)).results] == fit
    assert isinstance(shows.apply(Item(index="icons", item="1", kind="icon", name="bomb")), Error)


def test_a_caption_is_renamed_and_judged_too():
    titles = {"cat.png": "cat", "alarm-clock": "alarm clock", "0042.jpg": "gun"}
    results = [Result("i", name, "icon", name, 1.0, title=title) for name, title in titles.items()]
    shows = ResultFilter(BUILT_IN, {"cat": "Katze", "alarm-clock": "Wecker"})
    assert [each.title for each in shows.apply(Retrieval(results=results)).results] == ["Katze", "Wecker"]


def test_merged_labels_add_up_and_may_take_the_lead():
    shows = ResultFilter(NOTHING, {"mug": "Cup"})
    assert shown(shows, vase=0.4, cup=0.3, mug=0.2) == ([("Cup", 0.5), ("vase", 0.4)], False)
    assert shown(shows, True, mug=0.8, cup=0.1) == ([("Cup", 0.9)], True)


def test_labels_that_are_certain_only_together_are_sure():
    shows = ResultFilter(NOTHING, {"mug": "Cup"})
    assert shown(shows, cup=0.57, mug=0.4) == ([("Cup", 0.97)], True)
    assert shown(shows, cup=0.96, mug=0.01) == ([("Cup", 0.97)], False)  # The daemon had another doubt.


def test_what_is_taken_for_something_unfit_has_no_guess_and_passes_on_no_share():
    shows = ResultFilter(UnfitWords(["rifle"]), {"rifle": "tool", "saw": "tool"})
    assert shown(shows, True, rifle=0.9, trombone=0.05, saw=0.01) == ([], False)
    assert shown(shows, trombone=0.5, rifle=0.4, saw=0.01) == ([("trombone", 0.5), ("tool", 0.01)], False)


def test_each_object_of_a_scene_is_filtered_and_named():
    shows = ResultFilter(BUILT_IN, {"sun": "Sonne"})
    guesses = [Guess("sword", 0.9), Guess("rake", 0.01)], [Guess("sun", 0.9), Guess("rifle", 0.01)]
    objects = [DrawnObject(n, [n], (0, 0, 1, 1), True, labels) for n, labels in enumerate(guesses)]
    scene = Recognition(sure=True, labels=guesses[1], objects=objects)
    assert [(each.sure, each.labels) for each in shows.apply(scene).objects] == [
        (False, []),
        (True, [Guess("Sonne", 0.9)]),
    ]
    assert shows.unfit(scene) == ["sword"]


def test_merging_keeps_the_total_and_the_order():
    chance = random.Random(0)
    for _ in range(100):
        names = {label: chance.choice("xyz") for label in chance.sample("abcdefgh", 5)}
        guesses = [Guess(label, chance.random() / 8) for label in "abcdefgh"]
        merged = ResultFilter(NOTHING, names).apply(Recognition(sure=False, labels=guesses)).labels
        shares = [guess.probability for guess in merged]
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(sum(guess.probability for guess in guesses))
        assert len(merged) == 3 + len(set(names.values()))
