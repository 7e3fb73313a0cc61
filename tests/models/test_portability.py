import os
import subprocess
import sys

from tests.support.drawings import ROOT


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_matching_is_right_on_a_processor_without_wide_vectors(tmp_path):
    tests = "tests/models/matching/test_kernels.py"
    output = python("-m", "pytest", "-q", tests, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    assert "passed" in output


def test_telemetry_is_off_before_onnxruntime_is_imported():
    watch = """
import os, sys
def note(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(note)
from inkbus.models import Model
Model.load().recogniser.vectoriser.encoder.head(())
"""
    assert python("-c", watch, ORT_DISABLE_TELEMETRY="0").split() == ["1"]


def test_the_library_works_without_unixs_modules():
    script = """
import os, sys
import filelock, numba, onnxruntime, platformdirs
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
del os.sched_getaffinity, os.fork
from inkbus.models import Model
from inkbus.models.ink import Drawing
[(_, result)] = Model.load().recognize_all([Drawing([[(0, 0), (90, 0)]], None, None, "", 0)])
print(result.labels[0].label)
"""
    assert python("-c", script).split() == ["line"]
