import json
import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.support.browser import Hand, outlines, press, saved, strokes

BOX = [(-60, 92), (51, 89), (49, 161), (-59, 159), (-60, 95)]
DIAMOND = [(240, 75), (301, 126), (241, 176), (180, 125), (238, 77)]
SHAFT, HEAD = [(56, 125), (174, 127)], [(157, 114), (175, 127), (158, 139)]


def test_shapes_snap_clean_undo_takes_a_snap_back_and_the_files_are_what_shows(pad):
    def excalidraw():
        name, content = saved(pad, "Excalidraw")
        assert name == "diagram.excalidraw"
        return {element["type"]: element for element in json.loads(content)["elements"]}

    hand, clean = Hand(pad), pad.locator("#sheet .clean")
    hand.draw([BOX])
    rough = outlines(pad)
    press(pad, "Diagram")
    expect(clean).to_have_count(1)
    assert len(set(re.findall(r"-?[\d.]+,", outlines(pad)[0]))) == 2  # Upright.
    press(pad, "Undo")
    assert outlines(pad) == rough
    assert set(excalidraw()) == {"freedraw"}
    press(pad, "Group")
    hand.draw([[(-75, 70), (70, 70), (70, 180), (-75, 180)]])
    expect(clean).to_have_count(1)

    hand.draw([DIAMOND, SHAFT])
    expect(clean).to_have_count(3)
    hand.draw([HEAD])
    expect(pad.locator("#best")).to_have_text("arrow")
    expect(strokes(pad)).to_have_count(3)
    expect(clean).to_have_count(3)

    pad.reload()
    expect(clean).to_have_count(3)
    shapes = excalidraw()
    ends = [shapes["arrow"][end]["elementId"] for end in ("startBinding", "endBinding")]
    assert ends == [shapes["rectangle"]["id"], shapes["diamond"]["id"]]
    name, content = saved(pad, "SVG")
    assert (name, ElementTree.fromstring(content).tag) == ("diagram.svg", "{http://www.w3.org/2000/svg}svg")

    press(pad, "Eraser")
    hand.draw([[(110, 110), (110, 140)]])
    expect(strokes(pad)).to_have_count(2)
