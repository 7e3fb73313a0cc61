"""The filter's vectors as its SVMs learn from them, a signed byte a value.

The pooled star graph is whitened and shortened, since its bins move together. The encoder's code
is left as it is: half of it is zeros, which liblinear skips, and whitening it lost accuracy.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.linalg import block_diag
from sklearn.decomposition import PCA

from inkbus.models.arrays import Bytes, Floats, SignedBytes
from inkbus.models.features.vector import Vectoriser
from inkbus.models.progress import Progress
from inkbus.models.training.samples import Samples
from inkbus.models.workers import Workers

COMPONENTS, COMPONENTS_ALONE = 24, 160
"""Of the pooled star graph, beside a code and without one."""
SPREAD = 8.0
"""Each component's standard deviation: about that of a value of the code."""
_FITTED_CHUNKS = 5


@dataclass(frozen=True)
class Basis:
    centre: Floats
    matrix: Floats

    @classmethod
    def fit(cls, samples: Samples, vectoriser: Vectoriser) -> "Basis":
        graph_only, code = Vectoriser(vectoriser.descriptor, None), vectoriser.width - vectoriser.pooled_width
        pooled = np.concatenate(
            [_vectors(part, graph_only) for part in islice(samples.chunks(), _FITTED_CHUNKS)]
        )
        size = min(COMPONENTS if code else COMPONENTS_ALONE, *pooled.shape)
        pca = PCA(size, svd_solver="covariance_eigh").fit(pooled.astype(np.float64))
        # One level of a byte is noise, and must not be magnified.
        whitening = SPREAD * pca.components_.T / np.sqrt(pca.explained_variance_ + 1.0)
        centre, matrix = np.pad(pca.mean_, (0, code)), block_diag(whitening, np.eye(code))
        return cls(centre.astype(np.float32), matrix.astype(np.float32))

    def of(
        self, sets: list[Samples], vectoriser: Vectoriser, workers: Workers, progress: Progress
    ) -> SignedBytes:
        """The vectors of some sets of samples, one set after another."""
        chunks = [chunk for samples in sets for chunk in samples.chunks()]
        out, done = np.empty((sum(len(each.chosen) for each in sets), self.matrix.shape[1]), np.int8), 0
        for vectors in workers.map(_project, (self, vectoriser, chunks), range(len(chunks))):
            out[done : done + len(vectors)] = vectors
            done += len(vectors)
            progress("Encoding the samples", done, len(out))
        return out


def _project(shared: tuple[Basis, Vectoriser, list[Samples]], chunk: int) -> SignedBytes:
    basis, vectoriser, chunks = shared
    values = (_vectors(chunks[chunk], vectoriser) - basis.centre) @ basis.matrix
    return np.asarray(np.rint(values).clip(-127, 127), np.int8)


def _vectors(samples: Samples, vectoriser: Vectoriser) -> Bytes:
    return np.stack([vectoriser(field, vectoriser.descriptor(field)) for field in samples.fields()])
