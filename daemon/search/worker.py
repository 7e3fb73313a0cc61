"""The search process. It holds the indexes, and does what the daemon sends down its connection."""

import os
import sys
import threading
import time
from array import array
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, cast

import numpy as np

from inkbus.daemon.ops import logs
from inkbus.daemon.ops.logs import log
from inkbus.daemon.ops.memory import release_memory
from inkbus.daemon.search.idle import IdleTime
from inkbus.daemon.search.sources import IndexSource
from inkbus.models import retrieval
from inkbus.models.errors import IndexFolderError
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code
from inkbus.protocol.fields import IndexState, Line, Result
from inkbus.protocol.replies import Error, Item, Retrieval
from inkbus.protocol.requests import Fetch


class Indexes:
    def __init__(self) -> None:
        self._open: dict[str, tuple[retrieval.Index, IndexState]] = {}
        self._names: list[str] = []

    def load(self, sources: dict[str, IndexSource]) -> tuple[list[IndexState], bool]:
        """Returns their states, and whether all opened. One that does not stays as it was."""
        self._open, whole = {name: held for name, held in self._open.items() if name in sources}, True
        for name, source in sources.items():
            try:
                folder = source.folder or retrieval.builtin.folder(name)
                index, summary = retrieval.Index.open(folder), retrieval.summary(folder)
                index.warm_up()
            except Exception as error:  # One index, however broken, must not take the others with it.
                log.error("cannot open the index %s: %s", name, str(error) or repr(error))
                whole = False
            else:
                self._open[name] = index, IndexState(name, "ready", summary.items, summary.kinds)
        self._names = list(sources)
        release_memory()
        states = [
            self._open[name][1] if name in self._open else IndexState(name, "failed") for name in sources
        ]
        return states, whole

    def search(
        self, reply: Retrieval, ink: list["array[float]"], names: list[str] | None, top: int
    ) -> tuple[bytes, dict[str, float]] | Error:
        """Returns `reply` with its results as a frame, and the seconds for each index."""
        strokes, seconds = [np.frombuffer(coordinates).reshape(-1, 2) for coordinates in ink], {}
        if names is None:  # One index, however broken, must not take the others with it.
            names = [name for name in self._names if name in self._open] or self._names
        for name in filter(self._names.__contains__, names):
            if name not in self._open:
                return Error(code=Code.SEARCH_FAILED, message=f"the index {name} cannot be opened")
            start = time.perf_counter()
            try:
                hits = self._open[name][0].search(strokes, top)
            except IndexFolderError as error:
                log.error("cannot search the index %s: %s", name, error)
                return Error(code=Code.SEARCH_FAILED, message=f"the index {name} is damaged")
            reply.results += [_result(name, hit) for hit in hits]
            seconds[name] = time.perf_counter() - start
        return encode(reply), seconds

    def fetch(self, request: Fetch) -> bytes | Error:
        if request.index not in self._open:
            return Error(code=Code.STORAGE, message="index: it cannot be read; see the log", field="index")
        try:
            found = self._open[request.index][0].item(request.item)
        except KeyError:
            return Error(code=Code.UNKNOWN_ITEM, message="item: the index has no such item", field="item")
        return encode(
            Item(
                id=request.id,
                index=request.index,
                item=request.item,
                kind=found.kind,
                name=found.name,
                label=found.label,
                thumbnail=found.thumbnail,
                size=found.size,
                strokes=cast(list[Line] | None, found.strokes),
                svg=found.svg,
                title=found.title,
            )
        )


def _result(index: str, hit: retrieval.Hit) -> Result:
    place = hit.size, hit.box, cast(Line | None, hit.outline)
    return Result(index, hit.item, hit.kind, hit.name, hit.score, hit.label, *place, hit.sure, hit.title)


def _follow_the_daemon() -> None:
    """Standard input is a pipe from the daemon, which closes however the daemon ends."""
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=_follow_the_daemon, daemon=True).start()
    logs.configure()
    connection: Connection[Any, Any] = Connection(int(sys.argv[1]))
    indexes, idle = Indexes(), IdleTime()
    try:
        while True:
            method, arguments = connection.recv()
            try:
                work = partial(getattr(indexes, method), *arguments)
                result = idle.run(work) if method == "search" else work()
            except Exception as error:
                logs.fault(method, error)
                result = None
            connection.send(result)
    except (EOFError, OSError):
        return


if __name__ == "__main__":
    main()
