"""The model in use with its taught examples. Each change goes to the store first, and then to the model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from inkbus.daemon.ops.logs import log
from inkbus.daemon.teaching.store import FILE_NAME, DamageError, Store, StoreError, rescue
from inkbus.models import InkError, Model, OptionError, Options, UnknownLabelError
from inkbus.models.arrays import Doubles
from inkbus.models.recognition.model import checked_strokes
from inkbus.models.recognition.taught import MAX_EXAMPLES, MAX_TAUGHT_LABELS, teacher
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import Example, TaughtLabel
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.replies import Examples, Forgotten, Listing, Taught
from inkbus.protocol.requests import Export, Forget, ListTaught, Teach, WithOptions

PAGE_POINTS = 2_000
"""An export's page ends with the example that takes it past this."""
_BATCH = 256
"""Examples loaded at a time, which bounds the memory that loading takes and its hold on the GIL."""


class TaughtExamples:
    """One thread at a time calls `teach`, `handle` and `reload`. Others may go on recognising meanwhile."""

    def __init__(self, model: Model, state: Path | None) -> None:
        self.refusal = None if state else "the daemon has nowhere to keep examples; start it with --state"
        """Why nothing can be taught, if so."""
        self.damaged: Path | None = None
        """Where the store is, if it was found damaged."""
        try:
            self._open(model, state)
        except DamageError as error:
            assert state is not None
            log.error("%s", error)
            self._rescue(model, state)

    def reload(self, base: Model) -> None:
        model, number = base.teachable(), 0
        reader, stored_as = model.teacher.reader, defaultdict[str, set[str]](set)
        while rows := self._store.traits(reader.version, number, _BATCH):
            examples, renewed = [], {}
            for number, id, label, data in rows:
                traits = reader.of_bytes(data)
                if traits is None:
                    (stored,) = self._store.page(None, number - 1, 1)
                    traits = reader.of_ink(checked_strokes(stored.strokes))
                    renewed[number] = traits.tobytes()
                examples.append(teacher.Example(id, label, traits))
            model.teacher.add(examples)
            for label in {example.label for example in examples}:
                stored_as[_spelling(model, label)].add(label)
            if renewed:
                with suppress(StoreError):  # The next start is as slow as this one, and no worse.
                    self._store.renew(reader.version, renewed)
        self.model = model
        self._stored_as = stored_as
        """Each label's spellings in the store, which keeps them: another model may merge them otherwise."""

    def listing(self) -> list[TaughtLabel]:
        return [TaughtLabel(*each) for each in sorted(self.model.taught.items())]

    def options(self, asked: WithOptions, held: bool = False) -> Options:
        """Options that a canvas has `held` since earlier may name labels that were forgotten meanwhile."""
        with _refusals():
            return self.model.options(
                *(asked.top, asked.labels, asked.exclude, asked.target),
                mode=asked.mode,
                prior=asked.prior,
                groups=asked.groups,
                forgotten=self._forgotten if held else (),
            )

    def teach(self, requests: Sequence[Teach]) -> list[Taught | ProtocolError]:
        """They share one write to the disk, which is most of what teaching takes."""
        model, counts = self.model, self.model.taught
        room = min(MAX_EXAMPLES - sum(counts.values()), MAX_TAUGHT_LABELS - len(counts))
        if len(requests) > max(room, 1):  # Each must see those before it, to know whether it fits.
            return [reply for request in requests for reply in self.teach([request])]
        replies: dict[int, Taught | ProtocolError] = {}
        ready: dict[int, tuple[teacher.Example, list[Doubles]]] = {}
        for i, request in enumerate(requests):
            try:
                ready[i] = self._prepare(request)
            except ProtocolError as error:
                replies[i] = error
        try:
            with _refusals(), self._store.transaction():
                new = {
                    i: self._store.add(id, label, strokes, model.teacher.reader.version, traits.tobytes())
                    for i, ((id, label, traits), strokes) in ready.items()
                }
        except ProtocolError as error:
            return [replies.get(i, error) for i in range(len(requests))]
        for i, (example, _) in ready.items():
            model.teacher.add([example])
            label = _spelling(model, example.label)
            self._stored_as[label].add(example.label)
            replies[i] = Taught(
                id=requests[i].id, label=label, example=example.id, examples=model.taught[label], new=new[i]
            )
        return [replies[i] for i in range(len(requests))]

    def handle(self, request: Forget | ListTaught | Export) -> Forgotten | Listing | Examples:
        with _refusals():
            match request:
                case Forget():
                    return self._forget(request)
                case ListTaught():
                    return Listing(id=request.id, taught=self.listing())
                case Export():
                    return self._export(request)

    def close(self) -> None:
        self._store.close()

    def _open(self, model: Model, state: Path | None) -> None:
        with ExitStack() as on_failure:
            self._store = Store(state)
            on_failure.callback(self._store.close)
            self._forgotten = self._store.forgotten()
            self.reload(model)
            on_failure.pop_all()

    def _rescue(self, model: Model, state: Path) -> None:
        try:
            self.damaged = rescue(state)
            self._open(model, state)
            log.error("rescued %d examples, and kept it as %s", sum(self.model.taught.values()), self.damaged)
        except (OSError, StoreError) as error:
            log.error("teaching is off, since the examples could not be rescued: %s", error)
            self.damaged = self.damaged or state / FILE_NAME
            self.refusal = "the daemon's store is damaged; see its log"
            self._open(model, None)

    def _prepare(self, request: Teach) -> tuple[teacher.Example, list[Doubles]]:
        entries = Ledger.of_drawing(request.strokes).entries.values()
        strokes = [np.frombuffer(entry.coordinates).reshape(-1, 2) for entry in entries]
        with _refusals():
            example = self.model.teacher.prepare(request.label, strokes)
            for spelling in self._stored_as.get(example.label, set()) - {example.label}:
                if self._store.has(id := teacher.example_id(spelling, strokes)):
                    example = example._replace(id=id)
        return example, strokes

    def _forget(self, request: Forget) -> Forgotten:
        label = _spelling(self.model, request.label)
        self._store.remove(self._stored_as.get(label, ()), request.example)
        try:
            self._forgotten = self._store.forgotten()
        finally:
            removed = self.model.forget(label, request.example)
        if label not in self.model.taught:
            self._stored_as.pop(label, None)
        return Forgotten(id=request.id, label=label, removed=removed)

    def _export(self, request: Export) -> Examples:
        model, label = self.model, request.label
        labels = None if label is None else self._stored_as.get(_spelling(model, label), ())
        page = self._store.page(labels, request.after, PAGE_POINTS)
        examples = [
            Example(each.example, _spelling(model, each.label), [stroke.tolist() for stroke in each.strokes])
            for each in page
        ]
        is_full = sum(len(stroke) for each in page for stroke in each.strokes) >= PAGE_POINTS
        return Examples(id=request.id, examples=examples, next=page[-1].number if is_full else None)


def _spelling(model: Model, label: str) -> str:
    """As the model has it, if it has the label or a twin."""
    vocabulary = model.scorer.vocabulary
    return label if (number := vocabulary.find(label)) is None else vocabulary.labels[number]


@contextmanager
def _refusals() -> Iterator[None]:
    """Turns the store's and the library's errors into the protocol's."""
    try:
        yield
    except StoreError as error:
        log.error("%s", error)
        # The client learns the cause, but not the path.
        raise ProtocolError(Code.STORAGE, f"the daemon's store failed: {error.__cause__}") from None
    except OptionError as error:
        code = Code.UNKNOWN_LABEL if isinstance(error, UnknownLabelError) else Code.BAD_FIELD
        raise ProtocolError(code, str(error), error.option) from None
    except InkError as error:
        raise ProtocolError(Code.BAD_FIELD, str(error), "strokes") from None
    except teacher.FullError as error:
        raise ProtocolError(Code.FULL, str(error)) from None
