"""The public photo sets, their queries, and how a ranking of them is scored."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkbus.models.ink import Drawing, read_drawings
from inkbus.models.ink.files import find
from inkbus.models.ink.formats import PICTURE_SUFFIXES

SETS = {"ETHZ": "ethz", "Caltech": "caltech"}
QUERIES = 10
"""For each label."""


class PhotoSet(NamedTuple):
    folder: Path
    files: list[Path]
    queries: list[Drawing]

    @classmethod
    def read(cls, data: Path, name: str, queries: str) -> "PhotoSet":
        folder = data / "photos" / SETS[name]
        files = find([folder], PICTURE_SUFFIXES)
        labels, seen = {file.parent.name for file in files}, Counter[str | None]()

        def wanted(label: str | None) -> bool:
            seen[label] += 1
            return label in labels and seen[label] <= QUERIES

        return cls(folder, files, list(read_drawings([data / "quickdraw" / f"{queries}.ndjson.gz"], wanted)))

    def precisions(self, scores: np.ndarray) -> np.ndarray:
        """Each query's average precision over the full ranking, from (queries, files) scores."""
        labels = np.array([file.parent.name for file in self.files])
        # Files are sorted by label, so ties must not be left in that order.
        order = np.random.default_rng(0).permutation(len(labels))
        ranked = labels[order][np.argsort(-scores[:, order], axis=1, kind="stable")]
        right = ranked == np.array([query.label for query in self.queries])[:, None]
        return (right * right.cumsum(1) / np.arange(1, len(labels) + 1)).sum(1) / right.sum(1)
