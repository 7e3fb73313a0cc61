import random

import pytest
from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from inkbus.clients import Subscriber
from inkbus.models.ink import read_drawings
from tests.support.browser import Hand, strokes
from tests.support.daemon import eventually

LINE = [(0, 0), (100, 10), (250, 0)]
LOWER = [(0, 200), (250, 210)]
SYMBOL = [[(0, 0), (250, 0), (250, 90), (60, 90), (60, 170), (250, 250)], [(0, 250), (130, 20)]]
MARKUP = "<img src=x onerror=alert(1)>&amp;"


def press(pad, name):
    pad.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("kind", ["mouse", "pen", "touch"])
def test_a_drawing_gets_its_label_bars_and_latency(pad, kind):
    Hand(pad, kind).draw(SAMPLES["envelope"])
    expect(pad.locator("#best")).to_have_text("envelope")
    expect(pad.locator("#guesses li")).to_have_count(5)
    expect(pad.locator("#spoken")).to_contain_text("envelope, ")
    expect(pad.locator("#latency")).to_contain_text(" ms")


def test_guesses_come_while_the_pen_is_down(pad):
    hand = Hand(pad)
    hand.down((0, 250))
    hand.move([(125, 20), (250, 250), (0, 250)])
    expect(pad.locator("#best")).to_have_text("triangle")


def test_undo_redo_eraser_and_clear(pad):
    def shows(count, recognised):
        expect(strokes(pad)).to_have_count(count)
        first = expect(pad.locator("#guesses li").first)
        (first.to_contain_text if recognised else first.not_to_contain_text)("envelope")

    hand = Hand(pad)
    hand.draw(SAMPLES["envelope"])
    shows(2, True)
    press(pad, "Undo")
    shows(1, False)
    press(pad, "Redo")
    shows(2, True)
    press(pad, "Eraser")
    hand.draw([[(124, 50), (124, 130)]])
    shows(1, False)
    pad.keyboard.press("Control+z")
    shows(2, True)
    press(pad, "Clear")
    expect(pad.get_by_text("Draw anything")).to_be_visible()
    expect(pad.locator("#guesses li")).to_have_count(0)
    press(pad, "Undo")
    shows(2, True)


def test_after_any_edits_the_daemon_holds_what_the_sheet_shows(pad, daemon):
    chance, hand = random.Random(3), Hand(pad)
    for _ in range(24):
        key = chance.choice(["Control+z", "Control+y", "e", "p", "p", "p", "p"])
        pad.keyboard.press(key)
        if len(key) == 1:
            hand.draw([[(chance.randrange(256), chance.randrange(256)) for _ in range(2)]])
    starts = strokes(pad).evaluate_all(
        "paths => paths.map(path => path.getAttribute('d').match(/[^ML]+/)[0])"
    )
    assert len(starts) > 2
    with Subscriber(daemon.publish, kinds=["ink"]) as updates:
        eventually(lambda: ["{:g},{:g}".format(*s.points[0]) for s in updates.receive(30).strokes] == starts)


def test_a_palm_leaves_no_trace_whether_it_lands_before_or_after_the_pen(pad):
    palm, pen = Hand(pad, "touch"), Hand(pad, "pen")
    palm.down(LOWER[0])
    palm.move(LOWER[1:])
    expect(strokes(pad)).to_have_count(1)
    pen.hover(LINE[0])
    expect(strokes(pad)).to_have_count(0)
    palm.up()
    pen.draw([LINE])
    palm.draw([LOWER])
    expect(strokes(pad)).to_have_count(1)
    pad.keyboard.press("Control+z")
    expect(pad.locator("#undo")).to_be_disabled()


def test_a_pens_other_end_erases(pad):
    hand = Hand(pad)
    hand.draw([LINE, LOWER])
    box = strokes(pad).last.bounding_box()
    # DevTools cannot press this button, so the events are made as Pointer Events defines them.
    end = {
        "pointerId": 1,
        "pointerType": "pen",
        "clientX": box["x"] + 20,
        "clientY": box["y"] + 3,
        "button": 5,
    }
    pad.dispatch_event("#sheet", "pointerdown", end | {"buttons": 32})
    pad.dispatch_event("#sheet", "pointerup", end)
    expect(strokes(pad)).to_have_count(1)


