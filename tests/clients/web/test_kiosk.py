import json
import re

from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from tests.support.browser import Hand, lies_in, strokes
from tests.support.daemon import eventually


def test_after_a_pause_nothing_of_the_visitor_is_left(visit, kiosk, client):
    wall, pad = visit(kiosk.link("wall")), visit(kiosk.url)
    pad.clock.set_fixed_time(1000)
    expect(pad.locator("#teach")).to_be_hidden()
    expect(pad.locator("#save")).to_be_hidden()
    Hand(pad).draw([*SAMPLES["envelope"], [(0, 0)]])
    pad.keyboard.press("Control+z")
    pad.keyboard.press("e")
    expect(wall.locator(".best")).to_have_text("envelope")
    assert pad.evaluate("Object.keys({...localStorage, ...sessionStorage})") == ["secret"]

    pad.clock.set_fixed_time(1595)
    expect(pad.locator("#countdown")).to_be_visible()
    pad.keyboard.press("Shift")
    expect(pad.locator("#countdown")).to_be_hidden()
    expect(strokes(pad)).to_have_count(2)

    pad.clock.set_fixed_time(2196)
    expect(strokes(pad)).to_have_count(0)
    expect(wall.locator(".tile")).to_have_count(0)
    for button in "#undo", "#redo":
        expect(pad.locator(button)).to_be_disabled()
    expect(pad.locator("#pen")).to_have_attribute("aria-pressed", "true")
    assert "envelope" not in pad.content()
    eventually(lambda: client.describe().canvases == 0)


def test_neither_undo_nor_a_reload_brings_a_drawing_back(visit, kiosk):
    pad = visit(kiosk.url)
    Hand(pad).draw(SAMPLES["envelope"])
    pad.click("#clear")
    expect(pad.locator("#undo")).to_be_disabled()
    Hand(pad).draw(SAMPLES["envelope"])
    pad.reload()
    expect(pad.locator("#state")).to_have_text("Live")
    expect(strokes(pad)).to_have_count(0)


def test_a_tap_anywhere_ends_the_countdown_leaves_no_ink_and_reaches_the_gateway(visit, kiosk):
    pad, sent = visit(kiosk.url), []
    pad.on(
        "websocket", lambda socket: socket.on("framesent", lambda text: sent.append(json.loads(text)["type"]))
    )
    pad.clock.set_fixed_time(1000)
    pad.reload()
    Hand(pad).draw(SAMPLES["envelope"])
    expect(pad.locator("#best")).to_have_text("envelope")
    for now, place in (1595, "#countdown"), (2190, "#verdict"):
        pad.clock.set_fixed_time(now)
        expect(pad.locator("#countdown")).to_be_visible()
        pad.wait_for_timeout(500)  # For the last `active` of the touches before.
        sent.clear()
        pad.tap(place)
        expect(pad.locator("#countdown")).to_be_hidden()
        eventually(lambda: strokes(pad).count() == 2 and "active" in sent)


def test_the_page_follows_the_display_names_and_their_language(visit, kiosk):
    pad = visit(kiosk.url)
    expect(pad.locator("html")).to_have_attribute("lang", "de")
    expect(pad.get_by_role("group", name="Werkzeuge").locator("#undo")).to_have_accessible_name("Zurück")
    expect(pad.locator(".invitation p:visible")).to_have_text("Ein Haus…")
    Hand(pad).draw(SAMPLES["house"])
    expect(pad.locator("#spoken")).to_have_text(re.compile(r" Gebäude, \d+\s%"))

    pad.keyboard.press("Delete")
    Hand(pad).draw(SAMPLES["smiley face"])
    expect(pad.locator("#best")).to_contain_text("Sonntagnachmittagsgesicht")
    pad.set_viewport_size({"width": 390, "height": 664})
    for name in pad.locator("#best"), pad.locator("#guesses bdi").first:
        eventually(lambda name=name: lies_in(name, name.locator("..")))


def test_an_unfit_drawing_gets_no_guess(visit, kiosk):
    pad = visit(kiosk.url)
    Hand(pad).draw(SAMPLES["umbrella"])
    expect(pad.locator("#spoken")).to_have_text("I have no guess for this")
    expect(pad.locator("#guesses li, #captions button")).to_have_count(0)
    expect(pad.locator("#best")).to_have_text("")
