import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from inkbus.models.papers.self_similarity import NOISE, _log_polar, self_similarity


@pytest.mark.parametrize(
    ("patch", "radius", "angles", "radii"), [(5, 40, 12, 5), (5, 20, 3, 12), (3, 9, 8, 2)]
)
def test_it_is_the_stretched_best_likeness_of_each_bin(patch, radius, angles, radii):
    rng = np.random.default_rng(0)
    image, points = rng.integers(256, size=(50, 70), dtype=np.uint8), np.array([(0, 0), (49, 69), (20, 31)])
    patches = sliding_window_view(np.pad(image.astype(float), radius + patch // 2), (patch, patch))
    bins = _log_polar(radius, angles, radii)
    for (y, x), found in zip(
        points, self_similarity(image, points, patch, radius, angles, radii), strict=True
    ):
        near = patches[y : y + 2 * radius + 1, x : x + 2 * radius + 1]
        ssd = ((near - near[radius, radius]) ** 2).sum((2, 3))
        surface = np.exp(-ssd / max(NOISE, ssd[radius - 1 : radius + 2, radius - 1 : radius + 2].max()))
        best = np.array([surface[bins == b].max() for b in range(angles * radii)])
        np.testing.assert_allclose(found, (best - best.min()) / np.ptp(best), atol=1e-4)


def test_a_line_recurs_along_itself_and_a_blank_patch_says_nothing():
    image = np.zeros((200, 200), np.uint8)
    image[50] = 255
    line, blank = self_similarity(image, [(50, 100), (150, 100)], 5, 40, 12, 5).reshape(2, 5, 12)
    assert ((line > 0.5) == np.isin(np.arange(12), (0, 6))).all()
    assert not blank.any()
    with pytest.raises(ValueError, match="outside the image"):
        self_similarity(image, [(0, 200)], 5, 40, 12, 5)
