"""The gateway's part in the game: choosing the prompts, counting the rounds, and collecting drawings."""

import asyncio
import errno
import logging
import os
import random
import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from inkbus.clients.web.lists import folded
from inkbus.clients.web.messages import GamePlan, Prompt, Recorded, Round
from inkbus.clients.web.metrics import GatewayMetrics
from inkbus.clients.web.phrases import NO_PROMPTS, NOT_KEPT
from inkbus.clients.web.result_filter import ResultFilter
from inkbus.clients.web.settings import GameSettings
from inkbus.disk import atomic
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import Point
from inkbus.protocol.ledger import check_size
from inkbus.protocol.replies import Description

log = logging.getLogger(__name__)

FORMAT = 1
MAX_COLLECTION_BYTES = 2**30
"""So that no pad can fill the disk."""


def labels_of(known: Description) -> dict[str, str]:
    """The daemon's labels, taught ones too, by their folded spelling."""
    return {folded(label): label for label in (*known.labels, *(each.label for each in known.taught))}


class Game:
    def __init__(self, settings: GameSettings, metrics: GatewayMetrics) -> None:
        self._settings = settings
        self._metrics = metrics
        self._appending = asyncio.Lock()
        if settings.collect is not None:
            _check_collection(settings.collect)

    def plan(self, wanted: Collection[str], known: Description, results: ResultFilter) -> GamePlan:
        """One visitor's prompts. No two have the same name."""
        labels = [label for key, label in labels_of(known).items() if key in wanted]
        prompts = list(
            {name: Prompt(label, name) for label in labels if (name := results.name(label))}.values()
        )
        if not prompts:
            raise ProtocolError(Code.UNKNOWN_LABEL, NO_PROMPTS)
        return GamePlan(
            prompts=random.sample(prompts, min(len(prompts), self._settings.rounds)),
            seconds=self._settings.seconds,
            collect=self._settings.collect is not None,
        )

    async def record(self, round: Round, prompts: Collection[str]) -> Recorded:
        if folded(round.label) not in prompts:
            raise ProtocolError(Code.UNKNOWN_LABEL, "label: the game does not ask for it", "label")
        check_size(sum(map(len, round.strokes)), len(round.strokes), "strokes")
        self._metrics.rounds.inc()
        self._metrics.wins.inc(round.won)
        self._metrics.sure_rounds.inc(round.sure)
        path = self._settings.collect
        if path is None or not round.consent or not any(round.strokes):
            return Recorded(kept=False)
        try:
            async with self._appending:
                await asyncio.to_thread(_append, path, round)
        except OSError as error:
            log.error("cannot keep a drawing in %s: %s", path, error.strerror)
            raise ProtocolError(Code.STORAGE, NOT_KEPT) from None
        self._metrics.collected.inc()
        return Recorded(kept=True)


class _Collected(msgspec.Struct):
    """A line as Quick, Draw! has it, and `seconds` and `format`."""

    word: str
    recognized: bool
    seconds: float
    timestamp: str
    key_id: str
    format: int
    drawing: list[list[list[float]]]


class _AnyDrawing(msgspec.Struct):
    drawing: msgspec.Raw


def _check_collection(path: Path) -> None:
    """It can be written, and holds drawings or nothing."""
    if path.suffix.lower() == ".gz":
        raise ValueError(f"--collect writes plain ndjson, so {path} cannot end in .gz")
    with open(path, "a+b", opener=_private) as file:
        file.seek(0)
        first = file.readline(1 << 24)
    try:
        if first.strip():
            msgspec.json.decode(first.decode("utf-8-sig"), type=_AnyDrawing)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise ValueError(f"{path} is not ndjson of drawings; give --collect another file") from None


def _append(path: Path, round: Round) -> None:
    """A whole line or nothing, since a part of one would make the file unreadable."""
    drawing = [_columns(stroke) for stroke in round.strokes if stroke]
    now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    line = _Collected(round.label, round.won, round.seconds, now, secrets.token_hex(8), FORMAT, drawing)
    with open(path, "a+b", buffering=0, opener=_private) as file:
        end = file.seek(0, os.SEEK_END)
        if end >= MAX_COLLECTION_BYTES:
            raise OSError(errno.EFBIG, f"it has reached {MAX_COLLECTION_BYTES >> 30} GiB; move it away")
        unended = end and os.pread(file.fileno(), 1, end - 1) != b"\n"
        rest = memoryview(b"\n" * unended + msgspec.json.encode(line) + b"\n")
        try:
            while rest:
                rest = rest[file.write(rest) :]
            atomic.sync(file.fileno())
        except OSError:
            file.truncate(end)
            raise


def _columns(stroke: list[Point]) -> list[list[float]]:
    times = [point.t for point in stroke if point.t is not None]
    return [[p.x for p in stroke], [p.y for p in stroke], *([times] if len(times) == len(stroke) else [])]


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
