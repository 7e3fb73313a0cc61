"""How kernels are compiled: serial, without the GIL, and cached on disk."""

import ast
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from inkbus.disk import atomic

F = TypeVar("F", bound=Callable[..., Any])

_config: Any = numba.config
_njit: Any = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)
_DIGEST = hashlib.sha256().digest_size
_LIBRARY = Path(__file__).parent


@cache
def _imported(source: Path) -> set[Path]:
    """The library's modules that `source` takes names from."""
    found = set()
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("inkbus.models"):
            path = _LIBRARY.joinpath(*str(node.module).split(".")[2:])
            found |= {path.with_suffix(".py"), *(path / f"{alias.name}.py" for alias in node.names)}
    return set(filter(Path.is_file, found))


@cache
def cache_folder(source: Path) -> str:
    """A folder for the exact sources that a module's kernels can reach.

    numba itself misses edits to a callee or a constant in another file.
    """
    reached, new = set[Path](), {source}
    while new:
        reached |= new
        new = set[Path]().union(*map(_imported, new)) - reached
    digest = hashlib.sha256(b"".join(sorted(path.read_bytes() for path in reached)))
    return str(Path(_config.CACHE_DIR or platformdirs.user_cache_dir("inkbus"), digest.hexdigest()[:16]))


def kernel(function: F) -> F:
    return _compiled(function, nogil=True)


def brief_kernel(function: F) -> F:
    """One that keeps the GIL, because handing it to another thread and back would take longer."""
    return _compiled(function, nogil=False)


def inner_kernel(function: F) -> F:
    """One that only other kernels may call. It compiles faster, and is cached as a part of them."""
    return cast(F, _njit(no_cpython_wrapper=True)(function))


def _compiled(function: F, nogil: bool) -> F:
    compiled: Any = _njit(nogil=nogil)(function)
    compiled._cache = _CheckedCache(function)
    return cast(F, compiled)


class _CheckedCache(NullCache):  # type: ignore[misc]
    """A file for each signature, with a checksum. numba's own cache crashes on a file that is damaged."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder = Path(cache_folder(Path(function.__code__.co_filename)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            content = self._file(signature, context).read_bytes()
        except OSError:
            return None
        if hashlib.sha256(content[_DIGEST:]).digest() != content[:_DIGEST]:
            return None
        return CompileResult._rebuild(context, *pickle.loads(content[_DIGEST:]))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        content, file = dumps(result._reduce()), self._file(signature, result.target_context)
        with suppress(OSError):  # Then the next start compiles again.
            file.parent.mkdir(parents=True, exist_ok=True)
            atomic.write(file, hashlib.sha256(content).digest() + content)

    def _file(self, signature: Any, context: Any) -> Path:
        name, versions = self._function.__qualname__, (numba.__version__, sys.implementation.cache_tag)
        key = repr((self._function.__module__, name, signature, context.codegen().magic_tuple(), versions))
        return Path(
            self._folder, f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        )
