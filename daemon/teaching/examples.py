"""Teaching on the wire: each change goes to the store first, and then to the model."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from inkbus.daemon.ops.logs import log
from inkbus.daemon.teaching.store import DamageError, Store, StoreError, rescue
from inkbus.models import InkError, Model, OptionError, Options, UnknownLabelError
from inkbus.models.arrays import Doubles
from inkbus.models.recognition.model import checked_strokes
from inkbus.models.recognition.taught import MAX_EXAMPLES, MAX_TAUGHT_LABELS
from inkbus.models.recognition.taught.teacher import Example as Lesson
from inkbus.models.recognition.taught.teacher import FullError
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import Example, TaughtLabel
from inkbus.protocol.ledger import check_size, flatten
from inkbus.protocol.replies import Examples, Forgotten, Listing, Taught
from inkbus.protocol.requests import Export, Forget, ListTaught, Teach, WithOptions

PAGE_POINTS = 2_000
"""An export's page ends with the example that takes it past this."""
_BATCH = 256
"""Examples loaded at a time, which bounds the memory that loading takes and its hold on the GIL."""


class TaughtExamples:
    """One thread at a time calls `teach`, `handle` and `reload`. Another may go on recognising meanwhile."""

    def __init__(self, model: Model, state: Path | None) -> None:
        self.damaged: Path | None = None
        """Where the store was put, if it was found damaged."""
        try:
            self._open(model, state)
        except DamageError as error:
            assert state is not None
            self.damaged = rescue(state)
            self._open(model, state)
            count = sum(self.counts().values())
            log.error("%s; %d examples were rescued, and the file is kept as %s", error, count, self.damaged)

    def reload(self, model: Model) -> None:
        self.model = self._load(model)

    def counts(self) -> dict[str, int]:
        """How many examples each taught label has."""
        return dict(sorted(self.model.taught.items()))

    def options(self, request: WithOptions, held: bool = False) -> Options:
        """Options that a canvas has `held` since earlier may name labels that were forgotten meanwhile."""
        forgotten = self._forgotten if held else ()
        try:
            return self.model.options(
                request.top, request.labels, request.exclude, request.target, forgotten=forgotten
            )
        except OptionError as error:
            raise _refusal(error) from None

    def teach(self, requests: Sequence[Teach]) -> list[Taught | ProtocolError]:
        """They share one write to the disk, which is most of what a lesson takes."""
        model, counts = self.model, self.model.taught
        room = min(MAX_EXAMPLES - sum(counts.values()), MAX_TAUGHT_LABELS - len(counts))
        if len(requests) > max(room, 1):  # Each must see those before it, to know whether it fits.
            return [reply for request in requests for reply in self.teach([request])]
        refused: dict[int, ProtocolError] = {}
        ready: dict[int, tuple[Lesson, list[Doubles]]] = {}
        for i, request in enumerate(requests):
            try:
                ready[i] = self._prepare(request)
            except ProtocolError as error:
                refused[i] = error
        try:
            with _storage_faults(), self._store.transaction():
                new = {
                    i: self._store.add(
                        example, label, strokes, model.teacher.reader.version, traits.tobytes()
                    )
                    for i, ((example, label, traits), strokes) in ready.items()
                }
        except ProtocolError as error:
            return [refused.get(i, error) for i in range(len(requests))]
        replies: dict[int, Taught | ProtocolError] = dict(refused)
        for i, (lesson, _) in ready.items():
            model.teacher.add([lesson])
            count = model.taught[lesson.label]
            replies[i] = Taught(
                id=requests[i].id, label=lesson.label, example=lesson.id, examples=count, new=new[i]
            )
        return [replies[i] for i in range(len(requests))]

    def handle(self, request: Forget | ListTaught | Export) -> Forgotten | Listing | Examples:
        with _storage_faults():
            match request:
                case Forget():
                    return self._forget(request)
                case ListTaught():
                    return Listing(
                        id=request.id, taught=[TaughtLabel(*each) for each in self.counts().items()]
                    )
                case Export():
                    return self._export(request)

    def close(self) -> None:
        self._store.close()

    def _open(self, model: Model, state: Path | None) -> None:
        with ExitStack() as on_failure:
            self._store = Store(state)
            on_failure.callback(self._store.close)
            self._forgotten = self._store.forgotten()
            self.model = self._load(model)
            """With the taught labels."""
            on_failure.pop_all()

    def _prepare(self, request: Teach) -> tuple[Lesson, list[Doubles]]:
        check_size(sum(map(len, request.strokes)), len(request.strokes), "strokes")
        strokes = [np.frombuffer(flatten(points)).reshape(-1, 2) for points in request.strokes if points]
        try:
            return self.model.teacher.prepare(request.label, strokes), strokes
        except OptionError as error:
            raise _refusal(error) from None
        except InkError as error:
            raise ProtocolError(Code.BAD_FIELD, str(error), "strokes") from None
        except FullError as error:
            raise ProtocolError(Code.FULL, str(error)) from None

    def _forget(self, request: Forget) -> Forgotten:
        self._store.remove(request.label, request.example)
        try:
            self._forgotten = self._store.forgotten()
        finally:
            removed = self.model.forget(request.label, request.example)
        return Forgotten(id=request.id, label=request.label, removed=removed)

    def _export(self, request: Export) -> Examples:
        page = self._store.page(request.label, request.after, PAGE_POINTS)
        examples = [Example(each.example, each.label, [s.tolist() for s in each.strokes]) for each in page]
        is_full = sum(len(stroke) for each in page for stroke in each.strokes) >= PAGE_POINTS
        return Examples(id=request.id, examples=examples, next=page[-1].number if is_full else None)

    def _load(self, base: Model) -> Model:
        model, number = base.teachable(), 0
        reader = model.teacher.reader
        while rows := self._store.traits(reader.version, number, _BATCH):
            lessons, renewed = [], {}
            for number, example, label, data in rows:
                traits = reader.of_bytes(data)
                if traits is None:
                    (stored,) = self._store.page(None, number - 1, 1)
                    traits = reader.of_ink(checked_strokes(stored.strokes))
                    renewed[number] = traits.tobytes()
                lessons.append(Lesson(example, label, traits))
            model.teacher.add(lessons)
            if renewed:
                with suppress(StoreError):  # The next start is as slow as this one, and no worse.
                    self._store.renew(reader.version, renewed)
        return model


@contextmanager
def _storage_faults() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        log.error("%s", error)
        # The client learns the cause, but not the path.
        raise ProtocolError(Code.STORAGE, f"the daemon's store failed: {error.__cause__}") from None


def _refusal(error: OptionError) -> ProtocolError:
    code = Code.UNKNOWN_LABEL if isinstance(error, UnknownLabelError) else Code.BAD_FIELD
    return ProtocolError(code, str(error), error.option)
