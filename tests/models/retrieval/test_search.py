import io
import json
from contextlib import ExitStack

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageDraw, ImageOps

from inkbus.cli.samples import SAMPLES
from inkbus.models import InkError
from inkbus.models.retrieval import Index, builtin, folder, scan
from inkbus.models.retrieval.build import build
from inkbus.models.retrieval.table import Table, TableWriter
from tests.support.drawings import DATA, HOUSE, line, needs_data, public, random_drawing, shaky
from tests.support.photos import CAT, SHAPES, SIZE, box, near, photo, write_photos


def indexed(source, **options):
    build([source], source.parent / "index", **options)
    return Index.open(source.parent / "index")


@pytest.fixture(scope="module", params=["default", "paper"])
def photos(request, tmp_path_factory):
    return indexed(write_photos(tmp_path_factory.mktemp("photos") / "in"), method=request.param)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_drawing_finds_its_photo_and_the_object_in_it(photos, shape):
    hits = photos.search([SHAPES[shape] * 7 - 1000])
    assert (len(hits), hits[0].name, hits[0].kind, hits[0].size) == (3, f"{shape}.jpg", "photo", SIZE)
    assert hits[0].score > hits[1].score >= hits[2].score
    assert near(hits[0].box, box(shape))
    assert (*np.min(hits[0].outline, axis=0), *np.max(hits[0].outline, axis=0)) == hits[0].box


def test_ink_without_a_shape_gets_an_ordinary_answer(photos):
    assert photos.search([]) == photos.search([[]]) == []
    for strokes in [[(5, 5)]], [[(0, 0), (9, 0)]], [[(0, 0), (1e-12, 0)]], [[(0, 0), (1e15, -1e15)]]:
        assert np.isfinite([hit.score for hit in photos.search(strokes)]).sum() == 3
    with pytest.raises(InkError, match=r"strokes\[1\]: points\[0\]\[0\]"):
        photos.search([[(0, 0)], [(float("nan"), 0)]])


def test_only_a_hits_id_fetches_anything(photos):
    hit = photos.search(HOUSE)[0]
    assert Image.open(io.BytesIO(photos.item(hit.item).thumbnail)).size == (320, 240)
    for wrong in hit.path, hit.name, "../index.json", "", "0", "-1", "f" * 40:
        with pytest.raises(KeyError):
            photos.item(wrong)


def test_photos_as_people_have_them_are_read_alike(tmp_path):
    source, plain = tmp_path / "in", photo("star")
    source.mkdir()
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "a camera's maker"
    plain.transpose(Image.Transpose.ROTATE_90).save(source / "TURNED.JPG", exif=exif)
    pillow_heif.from_pillow(plain).save(source / "phone.heic")
    plain.save(source / "web.avif")
    plain.convert("CMYK").save(source / "print.jpeg")
    plain.convert("L").save(source / "серый 星.png")
    plain.convert("RGBA").save(source / "alpha.webp")
    Image.fromarray(np.asarray(plain.convert("L")) * np.uint16(257)).save(source / "deep.tiff")
    plain.save(source / "latin-\udce9.bmp")
    plain.resize((8400, 6300), Image.Resampling.NEAREST).save(source / "large.jpg")
    index = indexed(source)
    hits = index.search([SHAPES["star"]])
    assert sorted(hit.path for hit in hits) == sorted(map(str, source.iterdir()))
    for hit in hits:
        scale = 21 if hit.name == "large.jpg" else 1
        assert hit.size == (SIZE[0] * scale, SIZE[1] * scale)
        assert near(np.divide(hit.box, scale), box("star")), hit.name
        assert b"maker" not in index.item(hit.item).thumbnail
        assert hit.name.encode()


def test_a_drawing_finds_its_twin_among_more_than_are_matched(tmp_path, monkeypatch):
    monkeypatch.setattr("inkbus.models.retrieval.drawings.CANDIDATES", 50)
    rng = np.random.default_rng(0)
    drawn = [random_drawing(rng) for _ in range(300)]
    (tmp_path / "set.ndjson").write_text("".join(line("scrawl", each) for each in drawn))
    index = indexed(tmp_path / "set.ndjson")
    rich = [number for number, each in enumerate(drawn) if sum(np.ptp(stroke) for stroke in each) > 500]
    for number in rich[::8]:
        hit = index.search(drawn[number], 1)[0]
        assert (hit.name, hit.kind, hit.label) == (f"set.ndjson:{number + 1}", "sketch", "scrawl")
        stored, own = np.concatenate(index.item(hit.item).strokes), np.concatenate(drawn[number])
        assert stored == pytest.approx(own - own.min(0), abs=1e-3)


def test_the_photo_that_faces_as_the_drawing_does_comes_first(tmp_path):
    duck = np.array(
        [
            (0, 20),
            (25, 0),
            (45, 15),
            (40, 70),
            (150, 75),
            (185, 55),
            (160, 135),
            (40, 135),
            (15, 95),
            (22, 30),
        ]
    )
    (tmp_path / "in").mkdir()
    left = Image.new("RGB", SIZE, (150, 190, 215))
    ImageDraw.Draw(left).polygon((duck + 90).ravel().tolist(), (150, 30, 30))
    left.save(tmp_path / "in/left.jpg")
    ImageOps.mirror(left).save(tmp_path / "in/right.jpg")
    index, rng = indexed(tmp_path / "in"), np.random.default_rng(0)
    for way, sign in 5 * [("left", 1), ("right", -1)]:
        assert index.search(shaky([np.vstack([duck, duck[:1]]) * (sign, 1)], rng))[0].title == way


