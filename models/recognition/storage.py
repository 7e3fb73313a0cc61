"""The model folder: `model.json`, `arrays.npz` and, if there is an encoder, `encoder.onnx`. No pickle."""

import hashlib
import io
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from filelock import FileLock
from msgspec import Meta, Struct

from inkbus.disk import atomic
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
FIRST_FORMAT, PAPER_FORMAT, OWN_FORMAT = 1, 2, 3
"""Format 3 is format 1 with two more arrays, `enough` and `prior`."""
MANIFEST, ARRAYS, ENCODER = "model.json", "arrays.npz", "encoder.onnx"
_LOCK = ".inkbus-saving.lock"
_LEFTOVER = re.compile(r"\.inkbus-[0-9a-f]{16}\.(draft|new)")
"""What a save that was killed leaves behind."""


class _Format(Struct):
    format: int


class _Fused(Struct, tag="fused"):
    shortlist: Annotated[int, Meta(ge=1)]
    prototypes_per_class: Annotated[int, Meta(ge=1)]
    gains: Gains


class _Manifest(_Format, kw_only=True):
    sha256: dict[str, str] = {}
    labels: Annotated[tuple[str, ...], Meta(min_length=2)]


class _Own(_Manifest):
    descriptor: Hog
    ranking: _Fused


class _Paper(_Manifest):
    paper: stored.Settings


_MANIFESTS: dict[int, type[_Own | _Paper]] = {FIRST_FORMAT: _Own, OWN_FORMAT: _Own, PAPER_FORMAT: _Paper}


def load(folder: Path) -> Recogniser:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder}: not a model folder, since it has no {MANIFEST}")
    try:
        text = (folder / MANIFEST).read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Format).format
        if version not in _MANIFESTS:
            raise ValueError(
                f"it has format {version}, and this inkbus reads up to {OWN_FORMAT}; upgrade inkbus"
            )
        return _assemble(folder, msgspec.json.decode(text, type=_MANIFESTS[version]))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{folder / MANIFEST}: {error}") from None
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ModelError(f"{folder}: the model cannot be loaded: {error}") from None


def _assemble(folder: Path, manifest: _Own | _Paper) -> Recogniser:
    def read(name: str) -> bytes:
        try:
            content = _staged(folder, manifest.sha256.get(name, "")).read_bytes()
        except FileNotFoundError:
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

    labels = len(manifest.labels)
    if len(set(manifest.labels)) != labels:
        raise ValueError(f"a label stands twice in {MANIFEST}")
    enough, prior = (
        array(name, np.float32, labels) if manifest.format == OWN_FORMAT else None
        for name in ("enough", "prior")
    )
    percentiles = Percentiles(array("quantiles", np.float32, labels, QUANTILES), enough)
    if isinstance(manifest, _Paper):
        return stored.assemble(manifest.labels, manifest.paper, array, percentiles)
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
    return Recogniser(
        manifest.labels, vectoriser, svm, ranking, percentiles, prior=prior if np.any(prior) else None
    )


def check_destination(folder: Path) -> None:
    """Saving replaces a model, and nothing else."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    theirs = {name for name in names - {_LOCK} if not _LEFTOVER.fullmatch(name)}
    if MANIFEST not in names and (theirs or (folder.exists() and not folder.is_dir())):
        raise ModelError(f"{folder}: it exists and is not a model folder; name a new or empty one")
    if MANIFEST in names and ARRAYS not in names and ARRAYS not in _checksums(folder):
        raise ModelError(f"{folder}: its {MANIFEST} is not inkbus's; name a new or empty folder")


def _checksums(folder: Path) -> dict[str, str]:
    """Of the files of the model that is there, if any."""
    try:
        return msgspec.json.decode((folder / MANIFEST).read_text("utf-8-sig"), type=_Manifest).sha256
    except (OSError, ValueError):
        return {}


def _staged(folder: Path, checksum: str) -> Path:
    """Where a new model's file is until the manifest has been replaced."""
    return folder / f".inkbus-{hashlib.sha256(checksum.encode()).hexdigest()[:16]}.new"


def _take_apart(recogniser: Recogniser) -> tuple[_Manifest, dict[str, Any]]:
    if paper := stored.take_apart(recogniser):
        return _Paper(PAPER_FORMAT, paper[0], labels=recogniser.labels), paper[1]
    descriptor, svm, ranking = recogniser.vectoriser.descriptor, recogniser.filter, recogniser.ranking
    if not (isinstance(descriptor, Hog) and isinstance(svm, SvmFilter) and isinstance(ranking, FusedRanking)):
        raise ModelError("a model folder holds only inkbus's own descriptors, filters and rankings")
    fused = _Fused(ranking.shortlist, ranking.prototypes.per_class, ranking.gains)
    enough, prior, later = recogniser.percentiles.enough, recogniser.prior, {}
    if enough is not None:
        later = {"enough": enough, "prior": np.zeros_like(enough) if prior is None else prior}
    return _Own(OWN_FORMAT if later else FIRST_FORMAT, descriptor, fused, labels=recogniser.labels), later | {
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
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        had_encoder = ENCODER in _checksums(folder)
        for name, content in files.items():
            atomic.write(_staged(folder, manifest.sha256[name]), content)
        # This is the switch. Before it the old model is whole, and after it `load` finds the staged files.
        atomic.write(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        if had_encoder and ENCODER not in files:
            (folder / ENCODER).unlink(missing_ok=True)
        for name in files:
            _staged(folder, manifest.sha256[name]).replace(folder / name)
        for path in folder.iterdir():
            if _LEFTOVER.fullmatch(path.name):
                path.unlink()
    with suppress(OSError):
        (folder / _LOCK).unlink()
