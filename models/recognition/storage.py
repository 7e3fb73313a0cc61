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
from inkbus.models.matching.ranking import FusedRanking, Gains
from inkbus.models.matching.simd import LANES
from inkbus.models.matching.svm import SvmFilter
from inkbus.models.papers.li2013 import stored
from inkbus.models.recognition.recogniser import Recogniser

DEFAULT_FOLDER = Path(__file__).parents[1] / "default"
OWN_FORMAT, PAPER_FORMAT = 1, 2
MANIFEST, ARRAYS, ENCODER = "model.json", "arrays.npz", "encoder.onnx"


class _Version(Struct):
    format: int


class _Fused(Struct, tag="fused"):
    shortlist: Annotated[int, Meta(ge=1)]
    prototypes_per_class: Annotated[int, Meta(ge=1)]
    gains: Gains


class _Manifest(_Version, kw_only=True):
    sha256: dict[str, str] = {}
    labels: Annotated[tuple[str, ...], Meta(min_length=2)]


class _Own(_Manifest):
    descriptor: Hog
    ranking: _Fused


class _Paper(_Manifest):
    paper: stored.Settings


_MANIFESTS: dict[int, type[_Own | _Paper]] = {OWN_FORMAT: _Own, PAPER_FORMAT: _Paper}


def load(folder: Path) -> Recogniser:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder}: not a model folder, since it has no {MANIFEST}")
    try:
        text = (folder / MANIFEST).read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Version).format
        if version not in _MANIFESTS:
            raise ValueError(
                f"it has format {version}, and this inkbus reads up to {PAPER_FORMAT}; upgrade inkbus"
            )
        return _assemble(folder, msgspec.json.decode(text, type=_MANIFESTS[version]))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{folder / MANIFEST}: {error}") from None
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ModelError(f"{folder}: the model cannot be loaded: {error}") from None


def _assemble(folder: Path, manifest: _Own | _Paper) -> Recogniser:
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

    def percentiles() -> Percentiles:
        return Percentiles(array("quantiles", np.float32, labels, QUANTILES))

    labels = len(manifest.labels)
    if len(set(manifest.labels)) != labels:
        raise ValueError(f"a label stands twice in {MANIFEST}")
    if isinstance(manifest, _Paper):
        return stored.assemble(manifest.labels, manifest.paper, array, percentiles())
    descriptor, fused = manifest.descriptor, manifest.ranking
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
    return Recogniser(manifest.labels, vectoriser, svm, ranking, percentiles())


def check_destination(folder: Path) -> None:
    """Saving replaces a model, and nothing else."""
    if folder.exists() and not (
        folder.is_dir() and ((folder / MANIFEST).is_file() or not any(folder.iterdir()))
    ):
        raise ModelError(f"{folder}: it exists and is not a model folder; name a new or empty one")
    if (folder / MANIFEST).is_file() and not (folder / ARRAYS).is_file():
        raise ModelError(f"{folder}: its {MANIFEST} is not inkbus's; name a new or empty folder")


def _take_apart(recogniser: Recogniser) -> tuple[_Manifest, dict[str, Any]]:
    if paper := stored.take_apart(recogniser):
        return _Paper(PAPER_FORMAT, paper[0], labels=recogniser.labels), paper[1]
    descriptor, svm, ranking = recogniser.vectoriser.descriptor, recogniser.filter, recogniser.ranking
    if not (isinstance(descriptor, Hog) and isinstance(svm, SvmFilter) and isinstance(ranking, FusedRanking)):
        raise ModelError("a model folder holds only inkbus's own descriptors, filters and rankings")
    fused = _Fused(ranking.shortlist, ranking.prototypes.per_class, ranking.gains)
    return _Own(OWN_FORMAT, descriptor, fused, labels=recogniser.labels), {
        "svm_weights": svm.weights,
        "svm_steps": svm.steps,
        "svm_biases": svm.biases,
        "prototypes": ranking.prototypes.bank,
        "node_weights": ranking.prototypes.weights,
        "prototype_biases": ranking.prototypes.biases,
    }


def save(recogniser: Recogniser, folder: Path) -> None:
    manifest, arrays = _take_apart(recogniser)
    check_destination(folder)
    zipped, encoder = io.BytesIO(), recogniser.vectoriser.encoder
    np.savez_compressed(zipped, **arrays, quantiles=recogniser.percentiles.quantiles)
    files = {ARRAYS: zipped.getvalue()} | ({} if encoder is None else {ENCODER: encoder.onnx})
    manifest.sha256 = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    # All is written before anything is replaced, so a full disk leaves an earlier model whole.
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name, content in files.items():
            Path(staging, name).write_bytes(content)
        for name in files:
            Path(staging, name).replace(folder / name)
