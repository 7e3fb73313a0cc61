"""The search process. It holds the indexes, and does what the daemon sends down its connection."""

import os
import sys
import threading
import time
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, cast

from msgspec.structs import replace

from inkbus.daemon.ops import logs
from inkbus.daemon.ops.logs import log
from inkbus.daemon.ops.memory import release_memory
from inkbus.daemon.search.idle import IdleTime
from inkbus.daemon.search.process import Search
from inkbus.daemon.search.sources import IndexSource
from inkbus.models import retrieval
from inkbus.models.errors import IndexFolderError
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code
from inkbus.protocol.fields import IndexState, Line, Result
from inkbus.protocol.replies import Error, Item
from inkbus.protocol.requests import Fetch

_WAIT_SECONDS = 0.05


class Indexes:
    def __init__(self, sources: dict[str, IndexSource]) -> None:
        self._open: dict[str, tuple[retrieval.Index, IndexState]] = {}
        self._loader = ThreadPoolExecutor(1)
        self._load(sources)

    def states(self) -> dict[str, IndexState]:
        return {name: self._state(name) for name in self._sources}

    def wait(self) -> bool:
        """A moment, for an index that is loading."""
        futures.wait([each for each in self._loading.values() if not each.done()][:1], _WAIT_SECONDS)
        return True

    def reload(self, sources: dict[str, IndexSource]) -> bool:
        """Returns whether all opened. One that does not stays as it was."""
        self._load(sources)
        whole = all([each.result() for each in self._loading.values()])  # noqa: C419 (it waits for each)
        self._open = {name: held for name, held in self._open.items() if name in sources}
        release_memory()
        return whole

    def search(self, search: Search) -> tuple[bytes, dict[str, float]] | Error:
        states, seconds, reply = self.states(), {}, search.reply
        # One index, however broken, must not take the others with it.
        names = search.indexes or [name for name in states if states[name].state != "failed"] or list(states)
        for name in names:
            if name not in states or states[name].state == "loading":
                continue
            if name not in self._open:
                return Error(code=Code.SEARCH_FAILED, message=f"the index {name} cannot be opened")
            start = time.perf_counter()
            try:
                hits = self._open[name][0].search(search.strokes, search.top, by_shape=search.by_shape)
            except IndexFolderError as error:
                log.error("cannot search the index %s: %s", name, error)
                del self._open[name]
                if self._sources[name].folder is None:  # A built-in one is built anew.
                    self._loading[name] = self._loader.submit(self._open_one, name, self._sources[name])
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

    def _load(self, sources: dict[str, IndexSource]) -> None:
        self._sources = sources
        self._loading = {name: self._loader.submit(self._open_one, name, sources[name]) for name in sources}

    def _open_one(self, name: str, source: IndexSource) -> bool:
        try:
            folder = source.folder or retrieval.builtin.folder(name)
            index, summary = retrieval.Index.open(folder), retrieval.summary(folder)
            index.warm_up()
        except Exception as error:
            log.error("cannot open the index %s: %s", name, str(error) or repr(error))
            return False
        self._open[name] = index, IndexState(name, "ready", summary.items, summary.kinds)
        release_memory()
        return True

    def _state(self, name: str) -> IndexState:
        if not self._loading[name].done():
            return replace(self._sources[name].state, state="loading")
        return self._open[name][1] if name in self._open else IndexState(name, "failed")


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
    try:
        indexes, idle = Indexes(connection.recv()), IdleTime()
        while True:
            method, arguments = connection.recv()
            try:
                work = partial(getattr(indexes, method), *arguments)
                result = idle.run(work) if method == "search" else work()
            except Exception as error:
                logs.fault(method, error)
                result = None
            connection.send((result, indexes.states()))
    except (EOFError, OSError):
        os._exit(0)  # Without waiting for an index that is loading.


if __name__ == "__main__":
    main()
