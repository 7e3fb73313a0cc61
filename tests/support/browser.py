"""Chromium, and a hand that draws in it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from inkbus.cli.samples import SAMPLES

CHROMIUM = shutil.which("chromium")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


class Hand:
    """Real input events, by the DevTools protocol. Points lie in a square of 256 in the sheet's middle."""

    def __init__(self, page, kind="mouse"):
        self._page = page
        self._session = page.context.new_cdp_session(page)
        self._kind = kind
        self.measure()

    def measure(self):
        box = self._page.locator("#sheet").bounding_box()
        self._scale = 0.6 * min(box["width"], box["height"]) / 256
        self._middle = box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.46

    def draw(self, strokes):
        for first, *rest in strokes:
            self.down(first)
            self.move(rest)
            self.up()

    def down(self, point):
        self._send("mousePressed", "touchStart", point, buttons=1)

    def move(self, points):
        for point in points:
            self._send("mouseMoved", "touchMove", point, buttons=1)

    def up(self):
        self._send("mouseReleased", "touchEnd", self._last, buttons=0)

    def hover(self, point):
        self._send("mouseMoved", None, point, buttons=0, button="none")

    def _send(self, mouse, touch, point, buttons, button="left"):
        self._last = point
        x, y = (middle + (at - 128) * self._scale for middle, at in zip(self._middle, point, strict=False))
        if self._kind == "touch":
            touches = [{"x": x, "y": y}] * buttons
            self._session.send("Input.dispatchTouchEvent", {"type": touch, "touchPoints": touches})
        else:
            event = {"type": mouse, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": 1}
            self._session.send("Input.dispatchMouseEvent", event | {"pointerType": self._kind})


def strokes(page):
    return page.locator("#sheet .ink path")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def outlines(page):
    """The path data of all that the sheet shows."""
    return strokes(page).evaluate_all("paths => paths.map(path => path.getAttribute('d'))")


def saved(page, button):
    """The name and the bytes of the file that a button saves."""
    with page.expect_download() as download:
        press(page, button)
    return download.value.suggested_filename, download.value.path().read_bytes()


def lies_in(inner, outer):
    """Whether one element's box lies in another's, to within a pixel or two."""
    a, b = inner.bounding_box(), outer.bounding_box()
    return all(
        b[at] - 2 <= a[at] and a[at] + a[size] <= b[at] + b[size] + 2
        for at, size in (("x", "width"), ("y", "height"))
    )


def _moved(name, left, top):
    return [[(left + 0.55 * x, top + 0.55 * y) for x, y in stroke] for stroke in SAMPLES[name]]


# Two objects side by side, for a `Hand`.
ENVELOPE, UMBRELLA = _moved("envelope", -70, 90), _moved("umbrella", 180, 20)
