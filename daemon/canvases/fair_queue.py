"""A queue in which clients take turns, however much work each has waiting."""

from collections import OrderedDict, deque
from typing import Generic, TypeVar

T = TypeVar("T")


class FairQueue(Generic[T]):
    def __init__(self) -> None:
        self._queues: OrderedDict[bytes, deque[T]] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._queues)

    def add(self, peer: bytes, job: T) -> None:
        self._queues.setdefault(peer, deque()).append(job)

    def next(self) -> T:
        peer, queue = self._queues.popitem(last=False)
        job = queue.popleft()
        if queue:
            self._queues[peer] = queue
        return job
