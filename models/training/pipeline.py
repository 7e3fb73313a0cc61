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
from inkbus.models.training.balance import balanced
from inkbus.models.training.basis import Basis
from inkbus.models.training.calibration import FIRST_GAINS, calibrate
from inkbus.models.training.priors import toward_head, with_costs
from inkbus.models.training.prototypes import learn_prototypes
from inkbus.models.training.samples import Samples, draw, evenly
from inkbus.models.training.scribbles import scribbles
from inkbus.models.training.split import Split
from inkbus.models.training.stages import random_shares
from inkbus.models.training.svm import fit_svms

DESCRIPTOR = Hog()
SHORTLIST = 5
VARIATION = Variation(warp=0.8, pen=0.4)
"""Without mirror images, which may be another label."""
COPIES, FEWEST, PLENTY = 2, 100, 700
"""A label gets `COPIES` finished samples a drawing, but at least `FEWEST`, and no copies past `PLENTY`."""
UNFINISHED = 0.8
"""Samples cut short, for each finished one."""
COST, COST_ALONE = 12.0, 200.0
"""For the SVMs, with an encoder and without. An encoder has seen the drawings, so less is better."""


def train(data: Split, encoder: Encoder | None, seed: int = 0, progress: Progress = silent) -> Model:
    rng, labels = np.random.default_rng(seed), len(data.labels)
    vectoriser = Vectoriser(DESCRIPTOR, encoder)
    samples, noise = draw_samples(data, rng)
    basis = Basis.fit(samples, vectoriser)
    vectors = basis.of([samples, noise], vectoriser, progress)
    classes = np.concatenate([samples.classes(labels), noise.classes(labels)])
    svms = fit_svms(vectors, classes, labels, COST if encoder else COST_ALONE, progress)
    vectors, classes = vectors[: len(samples.chosen)], classes[: len(samples.chosen)]
    svms = balanced(svms, vectors, classes)
    if encoder and (head := encoder.head(data.labels)) is not None:
        svms = toward_head(svms, head)
    prototypes = learn_prototypes(samples, vectors, svms, DESCRIPTOR, seed, progress)

    ranking = FusedRanking(prototypes, SHORTLIST, FIRST_GAINS)
    percentiles = Percentiles(np.zeros((labels, QUANTILES), np.float32))
    recogniser = Recogniser(data.labels, vectoriser, with_costs(svms).as_filter(basis), ranking, percentiles)
    progress("Calibrating", 0, None)
    return Model(calibrate(recogniser, ranking, data, rng))


def draw_samples(data: Split, rng: np.random.Generator) -> tuple[Samples, Samples]:
    """Of the drawings, evenly by label and in random order; and of scribbles."""
    corpus, drawings = data.corpus, len(data.learned) // len(data.labels)
    each = max(FEWEST, min(COPIES * drawings, PLENTY), drawings)
    finished = evenly(corpus, data.learned, each, rng)
    begun = evenly(corpus, data.learned[corpus.primary[data.learned]], int(UNFINISHED * each), rng)
    shares = np.concatenate([np.ones(len(finished)), random_shares(corpus, begun, 1.0, rng)])
    samples = Samples(corpus, np.concatenate([finished, begun]), shares, VARIATION, int(rng.integers(2**30)))
    count = 3 * min(each, PLENTY)
    noise = draw(scribbles(count, 2 * len(data.labels), rng), np.arange(count), 0.0, VARIATION, rng)
    return samples.take(rng.permutation(len(shares))), noise
