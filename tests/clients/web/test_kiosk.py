import pytest
from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from tests.support.browser import Hand, strokes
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


def test_display_names_merge_labels_and_translate_the_page(visit, kiosk, client):
    pad = visit(kiosk.url)
    expect(pad.locator("#undo")).to_have_accessible_name("Zurück")
    expect(pad.locator(".invitation p:visible")).to_have_text("Ein Haus…")
    Hand(pad).draw(SAMPLES["house"])
    alone = {guess.label: guess.probability for guess in client.recognize(SAMPLES["house"]).labels}
    assert alone["barn"] > 0.05
    expect(pad.locator("#spoken")).to_contain_text("Gebäude")
    together = pytest.approx(100 * (alone["house"] + alone["barn"]), abs=2)
    eventually(lambda: int(pad.locator("#guesses .share").first.inner_text().rstrip("%")) == together)
