import shutil

import pytest

from inkbus.cli.samples import SAMPLES
from tests.support.daemon import eventually
from tests.support.webdriver import Firefox, WebKit


@pytest.mark.parametrize("kind", [Firefox, WebKit])
def test_the_pad_draws_guesses_undoes_and_outlives_a_reload(kind, gateway, tmp_path):
    if not all(map(shutil.which, kind.PROGRAMS)):
        pytest.skip(f"needs {' and '.join(kind.PROGRAMS)}")

    def texts(selector):
        return browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(each => each.textContent)")

    def visit(url):
        browser.open(url)
        eventually(lambda: texts("#state") == ["Live"])

    def drag(selector, points):
        """The points lie in a square of 256 about the element's middle."""
        middle = "(box => [box.x + box.width / 2, box.y + box.height / 2])"
        x, y = browser.evaluate(f"{middle}(document.querySelector('{selector}').getBoundingClientRect())")
        first, *rest = (
            {"type": "pointerMove", "duration": 0, "x": round(x + px - 128), "y": round(y + py - 128)}
            for px, py in points
        )
        steps = [first, {"type": "pointerDown", "button": 0}]
        # Moves within one frame would be merged.
        steps += [step for move in rest for step in (move, {"type": "pause", "duration": 50})]
        browser.perform(
            [{"type": "pointer", "id": "mouse", "actions": [*steps, {"type": "pointerUp", "button": 0}]}]
        )

    with kind.running(tmp_path) as browser:
        visit(gateway.url)
        for stroke in SAMPLES["envelope"]:
            drag("#sheet", stroke)
        eventually(
            lambda: texts("#best") == ["envelope"] and "envelope" in "".join(texts("#captions button"))
        )
        drag("#undo", [(128, 128)])
        eventually(lambda: len(texts("#sheet .ink path")) == 1 and texts("#best") != ["envelope"])
        visit(f"{gateway.url}/?again")
        drag("#redo", [(128, 128)])
        eventually(lambda: texts("#best") == ["envelope"])
