"""From labelled drawings to a model of the paper's method."""

import numpy as np

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.errors import TrainingError
from inkbus.models.features.graph import StarGraph
from inkbus.models.papers.li2013 import fitting
from inkbus.models.papers.li2013.descriptors import BinaryPatterns, PaperDescriptor, PatchHog, SelfSimilarity
from inkbus.models.papers.li2013.image import image_of
from inkbus.models.papers.li2013.rbf import RbfFilter, gram
from inkbus.models.papers.li2013.two_step import Exemplars, Tolerances
from inkbus.models.papers.li2013.vote import Ballot, Vote, VoteGains
from inkbus.models.papers.li2013.words import unit_length
from inkbus.models.progress import Progress, silent
from inkbus.models.recognition.recogniser import Recogniser
from inkbus.models.training.calibration import uncalibrated
from inkbus.models.training.corpus import Corpus
from inkbus.models.training.split import Split
from inkbus.models.training.trials import Trained, run_trials
from inkbus.models.workers import Workers

SETTINGS: dict[str, tuple[PaperDescriptor, Ballot]] = {
    "hog": (PatchHog(patch=100), Ballot(Tolerances(nearest=32, spread=130, steepness=2), shortlist=10)),
    "ssim": (SelfSimilarity(patch=140), Ballot(Tolerances(nearest=16, spread=90, steepness=3), shortlist=25)),
    "lbp": (BinaryPatterns(patch=100), Ballot(Tolerances(nearest=32, spread=45, steepness=3), shortlist=25)),
}
"""The shortlists are the paper's. `benchmarks/paper_tuning.py` chose what it leaves open."""
MAX_DRAWINGS = 25_000
"""The SVMs' kernel matrix takes four bytes for each pair of drawings."""
_CHUNK = 100


def train(data: Split, name: str, seed: int, progress: Progress, workers: Workers) -> Trained:
    """With the descriptor of that `name`. The codebook and the search use the first split alone."""
    if len(data.corpus) > MAX_DRAWINGS:
        raise TrainingError(
            f"the paper's method takes {MAX_DRAWINGS} drawings at most, and these are {len(data.corpus)}; "
            "take fewer of each label"
        )
    (descriptor, ballot), targets = SETTINGS[name], data.corpus.targets
    graphs = describe(data.corpus, descriptor, workers, progress)
    codebook, choice = fitting.learn_codebook(
        descriptor, [graphs[i] for i in data.learned], targets[data.learned], seed, workers, progress
    )
    bags = np.array([codebook.bag(graph) for graph in graphs])

    def fit(learned: Indices) -> Recogniser:
        support = unit_length(bags[learned])
        kernel = gram(support, support, choice.gamma)
        svms = fitting.fit_svms(kernel, targets[learned], choice.cost, workers, progress)
        rbf = RbfFilter(bags[learned], *svms, choice.gamma)
        vote = Vote(Exemplars.of([graphs[i] for i in learned]), targets[learned], ballot, VoteGains())
        return Recogniser(data.labels, codebook, rbf, vote, uncalibrated(len(data.labels)), image_of)

    return run_trials(data, fit, seed, progress)


def describe(
    corpus: Corpus, descriptor: PaperDescriptor, workers: Workers, progress: Progress = silent
) -> list[StarGraph]:
    """Each drawing's star graph."""
    numbers, graphs = range(len(corpus)), list[StarGraph]()
    chunks = ([corpus.strokes(i) for i in numbers[start : start + _CHUNK]] for start in numbers[::_CHUNK])
    for described in workers.map(_describe, descriptor, chunks):
        graphs += described
        progress("Describing the drawings", len(graphs), len(corpus))
    return graphs


def _describe(descriptor: PaperDescriptor, drawings: list[list[Doubles]]) -> list[StarGraph]:
    return [descriptor(image_of(strokes)) for strokes in drawings]
