"""Opening a picture, of a drawing or a photo, as a viewer would show it."""

import struct
import warnings
from os import PathLike
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from inkbus.models.errors import InkError

MAX_PIXELS = 120_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")

Size = tuple[int, int]

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

_DAMAGE = OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError, RuntimeError, struct.error
_TOO_LARGE = f"the picture has more than {MAX_PIXELS // 10**6} megapixels"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation. `ImageOps.exif_transpose` also rewrites the EXIF block, and fails on damaged ones."""


def open_picture(path: str | PathLike[str], longest: int) -> tuple[Image.Image, Size]:
    """The upright picture in RGB, shrunk to `longest` pixels if it is larger, and its full upright size."""
    try:
        return decode(path, longest)
    except InkError as error:
        raise InkError(f"{path}: {error}") from None


def decode(source: str | PathLike[str] | BinaryIO, longest: int) -> tuple[Image.Image, Size]:
    try:
        # Pillow warns of sizes that are checked here, and of metadata that is not used.
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as image:
            return _shown(image, longest)
    except InkError:
        raise
    except Image.DecompressionBombError:
        raise InkError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InkError(
            "not a PNG, JPEG, WebP, TIFF, BMP, GIF, HEIC or AVIF picture, or its start is damaged"
        ) from None
    except _DAMAGE as error:
        raise InkError(f"the picture cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _shown(image: Image.Image, longest: int) -> tuple[Image.Image, Size]:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise InkError(_TOO_LARGE)
    scale = min(1, longest / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    drafted = image.draft(None, size)
    image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    small = _eight_bits(image).resize(size, Image.Resampling.BICUBIC, drafted and drafted[1], reducing_gap=2)
    small = _on_paper(small.convert("RGBA")) if small.has_transparency_data else small.convert("RGB")
    small.info.clear()
    if orientation not in _UPRIGHT:
        return small, (width, height)
    return small.transpose(_UPRIGHT[orientation]), (height, width) if orientation > 4 else (width, height)


def _eight_bits(image: Image.Image) -> Image.Image:
    """In a mode that can be shrunk smoothly."""
    if image.mode.startswith(("I", "F")):
        # Pillow clips deep greys to 255. Scanners and cameras often fill only 10 to 14 of the 16 bits.
        values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
        values *= 255 / max(float(values.max()), 1 if image.mode == "F" else 255)
        return Image.fromarray(values.clip(0, 255, out=values).round(out=values).astype(np.uint8))
    if image.has_transparency_data:
        return image if image.mode in ("RGBA", "LA") else image.convert("RGBA")
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _on_paper(image: Image.Image) -> Image.Image:
    """On white, unless all that shows is so light that it was meant for a dark page."""
    cover = np.asarray(image.getchannel("A"))
    dark = np.asarray(image.convert("L")) < 170
    shade = 255 if cover[dark].sum() >= 0.002 * cover.sum() else 0
    paper = Image.new("RGB", image.size, (shade, shade, shade))
    paper.paste(image, mask=image)
    return paper
