"""Records the README's animation, and the manual's picture, of a model-made scene being drawn on the pad.

It drives the real pad in headless Chromium, and waits for each answer, so the machine need not be quiet.
"""

import argparse
import io
from itertools import pairwise
from math import cos, dist, pi, sin
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page

from inkbus.cli.samples import SAMPLES, Stroke
from tests.support.browser import Hand, chromium
from tests.support.daemon import Daemon
from tests.support.gateway import Gateway

SIZE = {"width": 960, "height": 600}
MAX_BYTES = 600_000
FRAME = 50
"""Milliseconds."""
REACH = 36
"""How far the pen goes in a frame, where the scene is about 500 wide."""
STYLE = "#latency { display: none } :root { --shadow: 0 0 0 1px var(--rule) !important }"
"""The latency would be that of a browser that takes screenshots, and a GIF shows soft shadows as bands."""

_CROWN = [
    (120 + (62 + bulge) * cos(angle), 70 + (55 + bulge) * sin(angle))
    for step, angle in enumerate(np.linspace(0.58 * pi, 2.42 * pi, 73))
    for bulge in [11 * abs(sin(step * pi / 8))]
]
TREE = [_CROWN, [(103, 124), (104, 220), (92, 270)], [(137, 124), (136, 220), (150, 270)]]
SCENE = [(SAMPLES["house"], -112, 108, 0.8), (TREE, 100, 48, 0.88), (SAMPLES["sun"], 258, -50, 0.52)]
"""Each object's strokes, left, top and scale."""


def drawn(stroke: Stroke, left: float, top: float, scale: float, rng: np.random.Generator) -> Stroke:
    """The stroke in its place, with points close together and the slow wobble of a hand."""
    corners = np.array(stroke) * scale + (left, top)
    pieces = [np.linspace(a, b, int(dist(a, b) // 9) + 1, endpoint=False) for a, b in pairwise(corners)]
    points = np.concatenate([*pieces, corners[-1:]])
    wobble = 0.9 * np.sin(np.arange(len(points))[:, None] * rng.uniform(0.25, 0.5, 2) + rng.uniform(0, 6, 2))
    return [(x, y) for x, y in (points + wobble).tolist()]


def record(pad: Page) -> list[tuple[Image.Image, int]]:
    """Frames, and how many milliseconds each shows."""
    frames, hand, rng = [], Hand(pad, "pen"), np.random.default_rng(1)

    def shoot(milliseconds: int) -> None:
        frames.append((Image.open(io.BytesIO(pad.screenshot(style=STYLE))).convert("RGB"), milliseconds))

    shoot(600)
    for strokes, *place in SCENE:
        for stroke in strokes:
            points, gone = drawn(stroke, *place, rng), 0.0
            hand.down(points[0])
            for before, point in pairwise(points):
                hand.move([point])
                if (gone := gone + dist(before, point)) > REACH:
                    gone = 0.0
                    shoot(FRAME)
            pad.evaluate("window.answered = false")
            hand.up()
            pad.wait_for_function("() => window.answered")
            shoot(2 * FRAME)
        pad.wait_for_timeout(1500)  # For the suggestions.
        shoot(1100)
    print("named:", ", ".join(pad.locator("#captions button").all_inner_texts()))
    pad.locator("#captions button").first.click()
    pad.wait_for_selector("#icon button")
    shoot(1100)
    pad.locator("#icon button").first.click()
    pad.wait_for_timeout(1500)
    shoot(2500)
    return frames


def write_gif(frames: list[tuple[Image.Image, int]], path: Path) -> None:
    """One palette for all frames, so that each stores only what has changed."""
    resting = np.concatenate(
        [np.asarray(image) for image, milliseconds in frames if milliseconds > 2 * FRAME]
    )
    palette = Image.fromarray(resting).quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image, _ in frames)
    first.save(path, save_all=True, append_images=rest, duration=[shown for _, shown in frames], loop=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--output", type=Path, default=Path("docs"), help="the folder for pad.gif and pad.png"
    )
    output = parser.parse_args().output
    with Daemon() as daemon, Gateway(daemon) as gateway, chromium() as browser:
        pad = browser.new_page(viewport=SIZE, reduced_motion="reduce", bypass_csp=True)
        pad.set_default_timeout(300_000)
        pad.goto(gateway.link("pad"))
        pad.evaluate("new PerformanceObserver(() => (window.answered = true)).observe({ type: 'measure' })")
        Hand(pad).draw(SAMPLES["house"])
        pad.wait_for_selector("#icon button")
        pad.wait_for_selector("section:has(#photo) .nothing")
        pad.keyboard.press("Delete")
        frames = record(pad)
    frames[-3][0].save(output / "pad.png", optimize=True)
    write_gif(frames, output / "pad.gif")
    size = (output / "pad.gif").stat().st_size
    print(
        f"{output / 'pad.gif'}: {len(frames)} frames, {sum(t for _, t in frames) / 1000:.1f} s, {size} bytes"
    )
    if size > MAX_BYTES:
        raise SystemExit(f"it is over {MAX_BYTES} bytes; raise REACH")


if __name__ == "__main__":
    main()
