"""What an index describes things with. It carries its own encoder, so it outlives a new default model."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Floats
from inkbus.models.papers.hu2011.words import RegionCodebook
from inkbus.models.photos.photo_model import PhotoModel
from inkbus.models.retrieval.folder import CODEBOOK, ENCODER, PROJECTION, IndexManifest, blamed, read_checked
from inkbus.models.retrieval.space import Space


class IndexTools(NamedTuple):
    space: Space
    codebook: RegionCodebook | None = None
    """For the paper's method."""
    photo_model: PhotoModel | None = None
    """Only while photos are indexed."""

    def files(self) -> dict[str, bytes]:
        """What the index keeps of them."""
        files = {ENCODER: self.space.encoder.onnx, PROJECTION: _npy(self.space.projection)}
        return files if self.codebook is None else files | {CODEBOOK: _npy(self.codebook.centres)}


def load_tools(folder: Path, manifest: IndexManifest) -> IndexTools:
    def array(name: str) -> Floats:
        return np.asarray(
            np.load(io.BytesIO(read_checked(folder, manifest, name)), allow_pickle=False), np.float32
        )

    with blamed(folder):
        space = Space(read_checked(folder, manifest, ENCODER), manifest.labels, array(PROJECTION))
        return IndexTools(space, RegionCodebook(array(CODEBOOK)) if manifest.method == "paper" else None)


def _npy(array: Floats) -> bytes:
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()
