"""The bag of visual words (section 2.3): a k-means codebook, and equation 2 between two maps' words."""

import warnings

import numpy as np

from inkbus.models.arrays import Floats, Words
from inkbus.models.jit import kernel

SAMPLES_PER_WORD = 30


class RegionCodebook:
    def __init__(self, centres: Floats) -> None:
        self.centres = centres
        self._halves = (centres**2).sum(1) / 2
        spread = centres - centres.mean(0)
        self._normalised = spread / (np.linalg.norm(spread, axis=1, keepdims=True) + np.float32(1e-12))

    @classmethod
    def learn(cls, descriptors: Floats, size: int) -> "RegionCodebook":
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        some = descriptors[np.random.default_rng(0).permutation(len(descriptors))[: SAMPLES_PER_WORD * size]]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Plain photos repeat.
            means = KMeans(min(size, len(some)), init="random", max_iter=12, n_init=1, random_state=0).fit(
                some
            )
        return cls(means.cluster_centers_)

    def words(self, descriptors: Floats) -> Words:
        """The nearest word to each of (..., points, width) descriptors, sorted within a map."""
        nearness = descriptors.reshape(-1, descriptors.shape[-1]) @ self.centres.T
        nearness -= self._halves
        return np.sort(nearness.argmax(1).reshape(descriptors.shape[:-1]).astype(np.uint16))

    def similarities(self, sketch: Words, maps: Words) -> Floats:
        """Σᵢ Σⱼ ωᵢⱼ min(Hˢ(i), Hᴵ(j)) for each of (maps, points) words, with ωᵢⱼ = 1 - |wordᵢ - wordⱼ|.

        The paper leaves open how words are normalised. Here they are centred and of length 1, and unlike
        words weigh 0 rather than less, since negative weights favour maps with few words.
        """
        used, counts = np.unique(sketch, return_counts=True)
        cosines = self._normalised[used] @ self._normalised.T
        likeness = 1 - np.sqrt((2 - 2 * cosines).clip(0, 1))
        # A map's bin can have only so many heights, so the sum over the sketch's bins is made once for each.
        heights = np.arange(maps.shape[1] + 1) / maps.shape[1]
        worth = likeness.T @ np.minimum(counts[:, None] / len(sketch), heights).astype(np.float32)
        return _totals(maps, worth)


@kernel
def _totals(maps: Words, worth: Floats) -> Floats:
    out = np.zeros(len(maps), np.float32)
    for m in range(len(maps)):
        start = 0
        for i in range(1, maps.shape[1] + 1):
            if i == maps.shape[1] or maps[m, i] != maps[m, start]:
                out[m] += worth[min(maps[m, start], len(worth) - 1), i - start]
                start = i
    return out
