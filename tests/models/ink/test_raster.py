import numpy as np
import pytest
from PIL import Image, ImageDraw

from inkbus.models.ink import read_drawings
from tests.support.drawings import DATA, needs_data
from tests.support.ink import HOUSE, distance, painted, strokes_in

CLEAR = (0, 0, 0, 0)


def traced(tmp_path, image, name="a.png", **options):
    image.save(tmp_path / name, **options)
    return strokes_in(tmp_path / name)


def length(strokes):
    return sum(np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in strokes)


def assert_is_the_house(strokes, within=3):
    assert distance(strokes, HOUSE) < within
    # Tracing both edges of a line would double this.
    assert length(strokes) == pytest.approx(length(HOUSE), rel=0.08)


@pytest.mark.parametrize("width", [0.4, 1, 3, 8, 16])
def test_any_pen_width(tmp_path, width):
    assert_is_the_house(traced(tmp_path, painted(HOUSE, width)), within=2 + width / 2)


@pytest.mark.parametrize(
    ("ink", "paper"),
    [
        ("white", "black"), ("white", "darkgreen"), ("yellow", "white"), ("#ddd", "white"),
        ("red", "green"), ("black", CLEAR), ("white", CLEAR),
    ],
    ids=str,
)  # fmt: skip
def test_any_colours(tmp_path, ink, paper):
    assert_is_the_house(traced(tmp_path, painted(HOUSE, 3, ink, paper)))


@pytest.mark.parametrize("is_chalk", [False, True])
def test_a_photo_of_ruled_paper_in_uneven_light(tmp_path, is_chalk):
    page = np.asarray(painted(HOUSE, 2.5, "#444").convert("L"), float)
    page[::14] *= 0.9
    page *= np.linspace(0.55, 0.9, 200) * np.linspace(1, 0.8, 200)[:, None]
    page += np.random.default_rng(0).normal(0, 3, page.shape)
    photo = Image.fromarray((255 - page if is_chalk else page).clip(0, 255).astype(np.uint8))
    assert_is_the_house(traced(tmp_path, photo, "a.jpg"))


def test_a_small_hairline_drawing_on_a_large_page(tmp_path):
    page = Image.new("1", (4000, 3000), 1)
    for stroke in HOUSE:
        ImageDraw.Draw(page).line([tuple(2 * point + 1000) for point in stroke], 0)
    assert_is_the_house([(stroke - 1000) / 2 for stroke in traced(tmp_path, page)])


def test_colouring_in_changes_nothing(tmp_path):
    page = Image.new("RGBA", (200, 200), "white")
    ImageDraw.Draw(page).polygon([(20, 90), (20, 180), (180, 180), (180, 90), (100, 20)], "orange")
    page.alpha_composite(painted(HOUSE, 3, "black", CLEAR))
    assert_is_the_house(traced(tmp_path, page), within=4)


def test_a_solid_gives_its_outline_and_a_dot_a_point(tmp_path):
    page = painted([np.array([(170.0, 100.0)])], 6)
    ImageDraw.Draw(page).rectangle((20, 40, 139, 159), "black")
    outline = [(20, 40), (140, 40), (140, 160), (20, 160), (20, 40)]
    assert distance(traced(tmp_path, page), [outline, [(170, 100)]]) < 5


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (64, 64)])
def test_a_blank_picture_has_no_ink(tmp_path, size):
    assert traced(tmp_path, Image.new("RGB", size, "ivory"), "a.jpg") == []


@needs_data
def test_svgs_get_the_labels_of_their_png_twins(model):
    svgs = sorted((DATA / "tuberlin" / "svg").rglob("*.svg"))
    pngs = [DATA / "tuberlin" / "png" / svg.parent.name / f"{svg.stem}.png" for svg in svgs]
    ours, theirs = (
        [model.recognize(d.strokes).labels[0].label for d in read_drawings(files)] for files in (svgs, pngs)
    )
    assert len(ours) == 28
    assert sum(a == b for a, b in zip(ours, theirs, strict=True)) >= 25
