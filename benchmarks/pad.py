"""From lifting the pen to the painted guess, as the pad itself measures it in headless Chromium.

The drawings are Quick, Draw!'s raw ones, replayed as pen events, with retrieval on and a wall open or not.
"""

import time
from collections.abc import Sequence

import numpy as np
from playwright.sync_api import Page

from benchmarks.common import arguments, daemon, heading, quickdraw, row
from inkbus.cli.samples import SAMPLES
from inkbus.models.ink import Drawing
from tests.support.browser import Hand, chromium
from tests.support.gateway import Gateway

OBSERVE = """() => {
  window.spans = [];
  new PerformanceObserver((seen) => spans.push(...seen.getEntries().map((span) => span.duration)))
    .observe({ type: "measure" });
}"""
EVENTS = 10
"""Of a stroke, at most: each takes a frame."""


def milliseconds(page: Page, drawings: Sequence[Drawing], seconds: float) -> list[float]:
    hand, deadline = Hand(page, "pen"), time.monotonic() + seconds
    page.evaluate("spans.length = 0")
    lifted = 0
    for drawing in drawings:
        points = np.concatenate(drawing.strokes)[:, :2]
        scale = 256 / max(np.ptp(points, axis=0).max(), 1)
        for stroke in drawing.strokes:
            kept = np.linspace(0, len(stroke) - 1, min(len(stroke), EVENTS)).astype(int)
            hand.draw([((stroke[kept, :2] - points.min(axis=0)) * scale).tolist()])
            lifted += 1
            page.wait_for_function("count => spans.length >= count", arg=lifted)
        page.keyboard.press("Delete")
        if time.monotonic() > deadline:
            break
    return page.evaluate("spans")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=25, help="for each row")
    given = parser.parse_args()
    drawings = [drawing for drawing in quickdraw(given.data, "raw")[::8] if drawing.strokes]
    with daemon() as running, Gateway(running) as gateway, chromium() as browser:
        pad = browser.new_page(viewport={"width": 1280, "height": 800}, bypass_csp=True)
        pad.goto(gateway.url)
        pad.evaluate(OBSERVE)
        # A dot that is replayed on a caption would be a tap.
        pad.add_style_tag(content="#captions { pointer-events: none }")
        Hand(pad).draw(SAMPLES["house"])
        pad.wait_for_selector("section:has(#photo) .nothing", timeout=300_000)
        pad.keyboard.press("Delete")
        heading("Pen-up to painted guess", "Strokes", "p50, ms", "p95, ms", "Most, ms")
        for name in "A pad", "A pad, and a wall on the same machine":
            if "wall" in name:
                browser.new_page().goto(gateway.link("wall"))
            spans = milliseconds(pad, drawings, given.seconds)
            row(name, len(spans), *(f"{value:.0f}" for value in np.percentile(spans, [50, 95, 100])))


if __name__ == "__main__":
    main()
