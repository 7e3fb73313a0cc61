import os
import signal
import subprocess
import sys

import pytest

from inkbus.disk import atomic, outputs


def test_a_killed_writer_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept"
    path.write_bytes(b"old")
    code = f"""import os, pathlib
from inkbus.disk import atomic
with atomic.writing(pathlib.Path({str(path)!r})) as file:
    file.write(b"ne"), file.flush(), os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"old"


def test_a_failed_writer_leaves_nothing_behind(tmp_path):
    with pytest.raises(ZeroDivisionError), atomic.writing(tmp_path / "new") as file:
        file.write(bytes(1 // 0))
    assert list(tmp_path.iterdir()) == []


def test_links_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    atomic.write(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o640)


def test_a_private_file_is_its_owners_alone(tmp_path):
    atomic.write(tmp_path / "key", b"secret", private=True)
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE) as reader:
        atomic.write(pipe, b"through")
        assert reader.stdout.read() == b"through"
    assert pipe.is_fifo()


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/out\.png"):
        atomic.write(tmp_path / "absent" / "out.png", b"")


def test_a_command_replaces_only_what_it_signed(tmp_path):
    path = tmp_path / "out.svg"
    outputs.check_replaceable(path, "tidy", force=False)
    path.write_text(f"<!-- {outputs.signature('tidy')} -->")
    outputs.check_replaceable(path, "tidy", force=False)
    with pytest.raises(FileExistsError, match="--force"):
        outputs.check_replaceable(path, "search", force=False)
    outputs.check_replaceable(path, "search", force=True)
