"""How kernels are compiled: serial, without the GIL, and cached on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

_config: Any = numba.config


def _cache_folder() -> str:
    """A folder for the exact sources that kernels share: numba misses edits to a callee in another file."""
    digest = hashlib.sha256()
    for package in "features", "matching":
        for source in sorted((Path(__file__).parent / package).glob("*.py")):
            digest.update(source.read_bytes())
    return str(Path(_config.CACHE_DIR or platformdirs.user_cache_dir("inkbus"), digest.hexdigest()[:16]))


_CACHE = _cache_folder()


def kernel(function: F) -> F:
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, _CACHE
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # No folder is writable, so every start compiles.
    finally:
        _config.CACHE_DIR = theirs
    return cast(F, compiled)
