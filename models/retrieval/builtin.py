"""The indexes that need no files of the user's: Lucide's icons, and scikit-image's sample photos."""

import hashlib
import json
import shutil
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import filelock
import platformdirs

from inkbus.models.errors import IndexFolderError
from inkbus.models.progress import Progress, silent
from inkbus.models.retrieval.folder import summary

NAMES = ("icons", "photos")
PREFIX = "builtin:"
_PACKAGES = {"icons": "lucide", "photos": "scikit-image"}
_SAMPLES = {
    "astronaut.png": ("astronaut", "person", "face", "space shuttle", "helmet"),
    "camera.png": ("photographer", "person", "camera"),
    "chelsea.png": ("cat",),
    "clock_motion.png": ("clock",),
    "coffee.png": ("coffee cup", "cup", "mug", "spoon"),
    "coins.png": ("coins", "circle"),
    "horse.png": ("horse",),
    "motorcycle_left.png": ("motorbike",),
    "rocket.jpg": ("rocket",),
}
"""Those that show a thing, with model-written tags in place of a photo model. The first is the title."""


def folder(name: str, progress: Progress = silent) -> Path:
    """In the user's cache. The first call builds it, in some seconds, and so does one after damage."""
    if name not in NAMES:
        raise IndexFolderError(f"there is no built-in index {name!r}; there are {' and '.join(NAMES)}")
    package = distribution(_PACKAGES[name])
    home = platformdirs.user_cache_path("inkbus") / "indexes" / f"{name}-{package.version}-{_edition()}"
    home.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(home / "lock"):
        try:
            summary(home / "index", thorough=True)
        except IndexFolderError:
            from inkbus.models.retrieval.build import build
            from inkbus.models.workers import Workers

            shutil.rmtree(home / "index", ignore_errors=True)
            if name == "icons":
                with zipfile.ZipFile(str(package.locate_file("lucide/lucide.zip"))) as icons:
                    icons.extractall(home / "files")
            else:
                _copy_samples(Path(str(package.locate_file("skimage/data"))), home / "files")
            workers = Workers(processes=False)
            build([home / "files"], home / "index", pictures="photos", workers=workers, progress=progress)
    return home / "index"


def _edition() -> str:
    """Changes with the default model, and with what this package makes of a file."""
    here = Path(__file__).parent
    parts = here.parent / "default" / "model.json", *sorted(here.glob("*.py"))
    return hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()[:8]


def _copy_samples(samples: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for name in _SAMPLES:
        if (samples / name).exists():
            shutil.copyfile(samples / name, target / name)
    tags = {name: {"title": words[0], "tags": words} for name, words in _SAMPLES.items()}
    (target.parent / "tags.json").write_text(json.dumps(tags), encoding="utf-8")
