"""What each part adds, on `valid`. The model without an encoder is trained first, which takes minutes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, heading, quickdraw, row
from inkbus.cli.output import progress
from inkbus.models import Model
from inkbus.models.arrays import Bytes
from inkbus.models.matching.ranking import Gains
from inkbus.models.matching.svm import Verdict
from inkbus.models.recognition.evaluation import evaluate
from inkbus.models.training import pipeline, split


def with_gains(model: Model, gains: Gains) -> Model:
    return Model(replace(model.recogniser, ranking=replace(model.recogniser.ranking, gains=gains)))


def blind_to_the_graph(model: Model, fields: Bytes) -> Model:
    """The filter gets the mean star graph of `fields` in place of the drawing's own."""
    vectoriser, svm = model.recogniser.vectoriser, model.recogniser.filter
    width = vectoriser.pooled_width
    mean = np.mean([vectoriser(field, vectoriser.descriptor(field))[:width] for field in fields], axis=0)

    def blind(vector: Bytes) -> Verdict:
        vector[:width] = mean.round()
        return svm(vector)

    return Model(replace(model.recogniser, filter=blind))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--keep", type=Path, default=Path("build/plain"), help="for the model without an encoder"
    )
    given = parser.parse_args()
    files = [
        [given.data / f"{name}.ndjson.gz"]
        for name in ("quickdraw/train", "quickdraw/valid", "tuberlin/traced")
    ]
    data = split.read(*files)
    if not given.keep.exists():
        with progress() as shown:
            pipeline.train(data, None, progress=shown).model.save(given.keep)
    plain, full, svm_only = Model.load(given.keep), Model.load(), Gains(1.0, 1.0, 0.0)
    models = {
        "SVM on the star graph": with_gains(plain, svm_only),
        "SVM on the star graph, and matching": plain,
        "SVM on the encoder": with_gains(
            blind_to_the_graph(full, data.corpus.fields(data.learned[::50])), svm_only
        ),
        "SVM on both": with_gains(full, svm_only),
        "SVM on both, its top 5 ordered by matching alone": with_gains(full, Gains(1e-6, 1e-6, 1.0)),
        "SVM on both, and matching (the default)": full,
    }
    valid = quickdraw(given.data, "valid")
    heading("On `valid`, %", "Top-1", "Top-3", "Top-1 at half the ink")
    for title, model in models.items():
        whole, half = (evaluate(model, valid, share, prior="even").top for share in (1, 0.5))
        row(title, *(f"{100 * share:.1f}" for share in (whole[1], whole[3], half[1])))


if __name__ == "__main__":
    main()
