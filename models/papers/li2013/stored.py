"""What a model folder holds of the paper's parts."""

from collections.abc import Callable
from typing import Annotated, Any, cast

import numpy as np
from msgspec import Meta, Struct

from inkbus.models.matching.bank import aligned
from inkbus.models.matching.confidence import Percentiles
from inkbus.models.matching.simd import LANES
from inkbus.models.papers.li2013.descriptors import PaperDescriptor
from inkbus.models.papers.li2013.image import image_of
from inkbus.models.papers.li2013.rbf import RbfFilter
from inkbus.models.papers.li2013.two_step import Exemplars
from inkbus.models.papers.li2013.vote import Ballot, Vote, VoteGains
from inkbus.models.papers.li2013.words import Codebook
from inkbus.models.recognition.recogniser import Recogniser


class Settings(Struct):
    descriptor: PaperDescriptor
    words: Annotated[int, Meta(ge=1)]
    sigma: Annotated[float, Meta(ge=0.001, le=1)]
    gamma: Annotated[float, Meta(gt=0, le=1e4)]
    drawings: int
    ballot: Ballot
    gains: VoteGains


def take_apart(recogniser: Recogniser) -> tuple[Settings, dict[str, Any]] | None:
    """Its settings and arrays, if all its parts are the paper's."""
    codebook, rbf, vote = recogniser.vectoriser, recogniser.filter, recogniser.ranking
    if not (isinstance(codebook, Codebook) and isinstance(rbf, RbfFilter) and isinstance(vote, Vote)):
        return None
    descriptor = cast(PaperDescriptor, codebook.descriptor)
    settings = Settings(
        descriptor, codebook.width, codebook.sigma, rbf.gamma, len(vote.owners), vote.ballot, vote.gains
    )
    return settings, {
        "words": codebook.words,
        "bags": rbf.bags,
        "svm_weights": rbf.weights,
        "svm_biases": rbf.biases,
        "graphs": vote.exemplars.bank,
        "nodes": vote.exemplars.counts,
        "owners": vote.owners,
    }


def assemble(
    labels: tuple[str, ...], settings: Settings, array: Callable[..., Any], percentiles: Percentiles
) -> Recogniser:
    """`array(name, dtype, *shape)` reads an array, and refuses one of another type or shape."""
    descriptor, drawings = settings.descriptor, settings.drawings
    counts, owners = array("nodes", np.int64, drawings), array("owners", np.int64, drawings)
    if set(owners.tolist()) != set(range(len(labels))) or counts.min() < 1 or counts.max() > descriptor.nodes:
        raise ValueError("its graphs do not fit its labels and its descriptor")
    bank = array("graphs", np.uint8, (-(-counts // LANES)).sum(), descriptor.width + 2, LANES)
    rbf = RbfFilter(
        array("bags", np.uint8, drawings, settings.words),
        array("svm_weights", np.float32, len(labels), drawings),
        array("svm_biases", np.float32, len(labels)),
        settings.gamma,
    )
    codebook = Codebook(
        descriptor, array("words", np.float32, settings.words, descriptor.width), settings.sigma
    )
    vote = Vote(Exemplars(aligned(bank), counts), owners, settings.ballot, settings.gains)
    return Recogniser(labels, codebook, rbf, vote, percentiles, image_of)
