"""From labelled drawings to a model: the category filter, then the prototypes, then calibration."""

import numpy as np

from inkbus.models.arrays import Indices
from inkbus.models.features.encoder import Encoder
from inkbus.models.features.hog import Hog
from inkbus.models.features.vector import Vectoriser
from inkbus.models.matching.ranking import FusedRanking, Gains
from inkbus.models.progress import Progress, silent
from inkbus.models.recognition.recogniser import Recogniser
from inkbus.models.training.augment import Variation
from inkbus.models.training.balance import balanced
from inkbus.models.training.basis import Basis
from inkbus.models.training.calibration import uncalibrated
from inkbus.models.training.corpus import Corpus
from inkbus.models.training.priors import toward_head, with_costs
from inkbus.models.training.prototypes import learn_prototypes
from inkbus.models.training.samples import Samples, draw, evenly
from inkbus.models.training.scribbles import scribbles
from inkbus.models.training.split import Split
from inkbus.models.training.stages import random_shares
from inkbus.models.training.svm import fit_svms
from inkbus.models.training.trials import Trained, run_trials
from inkbus.models.workers import Workers

DESCRIPTOR = Hog()
SHORTLIST = 5
VARIATION = Variation(warp=0.8, pen=0.4, habits=0.8)
"""Without mirror images, which may be another label."""
COPIES, FEWEST, PLENTY = 2, 100, 700
"""A label gets `COPIES` finished samples a drawing, but at least `FEWEST`, and no copies past `PLENTY`."""
UNFINISHED = 0.8
"""Samples cut short, for each finished one."""
COST, COST_ALONE = 12.0, 200.0
"""For the SVMs, with an encoder and without. An encoder has seen the drawings, so less is better."""
FIRST_GAINS = Gains(3.0, 6.0, 15.0)
_HERE = Workers()


def train(
    data: Split, encoder: Encoder | None, seed: int = 0, progress: Progress = silent, workers: Workers = _HERE
) -> Trained:
    def fitted(learned: Indices) -> Recogniser:
        return fit(data.labels, data.corpus, learned, encoder, seed, progress, workers)

    return run_trials(data, fitted, seed, progress)


def fit(
    names: tuple[str, ...],
    corpus: Corpus,
    learned: Indices,
    encoder: Encoder | None,
    seed: int = 0,
    progress: Progress = silent,
    workers: Workers = _HERE,
) -> Recogniser:
    """An uncalibrated recogniser, from the `learned` drawings of a corpus."""
    labels, vectoriser = len(names), Vectoriser(DESCRIPTOR, encoder)
    samples, noise = draw_samples(corpus, learned, labels, np.random.default_rng(seed))
    basis = Basis.fit(samples, vectoriser)
    vectors = basis.of([samples, noise], vectoriser, workers, progress)
    classes = np.concatenate([samples.classes(labels), noise.classes(labels)])
    svms = fit_svms(vectors, classes, labels, COST if encoder else COST_ALONE, workers, progress)
    vectors, classes = vectors[: len(samples.chosen)], classes[: len(samples.chosen)]
    svms = balanced(svms, vectors, classes)
    if encoder and (head := encoder.head(names)) is not None:
        svms = toward_head(svms, head)
    prototypes = learn_prototypes(samples, vectors, svms, DESCRIPTOR, seed, progress)
    ranking = FusedRanking(prototypes, SHORTLIST, FIRST_GAINS)
    return Recogniser(names, vectoriser, with_costs(svms).as_filter(basis), ranking, uncalibrated(labels))


def draw_samples(
    corpus: Corpus, learned: Indices, labels: int, rng: np.random.Generator
) -> tuple[Samples, Samples]:
    """Of the drawings, evenly by label and in random order; and of scribbles."""
    drawings = len(learned) // labels
    each = max(FEWEST, min(COPIES * drawings, PLENTY), drawings)
    finished = evenly(corpus, learned, each, rng)
    begun = evenly(corpus, learned[corpus.primary[learned]], int(UNFINISHED * each), rng)
    shares = np.concatenate([np.ones(len(finished)), random_shares(corpus, begun, 1.0, rng)])
    samples = Samples(corpus, np.concatenate([finished, begun]), shares, VARIATION, int(rng.integers(2**30)))
    count = 3 * min(each, PLENTY)
    noise = draw(scribbles(corpus, learned, count, 2 * labels, rng), np.arange(count), 0.0, VARIATION, rng)
    return samples.take(rng.permutation(len(shares))), noise
