"""Taught examples of format 1 must open in every release, so the statements below never change."""

import sqlite3
import struct
from contextlib import closing

from inkbus.clients import Client
from tests.support.daemon import QuickDaemon, eventually

FLAG = [[(20, 200), (20, 0)], [(20, 0), (140, 45), (20, 90)]]
EXAMPLE = "515e7c8392463434f2cffe22"
FORMAT_1 = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE examples (
    number INTEGER PRIMARY KEY AUTOINCREMENT, example TEXT NOT NULL UNIQUE, label TEXT NOT NULL,
    reader TEXT NOT NULL, traits BLOB NOT NULL, lengths BLOB NOT NULL, points BLOB NOT NULL
);
CREATE INDEX by_label ON examples (label);
CREATE TABLE forgotten (number INTEGER PRIMARY KEY, label TEXT NOT NULL UNIQUE);
INSERT INTO examples VALUES (
    7, '{EXAMPLE}', 'flag', 'an earlier reader', x'00', x'0200000003000000',
    x'{struct.pack("<10d", 20, 200, 20, 0, 20, 0, 140, 45, 20, 90).hex()}'
);
INSERT INTO forgotten VALUES (1, 'rune');
PRAGMA user_version = 1;
"""


def test_a_store_of_format_1_is_served_and_changed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "taught.sqlite")) as db:
        db.executescript(FORMAT_1)
    with QuickDaemon("--state", tmp_path) as daemon, Client(daemon.listen) as client:
        assert client.recognize(FLAG).labels[0].label == "flag"
        (found,) = client.export()
        assert (found.example, [list(map(tuple, stroke)) for stroke in found.strokes]) == (EXAMPLE, FLAG)
        client.teach("flag", FLAG)
        assert client.taught() == {"flag": 1}
        client.teach("flag", FLAG[1:])
        assert client.forget("flag", EXAMPLE) == 1
        assert client.taught() == {"flag": 1}


def test_a_damaged_store_is_rescued_kept_and_reported(tmp_path):
    file = tmp_path / "taught.sqlite"
    with closing(sqlite3.connect(file)) as db:
        db.executescript(FORMAT_1)
    file.write_bytes(damaged := bytes(4096) + file.read_bytes()[4096:])
    with QuickDaemon("--state", tmp_path) as daemon, Client(daemon.listen) as client:
        assert client.recognize(FLAG).labels[0].label == "flag"
        assert client.teach("flag", FLAG[1:]).examples == 2
        (kept,), (problem,) = tmp_path.glob("taught-damaged-*"), client.describe().status.problems
        assert (kept.read_bytes(), kept.name in problem) == (damaged, True)
        kept.unlink()
        eventually(lambda: not client.describe().status.problems)
