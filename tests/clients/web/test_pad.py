import random
import re
import time

import pytest
from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from inkbus.clients import Subscriber
from inkbus.models.ink import read_drawings
from tests.support.browser import Hand, lies_in, press, saved, strokes
from tests.support.daemon import eventually

LINE = [(0, 0), (100, 10), (250, 0)]
LOWER = [(0, 200), (250, 210)]
SYMBOL = [[(0, 0), (250, 0), (250, 90), (60, 90), (60, 170), (250, 250)], [(0, 250), (130, 20)]]
MARKUP = "pizza slice <img src=x onerror=alert(1)>&amp;"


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


def test_a_full_sheet_keeps_its_shape_and_all_shows_when_the_phone_turns(pad):
    def turn(width, height):
        pad.set_viewport_size({"width": width, "height": height})
        pad.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def proportions():
        return strokes(pad).evaluate("path => (box => box.width / box.height)(path.getBoundingClientRect())")

    turn(390, 664)
    Hand(pad).draw([[(128, 128), (-80, -300), (340, -300), (340, 500), (-80, 500)]])
    before, sheet = proportions(), pad.locator("#sheet")
    turn(664, 390)
    assert proportions() == pytest.approx(before, rel=0.01)
    assert lies_in(strokes(pad), sheet)
    tools = pad.locator(".tools").bounding_box()
    assert tools["x"] + tools["width"] <= sheet.bounding_box()["x"]
    for part in sheet, *pad.locator(".shelves :is(div, p):visible").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_tap_right_after_a_flick_counts(pad):
    session = pad.context.new_cdp_session(pad)
    for _ in range(3):
        # The events bring their own times, so that a busy machine does not slow the flick.
        start, button = time.time(), pad.locator("#undo").bounding_box()
        flick = [("touchMove" if i else "touchStart", 100 + 60 * i, 200, 0.008 * i) for i in range(7)]
        tap = "touchStart", button["x"] + 20, button["y"] + 20, 0.15
        for kind, x, y, delay in *flick, ("touchEnd", 0, 0, 0.05), tap, ("touchEnd", 0, 0, 0.2):
            points = [] if kind == "touchEnd" else [{"x": x, "y": y}]
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": start + delay}
            )
        expect(pad.locator("#redo")).to_be_enabled()
        expect(strokes(pad)).to_have_count(0)


def test_a_pinch_leaves_no_ink(pad):
    session = pad.context.new_cdp_session(pad)
    for kind, apart in ("touchStart", 20), ("touchMove", 60), ("touchMove", 120), ("touchEnd", 0):
        fingers = [{"id": i, "x": 300 + side * apart, "y": 250} for i, side in enumerate([-1, 1]) if apart]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    Hand(pad, "touch").draw([LINE])
    expect(strokes(pad)).to_have_count(1)
    pad.keyboard.press("Control+z")
    expect(pad.locator("#undo")).to_be_disabled()


def test_erasing_the_last_stroke_brings_the_pen_back_and_backspace_clears(pad):
    hand = Hand(pad)
    hand.draw([LINE])
    press(pad, "Eraser")
    hand.draw([LINE[:1]])
    expect(pad.locator("#pen")).to_have_attribute("aria-pressed", "true")
    hand.draw([LINE, LOWER])
    expect(strokes(pad)).to_have_count(2)
    pad.keyboard.press("Backspace")
    expect(strokes(pad)).to_have_count(0)


def test_a_taught_pizza_slice_is_recognised_shown_as_text_and_forgotten(pad, visit, gateway):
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
    name, content = saved(pad, "Save SVG")
    assert name == "envelope.svg"
    (tmp_path / name).write_bytes(content)
    (drawing,) = read_drawings([tmp_path / name])
    assert len(drawing.strokes) == 2
    assert client.recognize(drawing.strokes).labels[0].label == "envelope"


def test_the_keyboard_alone_draws(pad):
    for mode in "Drawing", "Diagram":
        pad.keyboard.press("Tab")
        expect(pad.get_by_role("button", name=mode, exact=True)).to_be_focused()
    pad.keyboard.press("Tab")
    expect(pad.get_by_role("application", name="Drawing sheet")).to_be_focused()
    for key in (
        "Space",
        *(f"Arrow{way}" for way in ("Right", "Down", "Left", "Up") for _ in range(4)),
        "Space",
    ):
        pad.keyboard.press(key)
    expect(pad.locator("#spoken")).to_contain_text(re.compile("square|rectangle"))


def test_every_tool_has_a_name_and_is_on_every_screen(pad):
    for width, height in (320, 568), (568, 320), (800, 360), (820, 1180), (1920, 1080):
        pad.set_viewport_size({"width": width, "height": height})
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
