"""The real model, on few photos. It is downloaded once, and its reading of the labels is cached."""

import shutil
import sys

import pytest
import skimage.data
from PIL import Image

from inkbus.models.photos import photo_model
from inkbus.models.photos.photo_model import DEFAULT_PHOTO_MODEL
from inkbus.models.retrieval import Index, IndexFolderError
from inkbus.models.retrieval.build import PhotoModelWish, build
from tests.support.drawings import HOUSE, line
from tests.support.photos import CAT, SHAPES, near, photo, write_photos

pytestmark = pytest.mark.skipif(not photo_model.is_installed(), reason="the extra `photos` is not installed")
USUAL = PhotoModelWish(DEFAULT_PHOTO_MODEL)
KITTEN = (400, 30, 560, 136)


def state(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != "lock"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """An index that held only a drawing at first."""
    root = tmp_path_factory.mktemp("seen")
    (root / "in").mkdir()
    (root / "house.ndjson").write_text(line("house", HOUSE))
    build([root / "house.ndjson"], root / "index", photo_model=PhotoModelWish("not/needed"))
    cat, table = Image.fromarray(skimage.data.chelsea()), Image.fromarray(skimage.data.coffee())
    cat.save(root / "in/1.jpg")
    table.save(root / "in/2.jpg")
    table.paste(cat.resize((160, 106)), KITTEN[:2])
    table.save(root / "in/3.jpg")
    photo("star").save(root / "in/4.jpg")
    build([root / "in"], root / "index", photo_model=USUAL, prune=True)
    return root


def test_a_cat_finds_both_cats_with_no_model_at_hand_and_a_house_nothing(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    index = Index.open(root / "index")
    sure = {hit.name: hit for hit in index.search(CAT) if hit.sure}
    assert sorted(sure) == ["1.jpg", "3.jpg"]
    assert near(sure["3.jpg"].box, KITTEN, 50)
    assert not any(hit.sure for hit in index.search(HOUSE))
    assert index.search([SHAPES["star"]], by_shape=True)[0].name == "4.jpg"


def test_an_update_never_mixes_two_methods(root, tmp_path, monkeypatch):
    seen, plain = shutil.copytree(root / "index", tmp_path / "seen"), tmp_path / "plain"
    source, before = write_photos(tmp_path / "in"), state(seen)
    build([source / "star.jpg"], plain)
    with pytest.raises(IndexFolderError, match="with the photo model google"):
        build([source], seen, photo_model=PhotoModelWish(None, insist=True))
    with pytest.raises(IndexFolderError, match="without a photo model"):
        build([source], plain, photo_model=USUAL._replace(insist=True))
    monkeypatch.setattr(photo_model, "is_installed", lambda: False)
    with pytest.raises(ValueError, match="needs the extra"):
        build([source], seen)
    assert state(seen) == before
    assert build([root / "in"], seen).unchanged == 4
    assert build([source], plain, photo_model=USUAL).added == 2


def test_a_model_that_cannot_be_had_leaves_all_as_it_was(root, tmp_path):
    seen, empty = shutil.copytree(root / "index", tmp_path / "seen"), tmp_path / "empty"
    empty.mkdir()
    before = state(tmp_path)
    for index in seen, tmp_path / "new":
        with pytest.raises(ValueError, match="cannot be downloaded or read"):
            build([root / "in"], index, photo_model=PhotoModelWish(str(empty), insist=True))
    assert (state(tmp_path), (tmp_path / "new").exists()) == (before, False)
