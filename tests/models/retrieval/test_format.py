"""Indexes of format 1 must open in every release, so format-1.zip is never made again.

It holds one index by each method, of model-made photos and drawings. To keep it small, their projection is
rounded and stands once, the codebook has 32 words, and the encoder, which is 0.2.0's, lies beside it.
"""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkbus.models import Model
from inkbus.models.retrieval import Index, IndexFolderError, summary
from inkbus.models.retrieval.build import Changes, PhotoModelWish, build
from tests.support.drawings import HOUSE, line
from tests.support.photos import SHAPES, SIZE, box, near, photo


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), root)
    shutil.copy(root / "default/projection.npy", root / "paper")
    for method in "default", "paper":
        shutil.copy(Path(__file__).with_name("format-1-encoder.onnx"), root / method / "encoder.onnx")
    return root


@pytest.mark.parametrize(("method", "score"), [("default", 0.867), ("paper", 0.712)])
def test_its_photos_are_found_and_located(stored, method, score):
    index = Index.open(stored / method)
    hit = index.search([SHAPES["star"]])[0]
    assert (hit.path, hit.name, hit.kind, hit.size) == ("in/star.jpg", "star.jpg", "photo", SIZE)
    assert hit.score == pytest.approx(score, abs=0.03)
    assert near(hit.box, box("star"))
    assert Image.open(io.BytesIO(index.item(hit.item).thumbnail)).size == (320, 240)


def test_its_drawings_are_found_and_fetched(stored):
    assert summary(stored / "default") == (5, ("icon", "photo", "sketch"))
    index = Index.open(stored / "default")
    hits = index.search(HOUSE)
    assert (hits[0].name, hits[0].label) == ("set.ndjson:1", "house")
    assert hits[0].score == pytest.approx(0.794, abs=0.03)
    points = np.concatenate(HOUSE)
    assert np.array_equal(np.concatenate(index.item(hits[0].item).strokes), points - points.min(0))
    (ring,) = (hit for hit in hits if hit.kind == "icon")
    assert '<circle r="9"' in index.item(ring.item).svg


@pytest.mark.parametrize("method", ["default", "paper"])
def test_an_update_keeps_its_items_its_encoder_and_its_method(stored, tmp_path, monkeypatch, method):
    index, source = shutil.copytree(stored / method, tmp_path / "index"), tmp_path / "new"
    source.mkdir()
    photo("triangle").save(source / "triangle.jpg")
    (source / "twin.ndjson").write_text(line("twin", HOUSE))
    before = Index.open(index)
    old = {hit.item: hit for hit in before.search(HOUSE)}
    files = len({hit.path for hit in old.values()})
    monkeypatch.setattr(Model, "load", pytest.fail)
    changes = build([source], index, photo_model=PhotoModelWish("not/wanted"))
    assert changes == Changes(2, 0, 0, 0, 0, len(old) + 2, kept=files)
    after = Index.open(index)
    new = {hit.item: hit for hit in after.search(HOUSE)}
    assert [after.item(item).thumbnail for item in old] == [before.item(item).thumbnail for item in old]
    drawn = [item for item in old if old[item].kind != "photo"]
    assert [new[item] for item in drawn] == [old[item] for item in drawn]
    if method == "default":
        scores = {hit.label: hit.score for hit in new.values()}
        assert scores["twin"] == scores["house"]
        assert after.search([SHAPES["triangle"]], 9)[0].name == "triangle.jpg"


def test_a_zeroed_column_is_found_without_checksums(stored, tmp_path):
    index = shutil.copytree(stored / "default", tmp_path / "index")
    columns = [file for file in index.glob("batch-*/*.bin") if file.stat().st_size]
    assert len(columns) == 19
    for file in columns:
        sound = file.read_bytes()
        file.write_bytes(bytes(len(sound)))
        with pytest.raises(IndexFolderError, match="again to mend it"):
            summary(index, thorough=True)
        file.write_bytes(sound)
