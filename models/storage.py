"""The model folder: `model.json`, `arrays.npz` and, if there is an encoder, `encoder.onnx`. No pickle."""

import hashlib
import io
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from inkbus.models.errors import ModelError
from inkbus.models.features.encoder import Encoder
from inkbus.models.features.hog import Hog
from inkbus.models.features.vector import Vectoriser
from inkbus.models.matching.bank import aligned
from inkbus.models.matching.confidence import QUANTILES, Percentiles
from inkbus.models.matching.ensemble import Prototypes
from inkbus.models.matching.lanes import LANES
from inkbus.models.matching.ranking import FusedRanking, Gains
from inkbus.models.matching.svm import SvmFilter
from inkbus.models.recogniser import Recogniser

FORMAT = 1
MANIFEST, ARRAYS, ENCODER = "model.json", "arrays.npz", "encoder.onnx"


class _Version(Struct):
    format: int


class _Fused(Struct, tag="fused"):
    shortlist: Annotated[int, Meta(ge=1)]
    prototypes_per_class: Annotated[int, Meta(ge=1)]
    gains: Gains


class _Manifest(_Version):
    descriptor: Hog
    ranking: _Fused
    sha256: dict[str, str]
    labels: Annotated[tuple[str, ...], Meta(min_length=2)]


def load(folder: Path) -> Recogniser:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder}: not a model folder, since it has no {MANIFEST}")
    try:
        text = (folder / MANIFEST).read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Version).format
        if version != FORMAT:
            raise ValueError(
                f"it has format {version}, and this inkbus reads format {FORMAT}; upgrade inkbus"
            )
        return _assemble(folder, msgspec.json.decode(text, type=_Manifest))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{folder / MANIFEST}: {error}") from None
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ModelError(f"{folder}: the model cannot be loaded: {error}") from None


def _assemble(folder: Path, manifest: _Manifest) -> Recogniser:
    def read(name: str) -> bytes:
        content = (folder / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != manifest.sha256.get(name):
            raise ValueError(f"{name} is damaged: its checksum is not the one in {MANIFEST}")
        return content

    arrays = np.load(io.BytesIO(read(ARRAYS)), allow_pickle=False)

    def array(name: str, dtype: type, *shape: int) -> Any:
        # Kernels check no bounds.
        found = arrays[name]
        if (
            found.dtype != dtype
            or found.shape != shape
            or (found.dtype.kind == "f" and not np.isfinite(found).all())
        ):
            raise ValueError(f"`{name}` in {ARRAYS} does not fit {MANIFEST}")
        return np.ascontiguousarray(found)

    descriptor, fused, labels = manifest.descriptor, manifest.ranking, len(manifest.labels)
    if len(set(manifest.labels)) != labels:
        raise ValueError(f"a label stands twice in {MANIFEST}")
    vectoriser = Vectoriser(descriptor, Encoder(read(ENCODER)) if ENCODER in manifest.sha256 else None)
    rows, graphs = 2 * labels + 1, 2 * labels * fused.prototypes_per_class
    svm = SvmFilter(
        array("svm_weights", np.int8, rows, vectoriser.width),
        array("svm_steps", np.float32, rows),
        array("svm_biases", np.float32, rows),
    )
    prototypes = Prototypes(
        aligned(
            array("prototypes", np.uint8, graphs, -(-descriptor.nodes // LANES), descriptor.width + 2, LANES)
        ),
        array("node_weights", np.float32, graphs, descriptor.nodes),
        array("prototype_biases", np.float32, graphs),
        fused.prototypes_per_class,
    )
    ranking = FusedRanking(prototypes, fused.shortlist, fused.gains)
    percentiles = Percentiles(array("quantiles", np.float32, labels, QUANTILES))
    return Recogniser(manifest.labels, vectoriser, svm, ranking, percentiles)


def check_destination(folder: Path) -> None:
    """Saving replaces a model, and nothing else."""
    if folder.exists() and not (
        folder.is_dir() and ((folder / MANIFEST).is_file() or not any(folder.iterdir()))
    ):
        raise ModelError(f"{folder}: it exists and is not a model folder; name a new or empty one")
    if (folder / MANIFEST).is_file() and not (folder / ARRAYS).is_file():
        raise ModelError(f"{folder}: its {MANIFEST} is not inkbus's; name a new or empty folder")


def save(recogniser: Recogniser, folder: Path) -> None:
    descriptor, encoder = recogniser.vectoriser.descriptor, recogniser.vectoriser.encoder
    svm, ranking = recogniser.filter, recogniser.ranking
    if not (isinstance(descriptor, Hog) and isinstance(svm, SvmFilter) and isinstance(ranking, FusedRanking)):
        raise ModelError(f"format {FORMAT} holds only inkbus's own descriptor, filter and ranking")
    check_destination(folder)
    arrays = io.BytesIO()
    np.savez_compressed(
        arrays,
        svm_weights=svm.weights,
        svm_steps=svm.steps,
        svm_biases=svm.biases,
        prototypes=ranking.prototypes.bank,
        node_weights=ranking.prototypes.weights,
        prototype_biases=ranking.prototypes.biases,
        quantiles=recogniser.percentiles.quantiles,
    )
    files = {ARRAYS: arrays.getvalue()} | ({} if encoder is None else {ENCODER: encoder.onnx})
    fused = _Fused(ranking.shortlist, ranking.prototypes.per_class, ranking.gains)
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = _Manifest(FORMAT, descriptor, fused, sums, recogniser.labels)
    files[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    # All is written before anything is replaced, so a full disk leaves an earlier model whole.
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name, content in files.items():
            Path(staging, name).write_bytes(content)
        for name in files:
            Path(staging, name).replace(folder / name)
