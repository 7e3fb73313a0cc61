"""Indexes of format 1 must open in every release, so format-1.zip is never made again.

It holds one index by each method, of model-made photos and drawings. To keep it small, their projection is
rounded and stands once, the codebook has 32 words, and the encoder is left out. When the default model gets
a new encoder, move the old one here.
"""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkbus.models.recognition.model import DEFAULT_FOLDER
from inkbus.models.retrieval import Index, summary
from inkbus.models.retrieval.batches import held_in
from inkbus.models.retrieval.folder import read_manifest
from tests.support.drawings import HOUSE
from tests.support.photos import SHAPES, SIZE, box, near


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), root)
    shutil.copy(root / "default/projection.npy", root / "paper")
    for method in "default", "paper":
        shutil.copy(DEFAULT_FOLDER / "encoder.onnx", root / method)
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


def test_an_update_knows_which_files_it_holds(stored):
    held = held_in(stored / "default", read_manifest(stored / "default"))
    rows = {
        file.location.name: (source.kind, source.start, source.stop) for file, (source, _) in held.items()
    }
    assert rows == {
        "bottle.jpg": ("photo", 0, 1),
        "star.jpg": ("photo", 1, 2),
        "ring.svg": ("icon", 0, 1),
        "set.ndjson": ("sketch", 1, 3),
    }