@pytest.mark.parametrize("photos", ["default"], indirect=True)
@pytest.mark.parametrize("by_shape", [False, True])
def test_only_what_looks_like_the_drawing_is_sure(photos, by_shape):
    def sure(strokes):
        return [hit.title for hit in photos.search(strokes, by_shape=by_shape) if hit.sure]

    assert [sure([SHAPES[shape]])[:1] for shape in SHAPES] == [[shape] for shape in SHAPES]
    assert sure([SHAPES["bottle"]]) == ["bottle"]
    assert sure(SAMPLES["sun"]) == sure(SAMPLES["umbrella"]) == []


def test_a_cat_finds_the_sample_cat_and_a_house_no_photo():
    samples = Index.open(builtin.folder("photos"))
    hits = samples.search(CAT)
    assert [(hit.name, hit.title) for hit in hits if hit.sure] == [("chelsea.png", "cat")]
    assert [hit.sure for hit in samples.search(HOUSE)] == 9 * [False]


def test_a_damaged_built_in_index_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(builtin, "_SAMPLES", {"horse.png": ("horse",)})
    (thumbnails,) = builtin.folder("photos").glob("batch-*/photos-content.bin")
    thumbnails.write_bytes(bytes(thumbnails.stat().st_size))
    samples = Index.open(builtin.folder("photos"))
    assert samples.item(samples.search(HOUSE)[0].item).thumbnail.startswith(b"\xff\xd8")


@pytest.fixture(scope="module")
def icons():
    return Index.open(builtin.folder("icons"))


def test_a_name_does_not_overrule_the_shape(icons):
    rng = np.random.default_rng(0)
    marks = {"check": [[(0, 110), (70, 200), (200, 0)]], "x": [[(0, 0), (200, 200)], [(200, 0), (0, 200)]]}
    for name, strokes in marks.items():
        firsts = [icons.search(shaky(strokes, rng), 1)[0] for _ in range(10)]
        assert sum(hit.name == name and hit.sure for hit in firsts) >= 9


def test_a_scribble_is_hardly_ever_sure_of_anything(icons):
    rng, samples = np.random.default_rng(0), Index.open(builtin.folder("photos"))
    scribbles = [[rng.uniform(0, 200, (points, 2))] for points in range(30, 70, 2)]
    assert sum(any(hit.sure for hit in icons.search(each) + samples.search(each)) for each in scribbles) <= 2


def test_rough_drawings_suggest_their_icons_the_right_way_round(icons):
    for drawing, name in ("house", "house"), ("sun", "sun"), ("umbrella", "umbrella"), ("envelope", "mail"):
        assert name in [hit.name for hit in icons.search(SAMPLES[drawing], 3) if hit.sure]
    arrow = [np.array([(0, 51), (100, 49)]), np.array([(52, 0), (100, 50), (49, 100)])]
    assert icons.search(arrow)[0].name == "arrow-right"
    hit = icons.search([stroke * (-1, 1) for stroke in arrow])[0]
    assert (hit.name, hit.kind) == ("arrow-left", "icon")
    assert "<svg" in icons.item(hit.item).svg


@pytest.mark.parametrize("seed", range(3))
def test_the_scan_equals_a_matrix_product(tmp_path, seed):
    rng = np.random.default_rng(seed)
    vectors, biases = rng.normal(0, 3, (40, folder.REGIONS, 192)), rng.normal(0, 5, (40, folder.REGIONS))
    every = folder.layouts(folder.IndexManifest(folder.FORMAT, "default", None, {}, ()))["photos"]
    layout = {name: every[name] for name in ("coarse", "fine", "terms")}
    with ExitStack() as stack:
        writer = TableWriter(tmp_path / "t", layout, stack)
        for each in zip(vectors, biases, strict=True):
            writer.append(scan.stored(*each))
    table, query = Table(tmp_path / "t", layout, 40), rng.normal(size=192).astype(np.float32)
    assert scan.products(table, np.arange(40), query) == pytest.approx(vectors @ query, abs=2)
    few = np.array([31, 2, 39])
    assert np.array_equal(table.take("fine", few), table["fine"][few])
    leading = (vectors[..., :64] @ query[:64] + biases).max(1)
    chosen = scan.candidates(table, query, 10)
    assert len(chosen) == 10
    assert leading[chosen].min() > np.delete(leading, chosen).max() - 2


@needs_data
def test_real_sketches_find_and_locate_real_objects(tmp_path):
    root = DATA / "photos/ethz"
    build([file for each in sorted(root.glob("*/")) for file in sorted(each.iterdir())[:3]], tmp_path)
    index, truths = Index.open(tmp_path), json.loads((root / "boxes.json").read_text())
    right = []
    for drawing in public("valid", 4):
        if (root / drawing.label).is_dir():
            hit = index.search(drawing.strokes, 1)[0]
            boxes = truths.get(f"{drawing.label}/{hit.name}", []) if f"/{drawing.label}/" in hit.path else []
            right.append(any(near(hit.box, truth, 0.15 * max(hit.size)) for truth in boxes))
    assert np.mean(right) > 0.5  # A fifth of the photos are of the right thing.
