"""From labelled drawings to a model: the category filter, then the prototypes, then calibration."""

import numpy as np

from inkbus.models.features.encoder import Encoder
from inkbus.models.features.hog import Hog
from inkbus.models.features.vector import Vectoriser
from inkbus.models.matching.confidence import QUANTILES, Percentiles
from inkbus.models.matching.ranking import FusedRanking
from inkbus.models.model import Model
from inkbus.models.progress import Progress, silent
from inkbus.models.recogniser import Recogniser
from inkbus.models.training.augment import Variation
from inkbus.models.training.calibration import calibrate
from inkbus.models.training.prototypes import learn_prototypes
from inkbus.models.training.samples import draw, evenly
from inkbus.models.training.scribbles import scribbles
from inkbus.models.training.split import Split
from inkbus.models.training.svm import fit_svms
from inkbus.models.training.whitening import Whitening

DESCRIPTOR = Hog()
SHORTLIST = 5
VARIATION = Variation(warp=0.8, pen=0.4)
"""Without mirror images, which may be another label."""
UNFINISHED = 0.45
COPIES, FEWEST, PLENTY = 3, 200, 1000
"""A label gets `COPIES` samples of each drawing, or `FEWEST` if that is more. Past `PLENTY`, it needs no copies."""


def train(data: Split, encoder: Encoder | None, seed: int = 0, progress: Progress = silent) -> Model:
    rng, labels = np.random.default_rng(seed), len(data.labels)
    vectoriser = Vectoriser(DESCRIPTOR, encoder)
    drawings = len(data.learned) // labels
    per_label = max(FEWEST, min(COPIES * drawings, PLENTY), drawings)
    samples = draw(data.corpus, evenly(data.corpus, data.learned, per_label, rng), UNFINISHED, VARIATION, rng)
    count = 2 * min(per_label, PLENTY)
    noise = draw(scribbles(count, 2 * labels, rng), np.arange(count), 0.0, VARIATION, rng)

    whitening = Whitening.fit(samples, noise, vectoriser)
    vectors = whitening.of([samples, noise], vectoriser, progress)
    svms = fit_svms(
        vectors, np.concatenate([samples.classes(labels), noise.classes(labels)]), labels, progress
    )
    prototypes = learn_prototypes(samples, vectors[:-count], svms, DESCRIPTOR, seed, progress)

    ranking = FusedRanking(prototypes, SHORTLIST, filter_gain=1.0, match_gain=1.0)
    percentiles = Percentiles(np.zeros((labels, QUANTILES), np.float32))
    recogniser = Recogniser(data.labels, vectoriser, svms.as_filter(whitening), ranking, percentiles)
    progress("Calibrating", 0, None)
    return Model(calibrate(recogniser, ranking, data, rng))
