import pytest

from inkbus.models import jit


def test_the_cache_folder_follows_every_source_that_a_kernel_can_reach(tmp_path, monkeypatch):
    sources = {
        "taught/near.py": "from inkbus.models.taught.far import callee",
        "taught/far.py": "from inkbus.models.matching import lanes",
        "matching/lanes.py": "LANES = 64",
        "matching/other.py": "",
    }
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(jit, "_LIBRARY", tmp_path)

    def after_editing(name):
        (tmp_path / name).write_text(sources[name] + "\nEDITED = True")
        return jit.cache_folder.__wrapped__(tmp_path / "taught/near.py")

    first = jit.cache_folder(tmp_path / "taught/near.py")
    assert after_editing("matching/other.py") == first
    assert len({first, *map(after_editing, ["matching/lanes.py", "taught/far.py", "taught/near.py"])}) == 4


def doubled(x):
    return 2 * x


def compilations():
    """How many a new start needs."""
    compiled = jit.kernel(doubled)
    assert compiled(21) == 42
    return compiled.stats.cache_misses.total()


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda old: old[: len(old) // 2], lambda old: old[:900] + bytes(500) + old[1400:]],
    ids=["empty", "cut off", "zeroed within"],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(jit, "cache_folder", lambda _: str(tmp_path / "cache"))
    assert [compilations(), compilations()] == [1, 0]
    [file] = (tmp_path / "cache").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [compilations(), compilations()] == [1, 0]


def test_a_cache_that_cannot_be_written_is_bypassed(tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setattr(jit, "cache_folder", lambda _: str(tmp_path / "a file" / "cache"))
    assert [compilations(), compilations()] == [1, 1]
