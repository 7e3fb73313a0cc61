"""The paper's category filter: one-vs-rest SVMs with an RBF kernel on bags of features (equation 7)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.matching.svm import Verdict
from inkbus.models.papers.li2013.words import unit_length


def gram(rows: Floats, columns: Floats, gamma: float) -> Floats:
    """`exp(-gamma |row - column|²)`, in place, since it may take a gigabyte."""
    matrix = (rows * np.float32(2 * gamma)) @ columns.T
    matrix -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
    matrix -= gamma * np.einsum("ij,ij->i", columns, columns)
    return np.asarray(np.exp(matrix, out=matrix))


@dataclass(frozen=True)
class RbfFilter:
    bags: Bytes
    """(drawings, words): the support vectors of all the SVMs."""
    weights: Floats
    """(labels, drawings)"""
    biases: Floats
    gamma: float

    @cached_property
    def _support(self) -> Floats:
        return unit_length(self.bags)

    def __call__(self, vector: Bytes) -> Verdict:
        scores = self.weights @ gram(unit_length(vector[None]), self._support, self.gamma)[0] + self.biases
        return Verdict(scores, np.arange(len(scores)), scribble=False)
