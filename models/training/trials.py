"""Training by either method: fit without some drawings, then calibrate and report on those."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Indices
from inkbus.models.progress import Progress
from inkbus.models.recognition.evaluation import Report, evaluate_each
from inkbus.models.recognition.model import Model
from inkbus.models.recognition.recogniser import Recogniser
from inkbus.models.training.calibration import calibrate
from inkbus.models.training.split import Split

FEW = 50
"""With fewer drawings of some label, none can be spared: the model is fitted once more, on all."""


class Trained(NamedTuple):
    model: Model
    report: Report
    """Each drawing in it was judged by a model that had not learned from it."""


def run_trials(data: Split, fit: Callable[[Indices], Recogniser], seed: int, progress: Progress) -> Trained:
    """`fit` makes an uncalibrated recogniser from some drawings of `data.corpus`."""
    trials = [(fit(split.learned), split) for split in data.rotations()]
    progress("Calibrating", 0, None)
    calibration = calibrate(trials, np.random.default_rng([seed, 1]))
    models = [(Model(calibration.applied(recogniser)), split) for recogniser, split in trials]
    report = evaluate_each((model, drawing) for model, split in models for drawing in split.held_drawings())
    if len(data.learned) < len(data.corpus) and np.bincount(data.corpus.targets).min() < FEW:
        return Trained(Model(calibration.applied(fit(np.arange(len(data.corpus))))), report)
    return Trained(models[0][0], report)
