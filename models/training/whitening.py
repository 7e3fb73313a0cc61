"""The filter's vectors as its SVMs learn from them: decorrelated, shortened, and a byte a value."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

import numpy as np
from scipy.linalg import block_diag
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

from inkbus.models.arrays import Bytes, Floats, SignedBytes
from inkbus.models.features.vector import Vectoriser
from inkbus.models.progress import Progress
from inkbus.models.training.samples import Samples

STEP = 1 / 24
"""One level of a whitened vector, in standard deviations."""
CODE_COMPONENTS, GRAPH_COMPONENTS = 320, 32
_FITTED_CHUNKS = 10


@dataclass(frozen=True)
class Whitening:
    centre: Floats
    matrix: Floats

    @classmethod
    def fit(cls, samples: Samples, noise: Samples, vectoriser: Vectoriser) -> "Whitening":
        """The star graph's part and the encoder's are reduced apart, since their units differ."""
        chunks = [*islice(samples.chunks(), _FITTED_CHUNKS), noise.take(slice(100))]
        values = np.concatenate([_vectors(chunk, vectoriser) for chunk in chunks]).astype(np.float32)
        if vectoriser.encoder is None:
            edges, sizes = [0, vectoriser.width], [CODE_COMPONENTS]
        else:
            edges, sizes = [0, vectoriser.pooled_width, vectoriser.width], [GRAPH_COMPONENTS, CODE_COMPONENTS]
        blocks = []
        for (start, stop), size in zip(pairwise(edges), sizes, strict=True):
            pca = PCA(min(size, stop - start, len(values)), svd_solver="covariance_eigh")
            pca.fit(values[:, start:stop].astype(np.float64))
            # One level of a byte is noise, and must not be magnified.
            blocks.append(pca.components_.T / np.sqrt(pca.explained_variance_ + 1.0))
        return cls(values.mean(0), block_diag(*blocks).astype(np.float32))

    def of(self, sets: list[Samples], vectoriser: Vectoriser, progress: Progress) -> SignedBytes:
        """The whitened vectors of some sets of samples, one set after another."""
        chunks = [chunk for samples in sets for chunk in samples.chunks()]
        edges = [0, *accumulate(len(chunk.chosen) for chunk in chunks)]
        out = np.empty((edges[-1], self.matrix.shape[1]), np.int8)

        def fill(i: int) -> int:
            levels = (_vectors(chunks[i], vectoriser) - self.centre) @ self.matrix / np.float32(STEP)
            out[edges[i] : edges[i + 1]] = np.rint(levels).clip(-127, 127)
            return edges[i + 1]

        with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
            for done in pool.map(fill, range(len(chunks))):
                progress("Encoding the samples", done, len(out))
        return out


def _vectors(samples: Samples, vectoriser: Vectoriser) -> Bytes:
    return np.stack([vectoriser(field, vectoriser.descriptor(field)) for field in samples.fields()])
