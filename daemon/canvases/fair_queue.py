"""A queue in which clients take turns, however much work each has waiting."""

from collections import OrderedDict
from typing import Generic, TypeVar

from inkbus.protocol.errors import Code, ProtocolError

T = TypeVar("T")


class FairQueue(Generic[T]):
    def __init__(self) -> None:
        self._turns: OrderedDict[bytes, OrderedDict[T, int]] = OrderedDict()
        """Each client's jobs with their weights. The client whose turn it is comes first."""
        self.jobs: dict[T, bytes] = {}
        """Each with its client, the oldest first."""
        self.weights: dict[bytes, int] = {}
        """Of each client's jobs together, in points."""
        self.weight = 0
        """Of all."""

    def add(self, peer: bytes, job: T, weight: int = 0) -> None:
        if peer not in self._turns:
            self._turns[peer], self.weights[peer] = OrderedDict(), 0
        self._turns[peer][job], self.jobs[job] = weight, peer
        self.weights[peer] += weight
        self.weight += weight

    def remove(self, job: T) -> None:
        peer = self.jobs.pop(job)
        weight = self._turns[peer].pop(job)
        self.weights[peer] -= weight
        self.weight -= weight
        if not self._turns[peer]:
            del self._turns[peer], self.weights[peer]

    def next(self) -> T:
        peer = next(iter(self._turns))
        self._turns.move_to_end(peer)
        self.remove(job := next(iter(self._turns[peer])))
        return job

    def check_room(self, peer: bytes, limit: int, what: str) -> None:
        """One client's jobs may weigh `limit`, and all clients' twice that."""
        if self.weights.get(peer, 0) >= limit or self.weight >= 2 * limit:
            raise ProtocolError(Code.FULL, f"too many requests wait for {what}; await their replies")
