"""The indexes that need no files of the user's: Lucide's icons, and scikit-image's sample photos."""

import fcntl
import shutil
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import platformdirs

from inkbus.models.errors import IndexFolderError
from inkbus.models.progress import Progress, silent
from inkbus.models.retrieval.folder import FORMAT, summary

NAMES = ("icons", "photos")
PREFIX = "builtin:"
_PACKAGES = {"icons": "lucide", "photos": "scikit-image"}
_SAMPLES = (
    *("astronaut.png", "camera.png", "chelsea.png", "clock_motion.png", "coffee.png", "coins.png"),
    *("horse.png", "motorcycle_left.png", "rocket.jpg"),
)
"""Those that show a thing. Textures have ragged regions that resemble any drawing."""


def folder(name: str, progress: Progress = silent) -> Path:
    """In the user's cache. The first call builds it, which takes some seconds."""
    if name not in NAMES:
        raise IndexFolderError(f"there is no built-in index {name!r}; there are {' and '.join(NAMES)}")
    package = distribution(_PACKAGES[name])
    home = platformdirs.user_cache_path("inkbus") / "indexes" / f"{name}-{package.version}-{FORMAT}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            summary(home / "index")
        except IndexFolderError:
            from inkbus.models.retrieval.build import build
            from inkbus.models.workers import Workers

            shutil.rmtree(home / "index", ignore_errors=True)
            if name == "icons":
                with zipfile.ZipFile(str(package.locate_file("lucide/lucide.zip"))) as icons:
                    icons.extractall(home / "svg")
                files = [home / "svg"]
            else:
                samples = Path(str(package.locate_file("skimage/data")))
                files = [samples / each for each in _SAMPLES if (samples / each).exists()]
            build(
                files, home / "index", pictures="photos", workers=Workers(processes=False), progress=progress
            )
    return home / "index"
