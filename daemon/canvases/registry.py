"""The open canvases, by name: how many there may be, and when they go."""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator

from inkbus.daemon.canvases.session import Session
from inkbus.daemon.settings import Settings
from inkbus.protocol.errors import Code, ProtocolError


class Registry:
    def __init__(self, settings: Settings, on_close: Callable[[Session, str], None]) -> None:
        self._settings = settings
        self._on_close = on_close
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        """The longest idle first."""
        self.points = 0

    def __len__(self) -> int:
        return len(self._sessions)

    def __iter__(self) -> Iterator[Session]:
        """Over a copy, so canvases may be closed meanwhile."""
        return iter(list(self._sessions.values()))

    def get(self, name: str) -> Session | None:
        return self._sessions.get(name)

    def touch(self, session: Session, peer: bytes) -> None:
        session.peer, session.used = peer, time.monotonic()
        self._sessions.move_to_end(session.name)

    def add(self, session: Session, peer: bytes) -> None:
        """Admit a canvas, in place of any of the same name."""
        old = self.get(session.name)
        if old is None:
            while len(self._sessions) >= self._settings.max_canvases:
                self._evict(session, peer, 1, lambda _: 1, f"{self._settings.max_canvases} canvases")
        self.make_room(session, peer, session.ledger.points - (old.ledger.points if old else 0))
        if old is not None:
            self.close(old, "replaced" if old.epoch != session.epoch else "synced")
        self._sessions[session.name] = session
        self.points += session.ledger.points
        self.touch(session, peer)

    def make_room(self, asking: Session, peer: bytes, points: int) -> None:
        limit = self._settings.max_total_points
        while self.points + points > limit:
            self._evict(asking, peer, points, lambda session: session.ledger.points, f"{limit} points")

    def close(self, session: Session, reason: str) -> None:
        del self._sessions[session.name]
        self.points -= session.ledger.points
        self._on_close(session, reason)

    def close_idle(self) -> None:
        oldest = time.monotonic() - self._settings.idle_seconds
        while self._sessions and (session := next(iter(self._sessions.values()))).used < oldest:
            self.close(session, "expired")

    def _evict(
        self, asking: Session, peer: bytes, wanted: int, size: Callable[[Session], int], limit: str
    ) -> None:
        """Take from a client that holds more than `peer` would, so that none can lock the others out.

        With keys, a client is a key, however many connections it makes.
        """
        others = [
            session for session in self._sessions.values() if session.name != asking.name and size(session)
        ]
        asker, held = asking.key or peer, Counter[str | bytes]()
        for session in self._sessions.values():
            held[asker if session.name == asking.name else session.key or session.peer] += size(session)
        greediest = max(held, key=held.__getitem__)
        if held[greediest] <= held[asker] + wanted:
            raise ProtocolError(Code.FULL, f"canvas: the daemon holds its limit of {limit}", "canvas")
        self.close(next(session for session in others if greediest in (session.key, session.peer)), "expired")
