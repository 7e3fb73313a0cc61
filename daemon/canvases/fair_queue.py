"""A queue in which clients take turns, however much work each has waiting."""

from collections import OrderedDict
from typing import Generic, TypeVar

from inkbus.protocol.errors import Code, ProtocolError

T = TypeVar("T")


class FairQueue(Generic[T]):
    def __init__(self) -> None:
        self._jobs: OrderedDict[bytes, OrderedDict[T, int]] = OrderedDict()
        """Each client's jobs with their weights. The client whose turn it is comes first."""
        self._peers: dict[T, bytes] = {}
        self.weights: dict[bytes, int] = {}
        """Of each client's jobs together, in points."""
        self.weight = 0
        """Of all."""

    def __len__(self) -> int:
        return len(self._peers)

    def add(self, peer: bytes, job: T, weight: int = 0) -> None:
        if peer not in self._jobs:
            self._jobs[peer], self.weights[peer] = OrderedDict(), 0
        self._jobs[peer][job], self._peers[job] = weight, peer
        self.weights[peer] += weight
        self.weight += weight

    def remove(self, job: T) -> None:
        peer = self._peers.pop(job)
        weight = self._jobs[peer].pop(job)
        self.weights[peer] -= weight
        self.weight -= weight
        if not self._jobs[peer]:
            del self._jobs[peer], self.weights[peer]

    def next(self) -> T:
        peer = next(iter(self._jobs))
        self._jobs.move_to_end(peer)
        self.remove(job := next(iter(self._jobs[peer])))
        return job

    def check_room(self, peer: bytes, limit: int, what: str) -> None:
        """One client's jobs may weigh `limit`, and all clients' twice that."""
        if self.weights.get(peer, 0) >= limit or self.weight >= 2 * limit:
            raise ProtocolError(Code.FULL, f"too many requests wait for {what}; await their replies")
