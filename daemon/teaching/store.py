"""Taught examples on disk, in SQLite. The ink is what counts; its traits are kept only to start faster."""

import secrets
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkbus.daemon.teaching.rescue import surviving_rows
from inkbus.disk import atomic
from inkbus.models.arrays import Doubles, Indices
from inkbus.protocol.limits import MAX_COORDINATE

FORMAT = 1
FILE_NAME = "taught.sqlite"
REMEMBERED_NAMES = 10_000
"""Of labels that were forgotten."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE examples (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    example TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    reader TEXT NOT NULL, -- The version of the code that made the traits.
    traits BLOB NOT NULL,
    lengths BLOB NOT NULL, -- Points in each stroke, as little-endian uint32.
    points BLOB NOT NULL -- x and y, as little-endian float64.
);
CREATE INDEX by_label ON examples (label);
CREATE TABLE forgotten (number INTEGER PRIMARY KEY, label TEXT NOT NULL UNIQUE);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class StoreError(ValueError):
    """The store could not be read or written. It is as it was before."""


class DamageError(StoreError):
    """Part of the file is not what was written. `rescue` mends that."""


class Stored(NamedTuple):
    number: int
    example: str
    label: str
    strokes: list[Doubles]


class Store:
    """For one thread at a time. A change is on the disk, or has left no trace, when its call returns."""

    def __init__(self, folder: Path | None) -> None:
        """Without a folder, it lasts until it is closed."""
        self._path = ":memory:" if folder is None else str(folder.absolute() / FILE_NAME)
        if folder is not None:
            # SQLite would let all users read the ink. Its other files take this one's mode.
            with suppress(OSError):  # It exists, or opening it names the fault.
                Path(self._path).touch(0o600, exist_ok=False)
        with self._faults("opened"):
            try:
                self._db = self._open("NORMAL")
            except sqlite3.OperationalError:
                # Sharing the log with other programs takes room on the disk; holding it alone takes none.
                self._db = self._open("EXCLUSIVE")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """The changes within reach the disk together, when the outermost one ends."""
        if self._db.in_transaction:
            yield self._db
            return
        with self._faults("written"), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def add(self, example: str, label: str, strokes: list[Doubles], reader: str, traits: bytes) -> bool:
        """Returns whether the example is new."""
        lengths = np.array([len(stroke) for stroke in strokes], "<u4").tobytes()
        row = example, label, reader, traits, lengths, np.concatenate(strokes).astype("<f8").tobytes()
        with self.transaction() as db:
            if self.has(example):
                return False
            db.execute("INSERT INTO examples VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        return True

    def has(self, example: str) -> bool:
        with self._faults("read"):
            return bool(self._db.execute("SELECT 1 FROM examples WHERE example = ?", (example,)).fetchone())

    def remove(self, labels: Collection[str], example: str | None) -> None:
        """One of the labels' examples, or all."""
        query = "DELETE FROM examples WHERE label = ? AND example = coalesce(?, example)"
        with self.transaction() as db:
            for label in labels:
                if db.execute(query, (label, example)).rowcount:
                    newest = db.execute("REPLACE INTO forgotten VALUES (NULL, ?)", (label,)).lastrowid
                    db.execute("DELETE FROM forgotten WHERE number <= ? - ?", (newest, REMEMBERED_NAMES))
        with suppress(sqlite3.Error):  # Else the ink stays in the log until that is next emptied.
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def forgotten(self) -> frozenset[str]:
        """The labels that examples were last removed from."""
        with self._faults("read"):
            return frozenset(label for (label,) in self._db.execute("SELECT label FROM forgotten"))

    def traits(self, reader: str, after: int, count: int) -> list[tuple[int, str, str, bytes]]:
        """Number, example, label and traits; those that another `reader` made are empty."""
        with self._faults("read"):
            return self._db.execute(
                "SELECT number, example, label, CASE reader WHEN ? THEN traits ELSE x'' END FROM examples "
                "WHERE number > ? ORDER BY number LIMIT ?",
                (reader, after, count),
            ).fetchall()

    def renew(self, reader: str, traits: dict[int, bytes]) -> None:
        """Replace the traits of the examples with these numbers."""
        with self.transaction() as db:
            rows = [(reader, data, number) for number, data in traits.items()]
            db.executemany("UPDATE examples SET reader = ?, traits = ? WHERE number = ?", rows)

    def page(self, labels: Collection[str] | None, after: int, points: int) -> list[Stored]:
        """The examples that follow number `after`, until they have this many points."""
        query = "SELECT number, example, label, lengths, points FROM examples WHERE number > ?"
        if labels is not None:
            query += f" AND label IN ({', '.join('?' * len(labels))})"
        page = []
        with self._faults("read"):
            rows = self._db.execute(f"{query} ORDER BY number", (after, *(labels or ())))
            while points > 0 and (row := rows.fetchone()):
                page.append(Stored(row[0], row[1], row[2], np.split(*_ink(row[3], row[4]))))
                points -= sum(map(len, page[-1].strokes))
            rows.close()
        return page

    def close(self) -> None:
        self._db.close()

    def _open(self, locking: str) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, check_same_thread=False)
        with ExitStack() as on_failure:
            on_failure.callback(db.close)
            db.execute(f"PRAGMA locking_mode = {locking}")
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found not in (0, FORMAT):
                raise StoreError(f"{self._path} has format {found}, and this inkbus reads format {FORMAT}")
            # On macOS, a plain fsync stops at the drive's cache.
            db.executescript("PRAGMA fullfsync = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            db.execute("PRAGMA journal_mode = WAL")
            if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DataError(verdict.splitlines()[-1])
            if not found:
                db.executescript(_SCHEMA)
            # SQLite has no checksums, so it misses a bad page that holds nothing but the end of a row.
            for lengths, points in db.execute("SELECT lengths, points FROM examples"):
                _ink(lengths, points)
            on_failure.pop_all()
        return db

    @contextmanager
    def _faults(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            # SQLITE_ERROR is "no such table" and the like. A full or failing disk has codes of its own.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            is_damage = code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            raise (DamageError if is_damage else StoreError)(
                f"{self._path} cannot be {verb}: {error}"
            ) from error


def rescue(folder: Path) -> Path:
    """Replace a closed store by the rows that can still be read. Returns where the old one is kept."""
    path = folder / FILE_NAME
    kept = folder / f"taught-damaged-{time.strftime('%Y%m%d')}-{secrets.token_hex(2)}.sqlite"
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        with closing(Store(scratch)) as new, new.transaction() as db:
            for number, text, label, _, _, lengths, points in surviving_rows(path, 6, scratch / "leaves"):
                if isinstance(text, str) and isinstance(label, str):
                    with suppress(sqlite3.DataError):
                        _ink(lengths, points)
                        row = number, text, label, lengths, points
                        db.execute("INSERT OR IGNORE INTO examples VALUES (?, ?, ?, '', x'', ?, ?)", row)
                elif isinstance(text, str) and label is None:
                    db.execute("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", (number, text))
        _copy(path, kept)
        for ending in "-wal", "-shm":
            with suppress(FileNotFoundError):
                Path(f"{path}{ending}").replace(f"{kept}{ending}")
        _copy(scratch / FILE_NAME, path)
    return kept


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as old, atomic.writing(target, private=True) as new:
        shutil.copyfileobj(old, new)


def _ink(lengths: bytes, points: bytes) -> tuple[Doubles, Indices]:
    """The points, and where each stroke but the first begins."""
    with suppress(ValueError, TypeError, IndexError):
        ends = np.frombuffer(lengths, "<u4").cumsum(dtype=np.int64)
        ink = np.frombuffer(points, "<f8").reshape(ends[-1], 2).astype(np.float64)
        if np.abs(ink).max() <= MAX_COORDINATE:
            return ink, ends[:-1]
    raise sqlite3.DataError("an example's ink is damaged")
