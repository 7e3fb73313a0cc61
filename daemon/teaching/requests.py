"""The model in use, and what it is taught. Whatever touches the disk runs in a lane."""

from collections import deque
from collections.abc import Sequence

from inkbus.daemon.canvases.background import BackgroundQueue, Task
from inkbus.daemon.canvases.session import Choice
from inkbus.daemon.ops.health import Health
from inkbus.daemon.teaching.examples import TaughtExamples
from inkbus.daemon.transport.outbox import Outbox
from inkbus.models import Model
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import TaughtLabel
from inkbus.protocol.replies import Forgotten, Taught
from inkbus.protocol.requests import OPTIONS, Export, Forget, ListTaught, Message, Teach, WithOptions

_BATCH = 32
"""Lessons of one client that may share a write to the disk."""
_LEAST_WEIGHT = 100
"""What a waiting request counts as, in points."""


class TeachingRequests:
    def __init__(
        self,
        model: Model,
        teaching: TaughtExamples,
        kept: bool,
        outbox: Outbox,
        lane: BackgroundQueue,
        health: Health,
    ) -> None:
        self.own_labels = model.labels
        self._teaching = teaching
        self._kept = kept
        self._outbox = outbox
        self._lane = lane
        self._health = health
        self._waiting: dict[bytes, deque[Teach | Forget | ListTaught | Export]] = {}

    def report_damage(self) -> None:
        """Until the operator has seen to the damaged file."""
        if (damaged := self._teaching.damaged) is not None:
            problem = f"some taught examples may be lost; the damaged store is kept as {damaged.name}"
            self._health.note("damage", problem if damaged.exists() else None)

    def choose(self, request: WithOptions, *, held: bool) -> Choice:
        while True:  # A reload may swap the model meanwhile, and options fit one model only.
            model = self._teaching.model
            options = self._teaching.options(request, held=held)
            if self._teaching.model is model:
                return Choice(_options_alone(request), model, options)

    def taught(self) -> tuple[TaughtLabel, ...]:
        return tuple(TaughtLabel(*each) for each in self._teaching.counts().items())

    def handle(self, peer: bytes, request: Teach | Forget | ListTaught | Export) -> None:
        if isinstance(request, Teach) and not self._kept:
            raise ProtocolError(
                Code.STORAGE, "the daemon has nowhere to keep examples; start it with --state"
            )
        self._lane.check_room(peer)
        points = sum(len(points) + 1 for points in request.strokes) if isinstance(request, Teach) else 0
        self._waiting.setdefault(peer, deque()).append(request)
        self._lane.add(self._serve(peer), peer, max(points, _LEAST_WEIGHT))

    def load(self, folder: str | None) -> Task:
        """Raises where the model is broken, and then keeps the one that it had."""

        def load() -> Model:
            model = Model.load(folder)
            model.warm_up()
            self._teaching.reload(model)
            return model

        self.own_labels = (yield load).labels
        self._health.name_model(folder)

    def _serve(self, peer: bytes) -> Task:
        """There is one of these for each request, but it takes along the lessons that follow a lesson."""
        if (queue := self._waiting.get(peer)) is None:
            return
        first = queue.popleft()
        lessons = [first] if isinstance(first, Teach) else []
        while 0 < len(lessons) < _BATCH and queue and isinstance(following := queue[0], Teach):
            lessons.append(following)
            queue.popleft()
        if not queue:
            del self._waiting[peer]
        requests: Sequence[Message] = lessons or [first]
        replies: list[Message | Exception]
        try:
            replies = (
                yield lambda: (
                    self._teaching.teach(lessons)
                    if isinstance(first, Teach)
                    else [self._teaching.handle(first)]
                )
            )
        except Exception as error:
            replies = [error for _ in requests]
        for request, reply in zip(requests, replies, strict=True):
            if isinstance(reply, Exception):
                self._outbox.refuse(peer, reply, request.id)
            else:
                self._outbox.send(peer, encode(reply))
            if isinstance(reply, Taught | Forgotten):
                self._health.note("disk", None)
            elif isinstance(reply, ProtocolError) and reply.code == Code.STORAGE:
                self._health.note("disk", "the store of taught examples fails")


def _options_alone(request: WithOptions) -> WithOptions:
    """What a canvas keeps of a request: no ink, and no name twice."""
    kept = WithOptions(**{name: getattr(request, name) for name in OPTIONS})
    for name in "labels", "exclude", "indexes":
        if (names := getattr(request, name)) is not None:
            setattr(kept, name, list(dict.fromkeys(names)))
    return kept
