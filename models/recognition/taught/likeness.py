"""How strongly the examples speak for each taught label.

The encoder's code picks a shortlist of labels and their nearest examples. Ensemble matching then checks
that the ink lies where theirs does, and that its mirror image would not fit better: the encoder learned
to overlook just that.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats, Indices, Mask, SignedBytes
from inkbus.models.features.graph import MASS
from inkbus.models.jit import brief_kernel, inner_kernel, kernel
from inkbus.models.matching.kernel import affinities
from inkbus.models.matching.svm import products
from inkbus.models.recognition.recogniser import Scores
from inkbus.models.recognition.taught.table import GONE, ExampleTable
from inkbus.models.recognition.taught.traits import Reader, Traits, mirrored

SHORTLIST = 4
NEIGHBOURS = 5
"""Of a shortlisted label's examples, how many are compared."""
MISFIT = ((1 - np.arange(256) / MASS) ** 2).astype(np.float32)
"""By a node's affinity. Squared, so that a missing part outweighs a shaky hand."""

CUES = ("bias", "code", "code by examples", "graph", "doubt")
WEIGHTS = np.array([5.5, -16.6, -3.0, -4.3, 3.9])
"""Log-odds per unit of each cue, as `python -m benchmarks.teaching_weights` fits them."""
MIRROR, MIRROR_SLACK = 40.0, 0.05
"""Log-odds lost per unit of misfit that mirroring would save, beyond what it may by chance."""


@kernel
def _shortlist(
    products: Floats, steps: Floats, owners: Indices, code: Bytes, wanted: Mask
) -> tuple[Floats, Indices, Indices, Indices, Indices]:
    """Turns `products` into cosines.

    Returns each wanted label's best cosine, or -1; the best labels; their nearest rows, label after
    label and the nearest first; where each label's rows start; and how many examples each has.
    """
    squares = 1.0
    for level in code:
        squares += float(level) ** 2
    cosines, scale = products, np.float32(1 / math.sqrt(squares))
    best = np.full(len(wanted), np.float32(-1))
    for row in range(len(owners)):
        cosines[row] *= steps[row] * scale
        if owners[row] != GONE and wanted[owners[row]]:
            best[owners[row]] = max(best[owners[row]], cosines[row])
    labels, count = np.empty(SHORTLIST, np.int64), 0
    for label in range(len(best)):
        if best[label] >= 0:
            count = _rank(labels, 0, count, SHORTLIST, best, label)
    rows, starts = np.empty(count * NEIGHBOURS, np.int64), np.empty(count + 1, np.int64)
    starts[0], sizes = 0, np.zeros(count, np.int64)
    for k in range(count):
        end, label = starts[k], labels[k]
        for row in range(len(owners)):
            if owners[row] == label:
                end = _rank(rows, starts[k], end, NEIGHBOURS, cosines, row)
                sizes[k] += 1
        starts[k + 1] = end
    return best, labels[:count], rows[: starts[count]], starts, sizes


@inner_kernel
def _rank(ranked: Indices, start: int, end: int, most: int, values: Floats, new: int) -> int:
    """Sort `new` into `ranked[start:end]` by falling value, keeping the `most` best. Returns the new end."""
    at = end
    while at > start and values[new] > values[ranked[at - 1]]:
        if at - start < most:
            ranked[at] = ranked[at - 1]
        at -= 1
    if at - start < most:
        ranked[at] = new
    return min(end + 1, start + most)


@inner_kernel
def _misfit(forward: Bytes, backward: Bytes, k: int, nodes: int) -> float:
    """The worse of the two sides' means: neither drawing may have a part that the other lacks."""
    own = theirs = 0.0
    for i in range(forward.shape[1]):
        own += MISFIT[forward[k, i]]
    for j in range(nodes):
        theirs += MISFIT[backward[k, j]]
    return max(own / max(1, forward.shape[1]), theirs / max(1, nodes))


