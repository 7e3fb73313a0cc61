import io
import re
import zipfile
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from inkbus.clients import Client
from inkbus.models.retrieval.build import build
from tests.support.browser import ENVELOPE, UMBRELLA, Hand, outlines, press, saved
from tests.support.daemon import QuickDaemon, eventually
from tests.support.gateway import Gateway
from tests.support.websocket import Socket

MARKUP = "<img src=x onerror=alert(1)>"
TRIANGLE = [[(0, 250), (125, 20), (250, 250), (0, 250)]]
IN_THE_PHOTO = [(230, 260), (300, 130), (370, 260)]


def scripted(elsewhere):
    return f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" onload="top.ran = true">
      <script>top.ran = true</script><style>@import url({elsewhere}/style.css);</style>
      <image href="{elsewhere}/picture.png" width="1" height="1"/>
      <path d="M2 22L12 3L22 22Z" fill="none" stroke="black"/></svg>"""


@pytest.fixture(scope="module")
def searching(tmp_path_factory, gateway):
    """A daemon with one small index, and its gateway. The other gateway stands for another site."""
    things, index = tmp_path_factory.mktemp("things"), tmp_path_factory.mktemp("index")
    with zipfile.ZipFile(files("lucide") / "lucide.zip") as icons:
        icons.extractall(things, [f"{name}.svg" for name in ("umbrella", "mail", "syringe", "swords")])
    (things / f"{MARKUP}.svg").write_text(scripted(gateway.url))
    photo = Image.linear_gradient("L").resize((400, 300)).point(lambda grey: 120 + grey // 6)
    photo = Image.merge("RGB", [photo.point(lambda grey: grey // 2), photo, photo])
    ImageDraw.Draw(photo).polygon(IN_THE_PHOTO, fill="orange")
    photo.save(things / "tent.jpg")
    build([things], index, pictures="photos")
    with QuickDaemon("--index", index) as daemon, Gateway(daemon) as running:
        yield daemon, running


def test_an_icon_replaces_the_tapped_object_in_one_step_and_can_be_saved(visit, searching):
    def place(paths):
        points = np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", "".join(paths)), float)
        return *(points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).sum()

    pad = visit(searching[1].url)
    Hand(pad).draw([*UMBRELLA, *ENVELOPE])
    expect(pad.locator("#best")).to_have_text("envelope")
    pad.locator("#captions").get_by_text("umbrella").click()
    expect(pad.locator("#icon button").first).to_have_accessible_name("umbrella", timeout=240_000)
    expect(pad.get_by_role("region", name="Photos")).to_have_text(
        "Photos Nothing looks like it", use_inner_text=True, ignore_case=True
    )
    expect(pad.get_by_role("region", name="Sketches")).to_be_hidden()
    rough = outlines(pad)

    pad.locator("#icon button").first.click()
    expect(pad.locator("#spoken")).to_have_text("You picked umbrella")
    assert outlines(pad)[:2] == rough[2:]
    assert place(outlines(pad)[2:]) == pytest.approx(place(rough[:2]), abs=3)
    assert not set(outlines(pad)) & set(rough[:2])
    press(pad, "Save or copy")
    assert saved(pad, "Save")[0] == "umbrella.svg"
    press(pad, "Close")

    press(pad, "Undo")
    assert outlines(pad) == rough
    pad.keyboard.press("Delete")
    expect(pad.locator(".shelves div button")).to_have_count(0)


def test_a_photo_is_outlined_named_saved_and_copied(visit, searching):
    pad = visit(searching[1].url)
    pad.context.grant_permissions(["clipboard-read", "clipboard-write"])
    Hand(pad).draw(TRIANGLE)
    for holder in "#photo", "#enlarged":
        expect(pad.locator(f"{holder} .outline")).to_be_in_viewport(ratio=0.9, timeout=240_000)
        outline = pad.locator(f"{holder} .outline")
        box = "path => ['x', 'y', 'width', 'height'].map(side => path.getBBox()[side])"
        eventually(
            lambda shown=outline, box=box: shown.evaluate(box) == pytest.approx([230, 130, 140, 130], abs=12)
        )
        pad.locator(f"{holder} .photo").click()
    expect(pad.locator("#title")).to_have_text("tent")
    name, content = saved(pad, "Save")
    photo = Image.open(io.BytesIO(content))
    assert (name, photo.format) == ("tent.jpg", "JPEG")
    press(pad, "Copy")
    expect(pad.locator("#notice")).to_have_text("Copied")
    pasted = """async () => {
      const [item] = await navigator.clipboard.read();
      const { width, height } = await createImageBitmap(await item.getType("image/png"));
      return [width, height];
    }"""
    assert tuple(pad.evaluate(pasted)) == photo.size


def test_an_icons_name_stays_text_and_its_svg_neither_runs_nor_loads(visit, searching):
    pad = visit(searching[1].url)
    Hand(pad).draw(TRIANGLE)
    pad.locator("#icon").get_by_role("button", name=MARKUP).click(button="right")
    expect(pad.locator("#title")).to_have_text(MARKUP)
    eventually(lambda: pad.locator("#enlarged img").evaluate("icon => icon.naturalWidth"))
    press(pad, "Copy")
    expect(pad.locator("#viewer")).to_be_hidden()
    pad.locator("#icon").get_by_role("button", name=MARKUP).click()
    expect(pad.locator("#best")).to_have_text(MARKUP)
    assert pad.evaluate("window.ran") is None
    assert pad.locator("img[src=x]").count() == 0


def test_a_wall_with_icons_gets_no_ink_and_nothing_unfit(visit, searching):
    daemon, gateway = searching
    wall, operator = visit(gateway.link("wall")), visit(gateway.link("operator"))
    with Client(daemon.listen) as client:
        canvas = client.open("visitor", retrieve=True)
        for stroke in SAMPLES["umbrella"]:
            canvas.add_stroke(stroke)
        found = {result.name: result for result in canvas.retrieval().results}
        expect(wall.locator(".art path")).to_have_count(1)
        operator.get_by_label("Icons in place of ink").click()
        expect(wall.locator(".art img")).to_be_visible()
        expect(wall.locator(".art path")).to_have_count(0)
        expect(operator.get_by_label("Icons in place of ink")).to_be_checked()
        expect(operator.locator(".art path")).to_have_count(1)

        with Socket(gateway, "wall", token=gateway.token("wall")) as plain:
            canvas.add_stroke([(120, 10), (120, 0)])
            seen = plain.until("retrieval", seq=3)
            assert "ink" not in {message["type"] for message in seen}
            assert {result["name"] for result in seen[-1]["results"]} == set(found) - {"syringe", "swords"}
            plain.send("fetch", index=found["syringe"].index, item=found["syringe"].item)
            assert plain.next("error")["code"] == "forbidden"

        canvas.clear()
        canvas.add_stroke([(40 * step, 200 * (step % 2)) for step in range(9)])
        assert {result.sure for result in canvas.retrieval().results} == {False}
        expect(wall.locator(".best")).not_to_have_text("umbrella")
        expect(wall.locator(".art img")).to_have_count(0)

        operator.get_by_label("Icons in place of ink").click()
        expect(wall.locator(".art path")).to_have_count(1)
