from playwright.sync_api import expect

from tests.support.browser import ENVELOPE, UMBRELLA, Hand, lies_in, press, strokes


def test_each_object_has_a_caption_which_shows_its_guesses_and_is_no_obstacle_to_the_pen(pad):
    captions = pad.locator("#captions button")
    Hand(pad).draw([*ENVELOPE, *UMBRELLA])
    expect(captions).to_contain_text(["envelope", "umbrella"])
    expect(pad.locator("#best")).to_have_text("umbrella")
    assert all(lies_in(caption, pad.locator("#sheet")) for caption in captions.all())
    caption, frame = captions.first.bounding_box(), strokes(pad).first.bounding_box()
    assert 0 <= caption["y"] - frame["y"] - frame["height"] + 3 < 20

    captions.first.tap()
    expect(pad.locator("#best")).to_have_text("envelope")
    expect(pad.locator("#sheet .chosen")).to_have_count(2)
    expect(strokes(pad)).to_have_count(4)

    captions.first.hover()
    pad.mouse.down()
    pad.mouse.move(caption["x"], caption["y"] + 80, steps=2)
    pad.mouse.up()
    expect(strokes(pad)).to_have_count(5)
    expect(pad.locator("#sheet .chosen")).to_have_count(0)


def test_a_loop_joins_objects_or_parts_one_and_undo_takes_that_back(pad):
    def loop(left, top, right, bottom):
        press(pad, "Group")
        hand.draw([[(left, top), (right, top), (right, bottom), (left, bottom)]])

    hand, captions = Hand(pad), pad.locator("#captions button")
    hand.draw([*ENVELOPE, *UMBRELLA])
    expect(captions).to_have_count(2)
    loop(-85, 0, 330, 220)
    expect(captions).to_have_count(1)
    expect(pad.locator("#sheet .chosen")).to_have_count(4)
    expect(pad.locator("#pen")).to_have_attribute("aria-pressed", "true")
    expect(strokes(pad)).to_have_count(4)
    press(pad, "Undo")
    expect(captions).to_contain_text(["envelope", "umbrella"])
    loop(200, 90, 270, 180)  # The umbrella's handle.
    expect(captions).to_have_count(3)
