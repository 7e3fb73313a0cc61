"""The category filter: one-vs-rest linear SVMs (equation 7 of Li, Song and Gong), as flat arrays."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices, Mask, SignedBytes
from inkbus.models.jit import kernel
from inkbus.models.matching import simd
from inkbus.models.matching.simd import LANES

BLEND = 0.35
"""A label scores the higher of its two responses, and a little more if the other is within this of it."""


class Verdict(NamedTuple):
    """What a filter makes of a drawing."""

    scores: Floats
    """One for each label; higher is better."""
    classes: Indices
    """For each label, the class whose prototypes to match: the label's own number, or that of its
    unfinished drawings, which is higher by the number of labels."""
    scribble: bool


class Filter(Protocol):
    def __call__(self, vector: Bytes) -> Verdict: ...


@kernel
def products(matrix: SignedBytes, vector: Bytes) -> Floats:
    """`matrix @ vector` in bytes, which numpy would widen first and multiply without SIMD."""
    out, width = np.empty(len(matrix), np.float32), len(vector)
    whole = width - width % LANES
    for row in range(len(matrix)):
        sums = simd.repeat(0)
        for d in range(0, whole, LANES):
            sums = simd.add_products(sums, simd.load(matrix, row * width + d), simd.load(vector, d))
        total = simd.total(sums)
        for d in range(whole, width):
            total += matrix[row, d] * np.int32(vector[d])
        out[row] = total
    return out


@kernel
def _judge(
    vectors: Bytes,
    weights: SignedBytes,
    steps: Floats,
    biases: Floats,
    scores: Floats,
    classes: Indices,
    scribbles: Mask,
) -> None:
    labels = scores.shape[1]
    for i in range(len(vectors)):
        responses = products(weights, vectors[i])
        for row in range(len(responses)):
            responses[row] = responses[row] * steps[row] + biases[row]
        for label in range(labels):
            finished, unfinished = responses[label], responses[labels + label]
            classes[i, label] = label + labels * (unfinished > finished)
            closeness = max(0.0, BLEND - abs(finished - unfinished))
            scores[i, label] = max(finished, unfinished) + closeness**2 / (4 * BLEND)
        scribbles[i] = responses[-1] > 0


@dataclass(frozen=True)
class SvmFilter:
    """A row for each label's finished drawings, one for its unfinished ones, and a last for scribbles."""

    weights: SignedBytes
    """(2 * labels + 1, vector width), in units of the row's step."""
    steps: Floats
    biases: Floats

    @classmethod
    def quantised(cls, weights: Floats, biases: Floats, centre: Floats) -> "SvmFilter":
        """From weights that apply to `vector - centre`."""
        steps = np.maximum(np.abs(weights).max(1) / 127, 1e-12).astype(np.float32)
        levels = np.rint(weights / steps[:, None]).astype(np.int8)
        return cls(
            np.ascontiguousarray(levels), steps, (biases - steps * (levels @ centre)).astype(np.float32)
        )

    def __call__(self, vector: Bytes) -> Verdict:
        [scores], [classes], [scribble] = self.judge_all(vector[None])
        return Verdict(scores, classes, bool(scribble))

    def judge_all(self, vectors: Bytes) -> tuple[Floats, Indices, Mask]:
        """The parts of a `Verdict`, with a row for each vector."""
        shape = len(vectors), len(self.weights) // 2
        scores, classes = np.empty(shape, np.float32), np.empty(shape, np.int64)
        scribbles = np.empty(len(vectors), np.bool_)
        _judge(vectors, self.weights, self.steps, self.biases, scores, classes, scribbles)
        return scores, classes, scribbles
