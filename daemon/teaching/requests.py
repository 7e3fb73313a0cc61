"""Requests about taught examples. They wait for the disk on a thread, each client's in order."""

from collections import deque
from collections.abc import Sequence

from inkbus.daemon.canvases.background import BackgroundQueue, Task
from inkbus.daemon.ops.health import Health
from inkbus.daemon.teaching.examples import TaughtExamples
from inkbus.daemon.transport.outbox import Outbox
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Forgotten, Taught
from inkbus.protocol.requests import Export, Forget, ListTaught, Message, Teach

_BATCH = 32
"""Examples of one client that may share a write to the disk."""
_LEAST_WEIGHT = 100
"""What a waiting request counts as, in points."""


class TeachingQueue:
    def __init__(
        self, examples: TaughtExamples, outbox: Outbox, background: BackgroundQueue, health: Health
    ) -> None:
        self.examples, self.background = examples, background
        self._outbox = outbox
        self._health = health
        self._waiting: dict[bytes, deque[Teach | Forget | ListTaught | Export]] = {}

    def add(self, peer: bytes, request: Teach | Forget | ListTaught | Export) -> None:
        if isinstance(request, Teach) and self.examples.refusal is not None:
            raise ProtocolError(Code.STORAGE, self.examples.refusal)
        self.background.check_room(peer)
        points = sum(len(points) + 1 for points in request.strokes) if isinstance(request, Teach) else 0
        self._waiting.setdefault(peer, deque()).append(request)
        self.background.add(self._serve(peer), peer, max(points, _LEAST_WEIGHT))

    def report_damage(self) -> None:
        """Until the operator has seen to the damaged file."""
        if (damaged := self.examples.damaged) is not None:
            problem = f"some taught examples may be lost; the damaged store is kept as {damaged.name}"
            self._health.note("damage", problem if damaged.exists() else None)

    def _serve(self, peer: bytes) -> Task:
        """There is one of these for each request, but a `teach` takes along those that follow it."""
        if (queue := self._waiting.get(peer)) is None:
            return
        first = queue.popleft()
        batch = [first] if isinstance(first, Teach) else []
        while 0 < len(batch) < _BATCH and queue and isinstance(following := queue[0], Teach):
            batch.append(following)
            queue.popleft()
        if not queue:
            del self._waiting[peer]
        requests: Sequence[Message] = batch or [first]
        replies: list[Message | Exception]
        examples = self.examples
        try:
            replies = (
                yield lambda: examples.teach(batch) if isinstance(first, Teach) else [examples.handle(first)]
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
