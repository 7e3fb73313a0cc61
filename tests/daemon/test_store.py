import os
import resource
import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pytest

from inkbus.daemon.teaching import store as module
from inkbus.daemon.teaching.store import FILE_NAME, DamageError, Store, StoreError, rescue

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
        (found,) = store.page([label], 0, 100)
    assert (found.example, found.label) == ("x", label)
    assert [stroke.tolist() for stroke in found.strokes] == [stroke.tolist() for stroke in INK]


def test_forgotten_ink_is_gone_from_the_files(tmp_path):
    def is_on_disk():
        return any(INK[1].tobytes() in file.read_bytes() for file in tmp_path.iterdir())

    with closing(Store(tmp_path)) as store:
        add(store, "x")
        assert is_on_disk()
        store.remove(["a"], None)
        assert not is_on_disk()


def test_only_the_last_forgotten_names_are_kept(monkeypatch):
    monkeypatch.setattr(module, "REMEMBERED_NAMES", 2)
    with closing(Store(None)) as store:
        for label in "abc":
            add(store, label, label)
            store.remove([label], None)
        store.remove(["never taught"], None)
        assert store.forgotten() == {"b", "c"}


def test_on_a_full_disk_it_opens_and_reads_and_refuses_changes(tmp_path):
    with closing(Store(tmp_path)) as store:
        add(store, "x")
    with no_room():
        store = Store(tmp_path)
        for change in lambda: add(store, "y"), lambda: store.remove(["a"], None):
            with pytest.raises(StoreError, match="cannot be written"):
                change()
        assert held(store) == ["x"]
    add(store, "z")
    store.close()
    with closing(Store(tmp_path)) as store:
        assert held(store) == ["x", "z"]


def test_a_newer_format_is_named_and_left_alone(tmp_path):
    file = tmp_path / FILE_NAME
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 2")
    before = file.read_bytes()
    with pytest.raises(StoreError, match=f"{FILE_NAME} has format 2"):
        Store(tmp_path)
    assert file.read_bytes() == before


def test_a_change_waits_for_the_drive_itself_on_macos(tmp_path):
    with closing(Store(tmp_path)) as store, store.transaction() as db:
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.parametrize(
    "filling", [bytes(4096), np.random.default_rng(0).bytes(4096)], ids=["zeros", "noise"]
)
def test_any_one_bad_page_costs_only_the_examples_on_it(tmp_path, filling):
    examples = {f"{i:024}": [np.full((30, 2), float(i))] for i in range(30)}
    with closing(Store(tmp_path)) as store:
        for example, ink in examples.items():
            store.add(example, "a", ink, "reader", bytes(500))
        add(store, "secret", "b")
        store.remove(["b"], None)
    file = tmp_path / FILE_NAME
    whole = file.read_bytes()
    for start in range(0, len(whole), 4096):
        damaged = whole[:start] + filling + whole[start + 4096 :]
        file.write_bytes(damaged)
        with pytest.raises(DamageError):
            Store(tmp_path)
        assert rescue(tmp_path).read_bytes() == damaged
        with closing(Store(tmp_path)) as store:
            found = {each.example: each.strokes[0].tolist() for each in store.page(None, 0, 10**6)}
        assert found == {
            key: ink[0].tolist() for key, ink in examples.items() if key.encode() + b"areader" in damaged
        }


def test_a_bad_page_in_the_middle_of_some_ink_is_noticed(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.add("long", "a", [np.full((600, 2), 7.0)], "reader", b"")
        add(store, "short")
    file, noise = tmp_path / FILE_NAME, np.random.default_rng(0).bytes(4092)
    file.write_bytes(file.read_bytes()[:-4092] + noise)
    with pytest.raises(DamageError):
        Store(tmp_path)
    rescue(tmp_path)
    with closing(Store(tmp_path)) as store:
        assert held(store) == ["short"]


def test_other_users_cannot_read_the_ink_in_an_open_folder(tmp_path):
    umask = os.umask(0o022)
    try:
        with closing(Store(tmp_path)) as store:
            add(store, "x")
            assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    finally:
        os.umask(umask)