def test_a_guess_must_be_clearly_ahead_to_overtake_while_the_pen_is_down(pad):
    order = """async ([cat, dog]) => (await import("/static/shared/throttle.js"))
        .stableOrder([{label: "dog", probability: dog}, {label: "cat", probability: cat}], ["cat", "dog"], 2)
        .map(guess => guess.label)"""
    assert pad.evaluate(order, [0.40, 0.42]) == ["cat", "dog"]
    assert pad.evaluate(order, [0.30, 0.50]) == ["dog", "cat"]


def test_ink_keeps_its_shape_and_stays_in_view_when_the_screen_turns(pad):
    Hand(pad).draw([[(-80, 0), (340, 0), (340, 100)]])
    before = strokes(pad).evaluate("path => path.getBoundingClientRect().toJSON()")
    pad.set_viewport_size({"width": 380, "height": 900})
    pad.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    after = strokes(pad).evaluate("path => path.getBoundingClientRect().toJSON()")
    assert after["width"] / after["height"] == pytest.approx(before["width"] / before["height"], rel=0.01)
    assert 0 < after["left"] < after["right"] < 380


def test_a_taught_symbol_is_recognised_shown_as_text_and_forgotten(pad, visit, gateway):
    wall = visit(gateway.link("wall"))
    pad.bring_to_front()
    Hand(pad).draw(SYMBOL)
    press(pad, "Teach this")
    pad.get_by_label("Name", exact=True).fill(MARKUP)
    pad.keyboard.press("Enter")
    expect(pad.locator("#best")).to_have_text(MARKUP)
    expect(wall.locator(".best")).to_have_text(MARKUP)
    press(pad, "Teach this")
    expect(pad.locator("#taught bdi")).to_have_text(MARKUP)
    assert pad.locator("img[src=x]").count() == wall.locator("img[src=x]").count() == 0
    pad.once("dialog", lambda question: question.accept())
    press(pad, f"Forget {MARKUP}")
    expect(pad.locator("#taught li")).to_have_count(0)
    expect(pad.locator("#best")).not_to_have_text(MARKUP)


def test_the_saved_svg_is_the_drawing(pad, client, tmp_path):
    Hand(pad).draw(SAMPLES["envelope"])
    expect(pad.locator("#best")).to_have_text("envelope")
    with pad.expect_download() as download:
        press(pad, "Save SVG")
    assert download.value.suggested_filename == "envelope.svg"
    download.value.save_as(tmp_path / "saved.svg")
    (drawing,) = read_drawings([tmp_path / "saved.svg"])
    assert len(drawing.strokes) == 2
    assert client.recognize(drawing.strokes).labels[0].label == "envelope"


def test_the_keyboard_alone_draws(pad):
    pad.keyboard.press("Tab")
    expect(pad.get_by_role("application", name="Drawing sheet")).to_be_focused()
    for key in (
        "Space",
        *(f"Arrow{way}" for way in ("Right", "Down", "Left", "Up") for _ in range(4)),
        "Space",
    ):
        pad.keyboard.press(key)
    expect(pad.locator("#spoken")).to_contain_text("square")


@pytest.mark.parametrize("size", [(320, 568), (800, 360), (820, 1180), (1920, 1080)])
def test_every_tool_has_a_name_and_is_on_the_screen(pad, size):
    pad.set_viewport_size({"width": size[0], "height": size[1]})
    for name in "Pen", "Eraser", "Undo", "Redo", "Clear", "Save SVG", "Teach this":
        expect(pad.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=0.99)
    expect(pad.get_by_role("list", name="Guesses")).to_be_in_viewport(ratio=0.99)


def test_a_pad_on_the_network_needs_its_address_and_offers_no_teaching(visit, network):
    refused = visit(f"{network.url}/#token=wrong", state="refused")
    assert refused.locator("body").inner_text() == refused.get_by_role("alert").inner_text()
    expect(refused.get_by_role("alert")).to_contain_text("links.txt")
    pad = visit(network.link("pad"))
    expect(pad.locator("#save")).to_be_visible()
    expect(pad.locator("#teach")).to_be_hidden()
