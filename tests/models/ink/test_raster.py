import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw
from scipy import ndimage

from inkbus.models.ink import read_bytes, read_drawings
from tests.support import paper
from tests.support.drawings import DATA, needs_data
from tests.support.ink import HOUSE, distance, length, painted, strokes_in

CLEAR = (0, 0, 0, 0)


def traced(tmp_path, image, name="a.png", **options):
    image.save(tmp_path / name, **options)
    return strokes_in(tmp_path / name)


def assert_is_the_house(strokes, within=3):
    assert distance(strokes, HOUSE) < within
    # Tracing both edges of a line would double this.
    assert length(strokes) == pytest.approx(length(HOUSE), rel=0.08)


@pytest.mark.parametrize("width", [0.4, 1, 3, 8, 16])
def test_any_pen_width(tmp_path, width):
    assert_is_the_house(traced(tmp_path, painted(HOUSE, width)), within=2 + width / 2)


@pytest.mark.parametrize(
    ("ink", "ground"),
    [
        ("white", "black"), ("white", "darkgreen"), ("yellow", "white"), ("#ddd", "white"),
        ("red", "green"), ("black", CLEAR), ("white", CLEAR),
    ],
    ids=str,
)  # fmt: skip
def test_any_colours(tmp_path, ink, ground):
    assert_is_the_house(traced(tmp_path, painted(HOUSE, 3, ink, ground)))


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


def placed(picture):
    return [stroke - paper.CORNER for stroke in next(read_bytes(paper.as_png(picture))).strokes]


@pytest.mark.parametrize("fault", paper.FAULTS)
def test_the_faults_of_photos_and_scans_add_no_ink_and_take_none(fault):
    for seed in range(3):
        strokes = placed(paper.FAULTS[fault](HOUSE, np.random.default_rng(seed)))
        assert_is_the_house(strokes, within=7)
        assert len(strokes) <= 6


@pytest.mark.parametrize("kind", ["lined", "squared", "dotted"])
def test_ruling_goes_and_a_blank_page_stays_blank(kind):
    rng = np.random.default_rng(0)
    page = paper.printed(rng, kind, turn=9)
    assert_is_the_house(placed(ImageChops.multiply(page, paper.clean(HOUSE, rng))), within=5)
    assert placed(paper.lit(page, paper.shade(rng))) == []


def test_a_shadow_a_vignette_or_a_scanners_edge_alone_is_no_ink():
    blank = Image.new("RGB", (paper.SIDE, paper.SIDE), "white")
    for rng in map(np.random.default_rng, range(4)):
        assert placed(paper.lit(blank, paper.shade(rng))) == placed(paper.edged(blank, rng)) == []


def across(places, start=8, stop=192):
    return [np.array([(start, y), (stop, y)], float) for y in places]


def upright(places, start=8, stop=192):
    return [stroke[:, ::-1] for stroke in across(places, start, stop)]


@pytest.mark.parametrize("ink", ["black", "#999"])
@pytest.mark.parametrize(
    "strokes",
    [
        across(range(20, 190, 18)) + upright([8, 192]),
        upright(range(20, 190, 18)) + across([60, 140]),
        across(range(8, 193, 23)) + upright(range(8, 193, 46)),
        HOUSE + across([181], -5, 205),
        across([1, 199], 1, 199) + upright([1, 199], 1, 199) + across([120], 60, 140),
    ],
    ids=["ladder", "fence", "spreadsheet", "ground", "cropped to its frame"],
)
def test_straight_lines_that_are_drawn_stay(tmp_path, strokes, ink):
    inside = [stroke.clip(0, 200) for stroke in strokes]
    assert distance(traced(tmp_path, painted(strokes, 2, ink)), inside) < 4


def test_a_fence_in_a_colour_of_its_own_stays(tmp_path):
    fence = upright(range(20, 190, 18))
    page = ImageChops.darker(painted(fence, 2, "saddlebrown"), painted(HOUSE, 2))
    assert distance(traced(tmp_path, page), fence + HOUSE) < 4


@pytest.mark.parametrize(
    ("ink", "rule", "sag"), [("black", "black", 0), ("#888", "#6eaff0", 0), ("black", "#6eaff0", 12)],
    ids=["photocopy", "pencil", "bent page"],
)  # fmt: skip
def test_ruling_as_strong_as_the_ink_or_bent(ink, rule, sag):
    x = np.linspace(-5, 405, 30)
    rules = [np.column_stack([x, y + sag * np.sin(x / 130)]) for y in np.arange(9.5, 400, 20)]
    house = painted([stroke + paper.CORNER for stroke in HOUSE], 2.5, ink, side=400)
    assert_is_the_house(placed(ImageChops.darker(painted(rules, 1, rule, side=400), house)), within=5)


@pytest.mark.parametrize("is_crayon", [False, True], ids=["bucket", "crayon"])
def test_a_filled_outline_is_one_line(tmp_path, is_crayon):
    triangle = [np.array([(100, 20), (180, 170), (20, 175), (100, 20)], float)]
    page = painted(triangle, 2).convert("RGB")
    filled = page.copy()
    ImageDraw.floodfill(filled, (100, 100), (230, 90, 20) if is_crayon else (0, 0, 0))
    pressure = ndimage.gaussian_filter(np.random.default_rng(0).normal(0.5, 1, (200, 200)), (1.5, 0.6))
    page.paste(
        filled, mask=Image.fromarray((255 * pressure.clip(0, 1)).astype(np.uint8)) if is_crayon else None
    )
    strokes = traced(tmp_path, page)
    assert len(strokes) == 1
    assert distance(strokes, triangle) < 4


def test_fine_hatching_is_not_taken_for_crayon(tmp_path):
    hatching = across(np.arange(60, 140, 4), 60, 140) + upright(np.arange(60, 140, 4), 60, 140)
    drawing = [2.5 * stroke for stroke in [*hatching, np.array([(5, 5), (195, 195)])]]
    assert length(traced(tmp_path, painted(drawing, 1, side=500))) > 0.9 * length(drawing)


def test_a_page_on_a_table(tmp_path):
    grain = np.random.default_rng(0).normal(70, 12, (60, 300)).clip(0, 255).astype(np.uint8)
    table = Image.fromarray(grain).resize((300, 300)).convert("RGBA")
    sheet = painted([], 2, paper=CLEAR, side=300)
    sheet.paste(painted(HOUSE, 2, "#555", "#eee"), (50, 50))
    table.alpha_composite(sheet.rotate(8, Image.Resampling.BICUBIC))
    cos, sin = np.cos(np.radians(8)), np.sin(np.radians(8))
    assert_is_the_house(
        [(s - 150) @ [(cos, sin), (-sin, cos)] + 100 for s in traced(tmp_path, table)], within=4
    )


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
