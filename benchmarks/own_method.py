"""inkbus's own method on `tuberlin/traced`, with an encoder learned afresh without the test fold.

A fold takes about 40 minutes of one core. Run again, it goes on from where it stopped. Needs PyTorch.
"""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import heading, row
from benchmarks.tuberlin import FOLDS, Arrays, Sketches, arguments, cell, kept, lines, sketches
from inkbus.cli.output import progress
from inkbus.models import Model
from inkbus.models.features.encoder import Encoder
from inkbus.models.features.graph import Graphs
from inkbus.models.matching.bank import pack
from inkbus.models.matching.ensemble import Prototypes
from inkbus.models.progress import Progress
from inkbus.models.recognition.scoring import Query
from inkbus.models.training import pipeline
from inkbus.models.training.augment import Variation
from inkbus.models.training.batches import Schedule
from inkbus.models.training.corpus import Corpus, read_corpus
from inkbus.models.training.encoder import learn_encoder

SCHEDULE = Schedule(
    epochs=130, unfinished=0.0, variation=Variation(1.15, 0.5, 0.4), weight_decay=0.06, fading_extra=0.8
)
"""The sketches are finished, and face either way. Quick, Draw! drawings of the same labels help at first."""


def encoder_without(fold: int, data: Path, keep: Path, shown: Progress) -> Encoder:
    file = keep / f"encoder-{fold}.onnx"
    if not file.exists():
        keep.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w") as others:
            others.writelines(line for own, line in lines(data) if own != fold)
            others.flush()
            corpus, labels = read_corpus([others.name], 1000, [data / "quickdraw" / "train.ndjson.gz"])
        file.write_bytes(learn_encoder(corpus, labels, SCHEDULE, file.with_suffix(".checkpoint"), shown))
    return Encoder(file.read_bytes())


def judge(fold: int, data: Sketches, encoder: Encoder, shown: Progress) -> Arrays:
    """The gains stay as training starts them: the encoder knows every sketch that could calibrate them."""
    corpus, labels, folds = data
    both_ways = Corpus.of(
        ([stroke * (side, 1) for stroke in corpus.strokes(i)], corpus.targets[i], True)
        for i in np.flatnonzero(folds != fold)
        for side in (1, -1)
    )
    recogniser = pipeline.fit(labels, both_ways, np.arange(len(both_ways)), encoder, progress=shown)
    tested = np.flatnonzero(folds == fold)
    scores = Model(recogniser).scorer.score([Query(field) for field in corpus.fields(tested)])
    every = replace(recogniser.ranking, prototypes=exemplars(both_ways, len(labels)))
    logits = (
        [each.verdict.scores for each in scores],
        [each.logits for each in scores],
        [every(each.graph, each.verdict._replace(classes=np.arange(len(labels)))) for each in scores],
    )
    return {"right": np.argmax(logits, axis=2) == corpus.targets[tested]}


def exemplars(corpus: Corpus, labels: int) -> Prototypes:
    """Each drawing's own graph, in place of the learned prototypes. All labels have as many."""
    hog, order = pipeline.DESCRIPTOR, np.argsort(corpus.targets, kind="stable")
    graphs = Graphs.of(list(map(hog, corpus.fields(order))), hog.nodes, hog.width)
    weights = (np.arange(hog.nodes) < graphs.counts[:, None]) / graphs.counts[:, None]
    biases = np.zeros(len(order), np.float32)
    return Prototypes(pack(graphs), weights.astype(np.float32), biases, len(order) // labels)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--folds", type=int, nargs="+", choices=FOLDS, default=[0], help="to test on")
    given = parser.parse_args()
    data, results = sketches(given.data), {}
    with progress() as shown:
        for fold in given.folds:
            encoder = encoder_without(fold, given.data, given.keep, shown)
            judged = kept(given.keep / f"own-{fold}.npz", partial(judge, fold, data, encoder, shown))
            results[fold] = judged["right"]
    if len(results) > 1:
        results["All"] = np.hstack(list(results.values()))
    heading(
        "Test fold; top-1, %", "SVMs alone", "And prototypes: inkbus's method", "And every exemplar instead"
    )
    for fold, right in results.items():
        row(fold, *map(cell, right))


if __name__ == "__main__":
    main()
