"""Finding the paper of a picture, with its light and shadows, so that what differs from it can be ink."""

import numpy as np
from PIL import Image, ImageChops, ImageOps
from scipy import ndimage
from skimage.morphology import convex_hull_image

from inkbus.models.arrays import Bytes, Mask

SHARP = 24
"""Of 255, across three coarse pixels. A filled shape's edge is steeper, and a soft shadow's is not."""
DEEPEST_SHADOW = 0.3
"""The share of the paper's light that is left in it. What is darker is a table, or a scanner's lid."""
BORDER = 0.07
"""The share of the picture, at each side, that a scanner's edge or a dark corner stays within."""

_COARSE = 192
"""Pixels across the picture, when its lighting is estimated."""
_WINDOW = 17
"""A line is narrower than this."""
_RIM = np.pad(np.zeros((_COARSE - 2, _COARSE - 2), bool), 1, constant_values=True)

Box = tuple[int, int, int, int]


def difference(picture: Image.Image) -> tuple[Image.Image, Box]:
    """How far each channel is from the paper, as it would be in even light; and where the page lies."""
    coarse = np.asarray(picture.resize((_COARSE, _COARSE), Image.Resampling.BOX))
    if not _is_ink_dark(coarse):
        picture, coarse = ImageOps.invert(picture), 255 - coarse
    closed = ndimage.grey_closing(coarse, (_WINDOW, _WINDOW, 1))
    page = _page(coarse, (closed - coarse).max(axis=2))
    paper = _without_fills(closed if page is None else _spread(closed, page))
    if page is None:
        page = np.ones_like(_RIM)
        # Thin lines that are lighter than the paper do not make it uneven.
        plain = ndimage.grey_opening(paper, (_WINDOW, _WINDOW, 1))
        if np.ptp(plain, axis=(0, 1)).max() <= 4:
            flat = Image.new("RGB", picture.size, tuple(plain[0, 0]))
            return ImageChops.difference(picture, flat), (0, 0, *picture.size)
    # The darker side of each step is taken, so that a shadow's own edge is no line.
    paper = ndimage.minimum_filter(paper * page[..., None], (5, 5, 1))
    darker = ImageChops.subtract(_enlarged(paper, picture), picture)
    light = paper.max(axis=2) / max(1, np.percentile(paper.max(axis=2)[page], 95))
    gain = _enlarged((64 / light.clip(DEEPEST_SHADOW, 1)).astype(np.uint8), picture)
    evened = np.asarray(darker, np.uint16) * np.asarray(gain)[..., None] >> 6
    rows, columns = ndimage.find_objects(page.view(np.uint8))[0]
    (left, right), (top, bottom) = (
        (span.start * side // _COARSE, -(-span.stop * side // _COARSE))
        for span, side in zip((columns, rows), picture.size, strict=True)
    )
    box = left, top, right, bottom
    return Image.fromarray(evened.clip(max=255).astype(np.uint8)).crop(box), box


def inner_part(picture: Bytes) -> tuple[slice, ...]:
    return tuple(slice(int(BORDER * side), side - int(BORDER * side)) for side in picture.shape[:2])


def _enlarged(coarse: Bytes, picture: Image.Image) -> Image.Image:
    return Image.fromarray(coarse).resize(picture.size, Image.Resampling.BILINEAR)


def _is_ink_dark(coarse: Bytes) -> bool:
    """It is on a white ground. Otherwise it is whichever stands out more from the median round it."""
    grey = coarse.mean(axis=2)
    edge = np.median(grey[_RIM])
    sparse = grey[1::4, 1::4]
    around = ndimage.median_filter(sparse, 5).repeat(4, axis=0).repeat(4, axis=1)
    # Only what is narrow counts, or the edge of a page on a table would.
    dark = np.minimum(ndimage.grey_closing(grey, 9), around) - grey
    light = grey - np.maximum(ndimage.grey_opening(grey, 9), around)
    dark, light = (float((side.clip(0, 100) ** 2).sum()) + 3e5 for side in (dark, light))
    return bool(edge > 235 or dark * (3 if max(edge, np.median(grey)) > 110 else 1 / 3) > light)


def _page(coarse: Bytes, lines: Bytes) -> Mask | None:
    """A sheet on a table is large, light and convex. Its edge is sharp, and is no drawn line."""
    if (
        np.percentile(coarse[_RIM], 10, axis=0) > 0.75 * np.percentile(coarse[::4, ::4], 80, axis=(0, 1))
    ).all():
        return None
    # Padded with itself, a sliver of table at the picture's edge is too wide to be taken for a line.
    padded = np.pad(coarse, ((_WINDOW, _WINDOW), (_WINDOW, _WINDOW), (0, 0)), "edge")
    closed = ndimage.grey_closing(padded, (_WINDOW, _WINDOW, 1))[_WINDOW:-_WINDOW, _WINDOW:-_WINDOW]
    colours = closed + np.float32(8)
    light = colours.max(axis=2)
    brightest = np.median(colours[light >= np.percentile(light[24:-24, 24:-24], 80)], axis=0)
    # A shadow darkens the paper and leaves its hue.
    has_hue = np.abs(colours / light[..., None] - brightest / brightest.max()).max(axis=2) < 0.2
    for darkest in DEEPEST_SHADOW, 0.75:
        regions, count = ndimage.label(has_hue & (light > darkest * brightest.max()))
        sheet = regions == np.bincount(regions.ravel())[1:].argmax() + 1 if count else regions > 0
        if sheet.mean() < 0.2 or sheet[_RIM].mean() > (0.9 if darkest == DEEPEST_SHADOW else 0.15):
            continue
        sheet = ndimage.binary_fill_holes(sheet)
        inner = ndimage.minimum_filter(sheet, 5)
        rim = ndimage.maximum_filter(sheet, 5) & ~inner
        is_sharp = ndimage.morphological_gradient(closed, (7, 7, 1)).max(axis=2)[rim] > SHARP
        is_drawn = ndimage.maximum_filter(lines > 2 * SHARP, 3)[rim]
        is_used = (lines[inner] > SHARP / 2).sum() > 10  # Or else it is a light silhouette.
        is_sheet = is_used and is_sharp.mean() > 0.7 and is_drawn.mean() < 0.4
        if is_sheet and sheet.sum() > 0.95 * convex_hull_image(sheet).sum():
            return np.asarray(inner)
    return None


def _without_fills(closed: Bytes) -> Bytes:
    """Under a filled shape, the paper is as it is nearby."""
    is_smooth = ndimage.morphological_gradient(closed, (3, 3, 1)).max(axis=2) <= SHARP
    if is_smooth.all():
        return closed
    regions, count = ndimage.label(is_smooth)
    sums = [np.bincount(regions.ravel(), channel.ravel()) for channel in closed.transpose(2, 0, 1)]
    colours = np.column_stack(sums) / np.bincount(regions.ravel()).clip(1)[:, None]
    # Shadows come in from the picture's edge. So may a filled shape, but it is darker and covers no corner.
    is_paper = np.zeros(count + 1, bool)
    is_paper[regions[_RIM]] = True
    is_paper &= (colours >= DEEPEST_SHADOW * np.percentile(closed[_RIM], 75, axis=0)).all(axis=1)
    is_paper[regions[:: _COARSE - 1, :: _COARSE - 1]] = True
    # Inside a scanner's dark edge, the paper does not reach the picture's.
    middle = regions[inner_part(closed)]
    is_framed = np.bincount(middle.ravel(), minlength=count + 1) > 0.95 * middle.size
    is_paper |= is_framed & (colours.mean(axis=1) > closed[_RIM].mean())
    is_paper[0] = False
    steps = ndimage.label(~is_paper[regions])[0]
    is_shadow_edge = np.isin(steps, steps[_RIM]) & ~ndimage.maximum_filter(is_smooth & (steps > 0), 7)
    return _spread(closed, (steps == 0) | is_shadow_edge) if is_paper.any() else closed


def _spread(colours: Bytes, is_known: Mask) -> Bytes:
    nearest = ndimage.distance_transform_edt(~is_known, return_distances=False, return_indices=True)
    return np.asarray(colours[tuple(nearest)])
