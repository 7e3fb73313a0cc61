import os
import resource
import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pytest

from inkbus.daemon.teaching import store as module
from inkbus.daemon.teaching.store import FILE_NAME, Store, StoreError

INK = [np.array([[0.1, -1e15], [1 / 3, 5e-324]]), np.array([[123456.789, 987654.321]])]


def add(store, example, label="a"):
    return store.add(example, label, INK, "reader", b"traits")


def held(store):
    return [each.example for each in store.page(None, 0, 10**6)]


@contextmanager
def no_room():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_ink_comes_back_exactly_and_is_stored_once(tmp_path):
    label = "'); DROP TABLE examples; -- 猫"
    with closing(Store(tmp_path)) as store:
        assert [add(store, "x", label), add(store, "x", label), add(store, "y")] == [True, False, True]
    with closing(Store(tmp_path)) as store:
        (found,) = store.page(label, 0, 100)
    assert (found.example, found.label) == ("x", label)
    assert [stroke.tolist() for stroke in found.strokes] == [stroke.tolist() for stroke in INK]


def test_forgotten_ink_is_gone_from_the_files(tmp_path):
    def is_on_disk():
        return any(INK[1].tobytes() in file.read_bytes() for file in tmp_path.iterdir())

    with closing(Store(tmp_path)) as store:
        add(store, "x")
        assert is_on_disk()
        store.remove("a", None)
        assert not is_on_disk()


def test_only_the_last_forgotten_names_are_kept(monkeypatch):
    monkeypatch.setattr(module, "REMEMBERED_NAMES", 2)
    with closing(Store(None)) as store:
        for label in "abc":
            add(store, label, label)
            store.remove(label, None)
        store.remove("never taught", None)
        assert store.forgotten() == {"b", "c"}


def test_on_a_full_disk_it_opens_and_reads_and_refuses_changes(tmp_path):
    with closing(Store(tmp_path)) as store:
        add(store, "x")
    with no_room():
        store = Store(tmp_path)
        for change in lambda: add(store, "y"), lambda: store.remove("a", None):
            with pytest.raises(StoreError, match="cannot be written"):
                change()
        assert held(store) == ["x"]
    add(store, "z")
    store.close()
    with closing(Store(tmp_path)) as store:
        assert held(store) == ["x", "z"]


@pytest.mark.parametrize("cause", ["has format 2", "not a database"])
def test_a_file_that_it_cannot_use_is_named_and_left_alone(tmp_path, cause):
    file = tmp_path / FILE_NAME
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 2")
    if cause == "not a database":
        file.write_bytes(b"something else" * 100)
    before = file.read_bytes()
    with pytest.raises(StoreError, match=f"{FILE_NAME}.*{cause}"):
        Store(tmp_path)
    assert file.read_bytes() == before


def test_other_users_cannot_read_the_ink_in_an_open_folder(tmp_path):
    umask = os.umask(0o022)
    try:
        with closing(Store(tmp_path)) as store:
            add(store, "x")
            assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    finally:
        os.umask(umask)
