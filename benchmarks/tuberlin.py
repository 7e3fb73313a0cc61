"""What the experiments on `tuberlin/traced` share: its folds, and results kept between runs."""

import argparse
import gzip
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import common
from inkbus.models.arrays import Indices
from inkbus.models.training.corpus import Corpus, read_corpus

FOLDS = range(4)
Arrays = dict[str, np.ndarray]


class Sketches(NamedTuple):
    corpus: Corpus
    labels: tuple[str, ...]
    folds: Indices


def arguments(purpose: str | None) -> argparse.ArgumentParser:
    parser = common.arguments(purpose)
    parser.add_argument(
        "--keep",
        type=Path,
        default=Path("build/tuberlin"),
        help="for finished steps, which a later run skips",
    )
    return parser


def lines(data: Path) -> list[tuple[int, str]]:
    """Each sketch's fold and line."""
    with gzip.open(data / "tuberlin" / "traced.ndjson.gz", "rt") as file:
        return [(json.loads(line)["fold"], line) for line in file]


def sketches(data: Path) -> Sketches:
    corpus, labels = read_corpus([data / "tuberlin" / "traced.ndjson.gz"], 60)
    return Sketches(corpus, labels, np.array([fold for fold, _ in lines(data)]))


def kept(path: Path, compute: Callable[[], Arrays]) -> Arrays:
    """Computed once. An interrupted step leaves nothing behind that counts."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, **compute())
        partial.replace(path)
    return dict(np.load(path))


def percent(right: np.ndarray) -> tuple[float, float]:
    """The share that is right, and half its 95% confidence interval."""
    share = right.mean()
    return 100 * share, 196 * np.sqrt(share * (1 - share) / len(right))


def cell(right: np.ndarray) -> str:
    return "{:.1f} ± {:.1f}".format(*percent(right))
