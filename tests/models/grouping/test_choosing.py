from functools import cache

import numpy as np
import pytest

from inkbus.models import ModelError
from inkbus.models.grouping.choosing import best_cover
from inkbus.models.grouping.weights import load_weights


@pytest.mark.parametrize("seed", range(20))
def test_the_cover_is_the_best_that_trying_them_all_finds(seed):
    rng, everything = np.random.default_rng(seed), 2**8 - 1
    masks = [1 << member for member in range(8)] + rng.integers(1, everything, 12).tolist()
    values = [rng.normal(0.3, 0.5) * mask.bit_count() for mask in masks]

    @cache
    def best(left):
        fits = [
            value + best(left ^ mask) for mask, value in zip(masks, values, strict=True) if not mask & ~left
        ]
        return max(fits, default=0)

    chosen = best_cover(list(zip(masks, values, range(20), strict=True)))
    assert sum(masks[i] for i in chosen) == everything
    assert sum(masks[i].bit_count() for i in chosen) == 8
    assert sum(values[i] for i in chosen) == pytest.approx(best(everything))


def test_weights_of_another_format_are_refused(tmp_path):
    np.savez(tmp_path / "new.npz", format=2)
    with pytest.raises(ModelError, match="format 2"):
        load_weights(tmp_path / "new.npz")
