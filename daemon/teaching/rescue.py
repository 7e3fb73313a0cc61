"""Reading the rows that are left in a damaged SQLite file.

A query gives up at the first bad page, and reaches nothing below a bad root. But each leaf of a table is a
whole tree in itself, so SQLite can read it alone once the schema names it as the table's root.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

_PAGE = 4096
"""SQLite's default, which every store has."""
_TABLE_LEAF = b"\x0d"
_PAGE_COUNT = slice(28, 32)
"""In the file's header. Where it is zero, SQLite goes by the file's size."""


def surviving_rows(damaged: Path, columns: int, scratch: Path) -> Iterator[tuple[Any, ...]]:
    """Each row of every table, in no order: its number, then its next `columns` values, padded with None."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.execute(f"PRAGMA page_size = {_PAGE}")
        names = ", ".join(f"c{i}" for i in range(columns))
        blank.execute(f"CREATE TABLE leaf (number INTEGER PRIMARY KEY, {names})")
        first_page = bytearray(blank.serialize()[:_PAGE])
    first_page[_PAGE_COUNT] = bytes(4)
    shutil.copyfile(damaged, scratch)
    with scratch.open("r+b") as file:
        file.write(first_page)
        leaves = [
            n for n, page in enumerate(iter(lambda: file.read(_PAGE), b""), 2) if page[:1] == _TABLE_LEAF
        ]
    with closing(sqlite3.connect(scratch, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cell_size_check = ON")
        for leaf in leaves:
            with suppress(sqlite3.DatabaseError):
                db.execute("PRAGMA writable_schema = ON")
                db.execute("UPDATE sqlite_master SET rootpage = ?", (leaf,))
                db.execute("PRAGMA writable_schema = RESET")
                for (number,) in db.execute("SELECT number FROM leaf").fetchall():
                    with suppress(sqlite3.DatabaseError):  # A long row goes on in other pages.
                        yield from db.execute("SELECT * FROM leaf WHERE number = ?", (number,)).fetchall()
