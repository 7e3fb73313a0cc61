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
