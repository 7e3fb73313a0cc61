import json
import os
import resource
import stat

import pytest
from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from inkbus.clients.web.game import MAX_COLLECTION_BYTES
from inkbus.clients.web.lists import DEFAULT_PROMPTS, DEFAULT_UNFIT, Lists, folded
from inkbus.models.ink import read_drawings
from tests.support.browser import Hand, strokes
from tests.support.daemon import eventually, fetch
from tests.support.gateway import Gateway
from tests.support.programs import free_address
from tests.support.websocket import Socket

THINGS = {"Schirm": "umbrella", "envelope": "envelope"}
ROUND = {"label": "envelope", "won": True, "sure": True, "seconds": 3, "strokes": SAMPLES["envelope"]}


@pytest.fixture(scope="module")
def running_game(daemon, tmp_path_factory):
    folder, metrics = tmp_path_factory.mktemp("game"), free_address()
    (folder / "prompts").write_text("Umbrella\nenvelope\nsword\nno such thing\n")
    (folder / "names").write_text("umbrella,Schirm")
    files = [each for name in ("prompts", "names", "collect") for each in (f"--{name}", folder / name)]
    with Gateway(
        daemon, "--game", "--seconds", "300", "--pause", "600", "--metrics", metrics, *files
    ) as game:
        game.collection, game.metrics = folder / "collect", metrics
        yield game


@pytest.fixture
def game(running_game):
    running_game.collection.unlink(missing_ok=True)
    return running_game


def counts(game):
    values = dict(
        line.split() for line in fetch(f"http://{game.metrics}/metrics").splitlines() if line[0] != "#"
    )
    return [float(values[f"inkbus_game_{name}_total"]) for name in ("rounds", "wins", "collected")]


def test_a_game_is_won_lost_scored_and_kept_with_consent(visit, game):
    before, page = counts(game), visit(game.url)
    page.clock.install()
    page.reload()
    page.get_by_role("button", name="Play", exact=True).click()
    page.get_by_role("button", name="Yes, keep them").click()
    expect(page.locator("#ready")).to_contain_text("write it")
    first = page.locator("#thing").inner_text()
    page.get_by_role("button", name="Go").click()
    Hand(page).draw(SAMPLES[THINGS[first]])
    expect(page.locator("#guess")).to_have_text(f"I know! It is: {first}")
    page.get_by_role("button", name="Next").click()

    second = page.locator("#thing").inner_text()
    page.get_by_role("button", name="Go").click()
    expect(strokes(page)).to_have_count(0)
    Hand(page).draw([[(0, 0), (250, 10)]])
    expect(page.locator("#guess")).to_contain_text("I see: ")
    page.clock.fast_forward(301_000)
    expect(page.locator("#wins")).to_have_text("I recognised 1 of your 2 drawings.")
    expect(page.locator("#total")).to_have_text(f"Score: {page.locator('#drawings .won b').inner_text()}")

    eventually(lambda: [now - old for now, old in zip(counts(game), before, strict=True)] == [2, 1, 2])
    kept = list(read_drawings([game.collection]))
    assert [drawing.label for drawing in kept] == [THINGS[first], THINGS[second]]
    times = [time for stroke in kept[0].strokes for time in stroke[:, 2]]
    assert times == sorted(times)
    assert times[0] < times[-1]
    assert [json.loads(line)["recognized"] for line in game.collection.read_text().splitlines()] == [
        True,
        False,
    ]
    assert stat.S_IMODE(game.collection.stat().st_mode) == 0o600

    page.clock.fast_forward(601_000)
    expect(page.locator("#start")).to_be_visible()
    expect(page.locator("#drawings li")).to_have_count(0)


def test_nothing_is_kept_without_consent_or_after_it_is_taken_back(visit, game):
    before, page = counts(game), visit(game.url)
    for start, answer in ("#play", "No, just play"), ("#again", "Yes, keep them"):
        page.click(start)
        page.get_by_role("button", name=answer).click()
        if start == "#again":
            page.get_by_label("Keep my drawings").uncheck()
        for _ in range(2):
            page.click("#go")
            Hand(page).draw([[(0, 0), (250, 10)]])
            page.click("#next")
    eventually(lambda: counts(game)[0] == before[0] + 4)
    assert not game.collection.exists()


def test_a_visitor_who_writes_is_asked_to_draw(visit, game, client):
    word = [
        [(0, 90), (0, 160), (0, 125), (50, 125), (50, 90), (50, 160)],
        [(90, 90), (140, 90), (115, 90), (115, 160)],
    ]
    client.teach("writing", word)  # So that any model takes it for writing.
    try:
        page = visit(game.url)
        for button in "#play", "#decline", "#go":
            page.click(button)
        Hand(page).draw(word)
        expect(page.locator("#guess")).to_contain_text("write it")
    finally:
        client.forget("writing")


def test_only_fit_labels_are_asked_for_and_only_they_are_kept(game):
    with Socket(game, "pad") as pad:
        pad.send("play")
        assert {prompt["name"]: prompt["label"] for prompt in pad.next("game")["prompts"]} == THINGS
        pad.send("round", **ROUND)
        assert not pad.next("recorded")["kept"]
        pad.send("round", **ROUND | {"label": "=cmd()", "consent": True})
        assert pad.next("error")["code"] == "unknown_label"
    assert not game.collection.exists()
    eventually(lambda: "line 4: 'no such thing' is no label" in game.log)


def test_a_full_disk_leaves_no_part_of_a_line(game):
    with Socket(game, "pad") as pad:
        for _ in range(40):  # Until the file is longer than the log, which has the same limit.
            pad.send("round", **ROUND, consent=True)
            pad.next("recorded")
        whole, limits = (
            game.collection.read_bytes(),
            resource.prlimit(game.process.pid, resource.RLIMIT_FSIZE),
        )
        resource.prlimit(game.process.pid, resource.RLIMIT_FSIZE, (len(whole) + 50, limits[1]))
        pad.send("round", **ROUND, consent=True)
        code = pad.next("error")["code"]
        resource.prlimit(game.process.pid, resource.RLIMIT_FSIZE, limits)
        assert (code, game.collection.read_bytes()) == ("storage", whole)

        os.truncate(game.collection, MAX_COLLECTION_BYTES)  # Sparse, so it takes no room.
        pad.send("round", **ROUND, consent=True)
        assert pad.next("error")["code"] == "storage"


def test_the_built_in_prompts_are_fit_labels_of_the_model(model):
    lists = Lists.read(DEFAULT_UNFIT, None, DEFAULT_PROMPTS)
    assert lists.prompts <= {folded(label) for label in model.labels if not lists.unfit.cover(label)}
