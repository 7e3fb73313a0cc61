"""Learning each class's prototypes.

One begins as a cluster's central graph, each node averaged with its partners in the graphs near it,
and is then refined against the classes that the filter confuses with its own.
"""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from inkbus.models.arrays import Floats, Indices, SignedBytes
from inkbus.models.features.graph import Descriptor, Graphs
from inkbus.models.matching.bank import pack
from inkbus.models.matching.ensemble import Prototypes, pair_table
from inkbus.models.matching.kernel import affinities
from inkbus.models.progress import Progress
from inkbus.models.training.augment import Variation
from inkbus.models.training.refine import Refiner
from inkbus.models.training.samples import Samples
from inkbus.models.training.svm import Svms

PER_CLASS = 8
NEIGHBOURS = 16
"""How many graphs, of different drawings, are averaged into a prototype."""
RIVALS = 5
"""How many wrong labels a sample is matched against, while refining."""
FILTER_SAY = 1.3
"""Logits per unit of the filter's score, while refining. Low, since it seldom errs on drawings it knows."""
EPOCHS = 3
VARIATION = Variation(warp=0.4, pen=0.4, habits=0.8)
_BATCH = 2048
_CLUSTERED = 1000
"""Samples of a class, at most."""


def learn_prototypes(
    samples: Samples, vectors: SignedBytes, svms: Svms, descriptor: Descriptor, seed: int, progress: Progress
) -> Prototypes:
    labels = len(svms.biases) // 2
    classes = samples.classes(labels)
    first = []
    for c in range(2 * labels):
        own = np.flatnonzero(classes == c)[:_CLUSTERED]
        for near in neighbourhoods(vectors[own], samples.chosen[own], PER_CLASS, seed):
            first.append(
                average(_graphs(samples.take(own[near])._replace(variation=Variation()), descriptor))
            )
        progress("Averaging prototypes", c + 1, 2 * labels)

    refiner = Refiner(first, descriptor.nodes, PER_CLASS)
    shortlists, scores = rivals(svms, vectors, classes)
    parts = EPOCHS * [slice(start, start + _BATCH) for start in range(0, len(classes), _BATCH)]

    def batch(step: int) -> Graphs:
        """Varied afresh in each epoch."""
        return _graphs(
            samples.take(parts[step % len(parts)])._replace(variation=VARIATION, seed=samples.seed + step),
            descriptor,
        )

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(batch, 0)
        for step, part in enumerate(parts):
            graphs, coming = coming.result(), pool.submit(batch, step + 1)
            refiner.learn(graphs, shortlists[part], FILTER_SAY * scores[part], pace=1 - step / len(parts))
            progress("Refining prototypes", step + 1, len(parts))
    return refiner.prototypes


def rivals(svms: Svms, vectors: SignedBytes, classes: Indices) -> tuple[Indices, Floats]:
    """Each sample's own class, then those of the filter's best other labels; and their scores."""
    labels = len(svms.biases) // 2
    count = min(RIVALS, labels - 1)
    shortlists = np.empty((len(classes), 1 + count), np.int64)
    scores = np.empty(shortlists.shape, np.float32)
    start = 0
    for responses in svms.responses(vectors):
        part, rows = slice(start, start + len(responses)), np.arange(len(responses))[:, None]
        finished, unfinished = responses[:, :labels], responses[:, labels:-1]
        others = np.maximum(finished, unfinished)
        others[rows, classes[part, None] % labels] = -np.inf
        best = np.argpartition(others, -count, axis=1)[:, -count:]
        shortlists[part, 0], shortlists[part, 1:] = (
            classes[part],
            best + labels * (unfinished > finished)[rows, best],
        )
        scores[part] = responses[rows, shortlists[part]]
        start = part.stop
    return shortlists, scores


def _graphs(samples: Samples, descriptor: Descriptor) -> Graphs:
    return Graphs.of([descriptor(field) for field in samples.fields()], descriptor.nodes, descriptor.width)


def neighbourhoods(vectors: SignedBytes, drawings: Indices, count: int, seed: int) -> list[list[int]]:
    """For each of `count` clusters, the samples nearest its centre: one a drawing, the nearest first."""
    values = vectors.astype(np.float32)
    values -= values.mean(0)
    values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-6
    with warnings.catch_warnings(
        action="ignore", category=ConvergenceWarning
    ):  # Equal drawings are no fault.
        distances = KMeans(min(count, len(values)), n_init=1, max_iter=15, random_state=seed).fit_transform(
            values
        )
    found = []
    for cluster in range(count):
        order = np.argsort(distances[:, cluster % distances.shape[1]], kind="stable")
        firsts = np.sort(np.unique(drawings[order], return_index=True)[1])
        found.append(order[firsts[:NEIGHBOURS]].tolist())
    return found


def average(graphs: Graphs) -> Floats:
    """(nodes, width + 2): the descriptors and places of the most typical graph, averaged over all."""
    bank, everyone = pack(graphs), np.arange(len(graphs.counts))
    typical = []
    for i in everyone[:4]:
        forward, backward = affinities(*graphs.graph(i), bank, everyone, None)
        typical.append(
            forward.sum() / max(1, graphs.counts[i]) + (backward.sum(1) / graphs.counts.clip(1)).sum()
        )
    partners = pair_table(graphs.graph(int(np.argmax(typical))), bank).argmax(2)
    nodes = np.concatenate([graphs.descriptors, graphs.places], axis=2)
    return np.asarray(nodes[everyone[:, None], partners].mean(0), np.float32)
