"""What an index describes things with. It carries its own, so it outlives a new default model."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Floats
from inkbus.models.papers.hu2011.words import RegionCodebook
from inkbus.models.retrieval.folder import CODEBOOK, ENCODER, PROJECTION, Manifest, blamed, read_checked
from inkbus.models.retrieval.space import Space


class Tools(NamedTuple):
    space: Space
    codebook: RegionCodebook | None
    """For the paper's method."""


def load_tools(folder: Path, manifest: Manifest) -> Tools:
    def array(name: str) -> Floats:
        return np.asarray(
            np.load(io.BytesIO(read_checked(folder, manifest, name)), allow_pickle=False), np.float32
        )

    with blamed(folder):
        space = Space(read_checked(folder, manifest, ENCODER), manifest.labels, array(PROJECTION))
        return Tools(space, RegionCodebook(array(CODEBOOK)) if manifest.method == "paper" else None)
