import numpy as np
import pytest
from PIL import Image, ImageOps

from inkbus.models import InkError
from inkbus.models.ink.pictures import open_picture


def flag():
    """Mid-grey, with a black corner."""
    image = Image.new("RGB", (400, 200), (128, 128, 128))
    image.paste((0, 0, 0), (0, 0, 100, 100))
    image.paste((255, 255, 255), (300, 100, 400, 200))
    return image


def differs(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.jpg", "RGB"), ("a.jpg", "CMYK"), ("a.jpg", "L"), ("a.png", "P"), ("a.png", "LA"),
        ("a.png", "I;16"), ("a.tif", "I;16"), ("a.tif", "F"), ("a.tif", "CMYK"), ("a.webp", "RGBA"),
        ("a.bmp", "RGB"), ("a.gif", "L"),
    ],
)  # fmt: skip
def test_every_format_and_mode_looks_the_same(tmp_path, name, mode):
    grey = np.asarray(flag().convert("L"))
    deep = {"I;16": grey.astype(np.uint16) * 257, "F": grey.astype(np.float32) / 255}
    image = Image.fromarray(deep[mode]) if mode in deep else flag().quantize().convert(mode)
    image.save(tmp_path / name)
    small, size = open_picture(tmp_path / name, 100)
    assert (small.mode, small.size, size) == ("RGB", (100, 50), (400, 200))
    assert differs(small, flag().resize((100, 50))) < 2


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_a_turned_camera_is_set_upright(tmp_path, name):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        flag().save(tmp_path / name, exif=exif)
        with Image.open(tmp_path / name) as stored:
            upright = ImageOps.exif_transpose(stored)
        small, size = open_picture(tmp_path / name, 100)
        assert size == upright.size == ((200, 400) if orientation > 4 else (400, 200))
        assert differs(small, upright.resize((size[0] // 4, size[1] // 4))) < 2


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
def test_transparency_shows_the_ink(tmp_path, ink, paper):
    image = Image.new("LA", (20, 20), (ink, 0))
    image.paste((ink, 255), (5, 5, 10, 10))
    image.save(tmp_path / "a.png")
    shown, _ = open_picture(tmp_path / "a.png", 100)
    assert (shown.size, shown.getpixel((7, 7)), shown.getpixel((0, 0))) == (
        (20, 20),
        (ink,) * 3,
        (paper,) * 3,
    )


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.bmp", "a.gif"])
def test_a_cut_picture_is_named(tmp_path, name):
    Image.effect_noise((200, 200), 50).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InkError, match=f"{name}: the picture cannot be read: ."):
        open_picture(path, 100)


def test_other_formats_are_not_decoded(tmp_path):
    flag().save(tmp_path / "a.png", "PPM")
    with pytest.raises(InkError, match=r"a\.png: not a PNG, JPEG"):
        open_picture(tmp_path / "a.png", 100)
