"""Learning which candidates are whole objects."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from inkbus.models.arrays import Floats, Mask
from inkbus.models.grouping.candidates import Candidates, candidates_in, regions_of
from inkbus.models.grouping.links import Linker
from inkbus.models.grouping.page import Page
from inkbus.models.grouping.pairs import REACH
from inkbus.models.grouping.sieve import features_of
from inkbus.models.grouping.training.fitting import Standardised, fit, weights_of
from inkbus.models.grouping.training.links import LabelledPage
from inkbus.models.grouping.weights import Weights
from inkbus.models.progress import Progress, silent

BATCH = 512
HIDDEN = 48


class LabelledCandidates(NamedTuple):
    page: Page
    candidates: Candidates
    features: Floats
    whole: Mask
    """Whether each is exactly one of the page's objects."""


def labelled_candidates(
    pages: Iterable[LabelledPage], link_weights: Weights, earshot: float = REACH
) -> Iterator[LabelledCandidates]:
    for strokes, owners, _ in pages:
        page = Page.empty().changed(dict(enumerate(strokes)))
        links = Linker(link_weights, earshot)(page)
        places, starts = regions_of(links)
        candidates = candidates_in(page, links, np.split(places, starts[1:-1]))
        own, firsts = owners[candidates.members], candidates.starts[:-1]
        is_pure = np.minimum.reduceat(own, firsts) == np.maximum.reduceat(own, firsts)
        whole = is_pure & (np.diff(candidates.starts) == np.bincount(owners)[own[firsts]])
        yield LabelledCandidates(page, candidates, features_of(candidates, links), whole)


def train_sieve(
    examples: Iterable[tuple[Floats, Mask]], steps: int, seed: int, progress: Progress = silent
) -> dict[str, Floats]:
    """The weights for `sieve.log_odds_of`, from rows of features and whether each is a whole object."""
    torch.manual_seed(seed)
    features, whole = (torch.from_numpy(np.concatenate(each)) for each in zip(*examples, strict=True))
    layers = OrderedDict(
        first=Standardised(features, HIDDEN),
        bend=nn.ReLU(),
        second=nn.Linear(HIDDEN, HIDDEN),
        second_bend=nn.ReLU(),
        odds=nn.Linear(HIDDEN, 1),
    )
    network = nn.Sequential(layers)

    def loss_at(_: int) -> Tensor:
        rows = torch.randint(len(features), (BATCH,))
        return nn.functional.binary_cross_entropy_with_logits(
            network(features[rows])[:, 0], whole[rows].float()
        )

    fit(network, loss_at, steps, "Learning objects", progress)
    return weights_of(network)
