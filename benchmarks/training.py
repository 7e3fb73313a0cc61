"""`inkbus train`: its time for 100 labels of 100 drawings, and with `--few`, what few drawings give."""

import gzip
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.common import arguments, heading, row
from inkbus.models import Model
from inkbus.models.ink import read_drawings
from inkbus.models.recognition.evaluation import evaluate
from inkbus.models.training.default_data import tu_berlin


def records(data: Path, name: str) -> list[dict]:
    with gzip.open(data / f"{name}.ndjson.gz", "rt") as file:
        return list(map(json.loads, file))


def trial(title: str, learn: list[dict], test: list[dict], each: int) -> None:
    """Train by the command on `each` random drawings of each label, and test what it wrote."""
    by_label = defaultdict(list)
    for record in learn:
        by_label[record["word"]].append(record)
    rng = random.Random(0)
    chosen = [record for own in by_label.values() for record in rng.sample(own, each)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, drawings in ("learn", chosen), ("test", test):
            (folder / file).write_text("\n".join(map(json.dumps, drawings)))
        command = [
            sys.executable,
            "-m",
            "inkbus.cli",
            "train",
            folder / "learn",
            "--output",
            folder / "model",
        ]
        start = time.perf_counter()
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
        seconds = time.perf_counter() - start
        found = evaluate(Model.load(folder / "model"), read_drawings([folder / "test"]))
    shares = found.top[1], found.calibration_error, found.sure, found.right_when_sure or 0
    row(title, each, f"{seconds:.0f}", printed[printed.index("top-1") + 1], *(f"{s:.1%}" for s in shares))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--few", action="store_true", help="on labels that the encoder has never seen")
    given = parser.parse_args()
    columns = "Seconds", "Its own report", "Top-1", "Calibration error", "Sure", "Right when sure"
    heading("Set", "Drawings a label", *columns)
    if not given.few:
        sets = [records(given.data, f"quickdraw/{name}") for name in ("train", "test")]
        labels = set(sorted({record["word"] for record in sets[1]})[::3][:100])
        trial("Quick, Draw!, 100 labels", *([r for r in own if r["word"] in labels] for own in sets), 100)
        return
    gestures = records(given.data, "gestures/mmg")
    others = sorted({record["writer"] for record in gestures})[::2]
    sides = [[r for r in gestures if (r["writer"] in others) == side] for side in (False, True)]
    for each in 5, 20, 100:
        trial("MMG, 16 symbols, other writers", *sides, each)
    unseen = {name for part, name, _ in tu_berlin(given.data, set(Model.load().labels)) if part == "unknown"}
    sketches = [r for r in records(given.data, "tuberlin/traced") if r["word"] in unseen]
    sides = [[r for r in sketches if (r["fold"] == 0) == side] for side in (False, True)]
    for each in 5, 20, 45:
        trial(f"TU-Berlin, {len({r['word'] for r in sketches})} labels, fold 0", *sides, each)


if __name__ == "__main__":
    main()