@brief_kernel
def _cues(
    rows: Indices,
    starts: Indices,
    sizes: Indices,
    cosines: Floats,
    codes: SignedBytes,
    steps: Floats,
    nodes: Indices,
    forward: Bytes,
    backward: Bytes,
    mirror_forward: Bytes,
    mirror_backward: Bytes,
    doubt: float,
) -> tuple[Doubles, Doubles]:
    """(shortlist, CUES), and for each label the misfit that mirroring would save.

    The code is compared with the mean of however many of the nearest examples suit it best. Any drawing
    comes nearer to a label that has more of them, which the third cue makes up for.
    """
    cues, mean = np.empty((len(starts) - 1, len(CUES))), np.empty(codes.shape[1], np.float32)
    saved = np.empty(len(cues))
    for label in range(len(cues)):
        mean.fill(0)
        along, cosine, misfit, mirror = 0.0, 0.0, 1.0, 1.0
        for k in range(starts[label], starts[label + 1]):
            row, squares = rows[k], 1e-9
            for d in range(len(mean)):
                mean[d] += steps[row] * codes[row, d]
                squares += mean[d] ** 2
            along += cosines[row]
            cosine = max(cosine, along / math.sqrt(squares))
            misfit = min(misfit, _misfit(forward, backward, k, nodes[row]))
            mirror = min(mirror, _misfit(mirror_forward, mirror_backward, k, nodes[row]))
        cues[label, 0], cues[label, 1], cues[label, 3], cues[label, 4] = 1.0, 1 - cosine, misfit, doubt
        cues[label, 2] = (1 - cosine) * math.log(sizes[label])
        saved[label] = misfit - mirror
    return cues, saved


@brief_kernel
def _weigh(best: Floats, labels: Indices, cues: Doubles, saved: Doubles, weights: Doubles) -> Floats:
    """A label off the shortlist counts as the worst on it, less what its code is further away.

    The mirror image of the best label is none of the others either, so that penalty falls on all alike.
    """
    evidence = np.full(len(best), np.float32(-np.inf))
    worst, highest, penalty = np.inf, -np.inf, 0.0
    for k in range(len(labels)):
        total = 0.0
        for cue in range(len(weights)):
            total += weights[cue] * cues[k, cue]
        evidence[labels[k]], worst = total, min(worst, total)
        if total > highest:
            highest, penalty = total, MIRROR * max(0.0, saved[k] - MIRROR_SLACK)
    for label in range(len(best)):
        if best[label] >= 0 and evidence[label] == -np.inf:
            evidence[label] = worst + weights[1] * (best[labels[-1]] - best[label])
        evidence[label] -= penalty
    return evidence


def compare(
    examples: ExampleTable, traits: Traits, doubt: float, wanted: Mask
) -> tuple[Floats, Indices, Doubles, Doubles]:
    """Each `wanted` label's best cosine, the shortlist, its cues, and what mirroring would save it."""
    codes, steps, bank, nodes = examples.rows
    cosines = products(codes[: len(examples.owners)], traits.code)
    best, labels, rows, starts, sizes = _shortlist(cosines, steps, examples.owners, traits.code, wanted)
    straight = affinities(*traits.graph, bank, rows, None)
    turned = affinities(*mirrored(*traits.graph), bank, rows, None)
    return best, labels, *_cues(rows, starts, sizes, cosines, codes, steps, nodes, *straight, *turned, doubt)


class Taught(NamedTuple):
    """The examples at one moment, as a scorer of the taught labels."""

    counts: Mapping[str, int]
    table: ExampleTable
    reader: Reader

    def odds(self, scores: Scores, doubt: float, wanted: Mask) -> tuple[Floats, Floats]:
        """Each label's log-odds against all the built-in labels together, or -inf without an example.

        The second array is for the `wanted` labels, which get a shortlist of their own if they lack the
        best. `doubt` is the chance that the best of the built-in labels is wrong.
        """
        traits = self.reader.of_scores(scores)
        odds = _weigh(*compare(self.table, traits, doubt, np.ones_like(wanted)), WEIGHTS)
        if wanted[odds.argmax()]:
            return odds, odds
        return odds, _weigh(*compare(self.table, traits, doubt, wanted), WEIGHTS)


@brief_kernel
def log_total(logits: Floats) -> tuple[float, float]:
    """The logarithm of the sum of exponentials, and the share of that sum that the highest leaves over."""
    peak, total = logits[0], 0.0
    for logit in logits:
        peak = max(peak, logit)
    for logit in logits:
        total += math.exp(logit - peak)
    return float(peak + math.log(total)), 1 - 1 / total


@brief_kernel
def merge(logits: Floats, evidence: Floats, total: float) -> Floats:
    """Logits for all labels, of which the model's own come first. `total` is what `evidence` is odds against.

    A label that is both built in and taught gets the sum of its two chances.
    """
    merged = np.empty(len(evidence), np.float32)
    for label in range(len(merged)):
        merged[label] = evidence[label] + total
        if label < len(logits):
            low, high = min(merged[label], logits[label]), max(merged[label], logits[label])
            merged[label] = high if low == -np.inf else high + math.log1p(math.exp(low - high))
    return merged
