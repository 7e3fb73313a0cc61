"""The open canvases, by name: how many there may be, and when they go."""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator

from inkbus.daemon.canvases.session import Session
from inkbus.daemon.settings import Settings
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.ledger import Ledger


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

    def admit(self, session: Session, peer: bytes, ledger: Ledger) -> None:
        """Give a canvas this ink. If it is new, it takes the place of any of the same name."""
        old = self.get(session.name)
        self.make_room(session, peer, ledger.points - (old.ledger.points if old else 0))
        if old is not None and old is not session:
            self.close(old, "replaced")
        self.points += ledger.points - session.ledger.points
        session.restore(ledger)
        self._sessions[session.name] = session
        self.touch(session, peer)

    def make_room(self, asking: Session, peer: bytes, points: int) -> None:
        """For a canvas, if it is new, and for so many more points. Where that fails, no canvas is closed."""
        most, most_points = self._settings.max_canvases, self._settings.max_total_points
        is_crowded = len(self._sessions) >= most and asking.name not in self._sessions
        if not is_crowded and self.points + points <= most_points:
            return
        staying = self._sessions.copy()
        if is_crowded:
            _evict(staying, asking, peer, 1, lambda _: 1, f"{most} canvases")
        while sum(session.ledger.points for session in staying.values()) + points > most_points:
            _evict(staying, asking, peer, points, lambda each: each.ledger.points, f"{most_points} points")
        for session in self:
            if session.name not in staying:
                self.close(session, "expired")

    def close(self, session: Session, reason: str) -> None:
        del self._sessions[session.name]
        self.points -= session.ledger.points
        self._on_close(session, reason)

    def close_idle(self) -> None:
        oldest = time.monotonic() - self._settings.idle_seconds
        while self._sessions and (session := next(iter(self._sessions.values()))).used < oldest:
            self.close(session, "expired")


def _evict(
    sessions: dict[str, Session],
    asking: Session,
    peer: bytes,
    wanted: int,
    size: Callable[[Session], int],
    limit: str,
) -> None:
    """Take from a client that holds more than `peer` would, so that none can lock the others out.

    With keys, a client is a key, however many connections it makes.
    """
    asker, held = asking.key or peer, Counter[str | bytes]()
    for session in sessions.values():
        held[asker if session.name == asking.name else session.key or session.peer] += size(session)
    greediest = max(held, key=held.__getitem__)
    if held[greediest] <= held[asker] + wanted:
        raise ProtocolError(Code.FULL, f"canvas: the daemon holds its limit of {limit}", "canvas")
    others = (session for session in sessions.values() if session.name != asking.name and size(session))
    del sessions[next(session.name for session in others if greediest in (session.key, session.peer))]
