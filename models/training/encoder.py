"""Learning the encoder. With network.py, the only code that needs PyTorch."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inkbus.models.arrays import Indices
from inkbus.models.errors import TrainingError
from inkbus.models.progress import Progress, silent
from inkbus.models.training.augment import Variation
from inkbus.models.training.corpus import Corpus
from inkbus.models.training.muon import Muon
from inkbus.models.training.network import LAYERS, Network, export
from inkbus.models.training.scribbles import scribbles
from inkbus.models.training.stages import classes_of, random_shares

BATCH = 512
PARTS = 2
"""A batch goes through in parts, which fit the processor's cache better."""
SCRIBBLES_PER_PART = 2
POSITIVE_WEIGHT = 10.0
CHECKPOINT_STEPS = 200


@dataclass(frozen=True)
class Schedule:
    epochs: float = 60
    seed: int = 0
    unfinished: float = 0.42
    """The share of samples that are cut short."""
    variation: Variation = Variation(warp=1.0, mirror=0.25, pen=0.4)  # noqa: RUF009 (a tuple)
    weight_decay: float = 0.02
    fading_extra: float = 0.0
    """For extra drawings that outnumber the others: their share of the first batch, which then falls
    to none. Epochs count the others alone. At 0, an extra drawing counts like any other."""


def learn_encoder(
    corpus: Corpus, names: tuple[str, ...], schedule: Schedule, checkpoint: Path, progress: Progress = silent
) -> bytes:
    """Learn an encoder and return it as ONNX. If `checkpoint` exists, go on from there."""
    torch.manual_seed(schedule.seed)
    labels = len(names)
    classes = 2 * labels + 1
    network = Network(2 * classes)
    with torch.no_grad():
        network.head.weight[classes:] *= 0.1
        network.head.bias[classes:] = -1.0
    matrices = [layer.weight for layer in network.layers]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimisers: list[tuple[Any, float]] = [
        (Muon(matrices, schedule.weight_decay), 0.025),
        (torch.optim.AdamW(others, weight_decay=0.02, fused=True), 0.003),
    ]
    stateful = [network, *(optimiser for optimiser, _ in optimisers)]
    run = _fingerprint(corpus, schedule)
    first = _resume(checkpoint, run, stateful) if checkpoint.exists() else 0

    batches = _Batches(corpus, labels, schedule)
    steps = max(1, round(schedule.epochs * len(batches.regular) / BATCH))
    for step in range(first, steps):
        left = 1 - step / steps
        # Each step is seeded by its number, so that a resumed run is the same run.
        rng = np.random.default_rng([schedule.seed, 1, step])
        torch.manual_seed(int(rng.integers(2**31)))
        for part in range(PARTS):
            fields, truth = batches.part(step * PARTS + part, min(1.0, 0.5 + 4 * left), left, rng)
            torch.autograd.backward(_loss(network(fields), truth, labels))
        for optimiser, rate in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 100, left)
            optimiser.step()
            optimiser.zero_grad()
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save({"run": run, "step": step + 1, "states": [s.state_dict() for s in stateful]}, partial)
            partial.replace(checkpoint)
        progress("Learning the encoder", step + 1, steps)
    rng = np.random.default_rng([schedule.seed, 2])
    onnx: bytes = export(network, names, (batches.part(i, 0.0, 0.0, rng)[0] for i in range(16)))
    return onnx


def _loss(scores: Tensor, truth: Tensor, labels: int) -> Tensor:
    """Cross-entropy on one head; on the other, the SVM's own loss, so that the code comes to suit it."""
    logits, margins = scores.chunk(2, dim=1)
    label_of = torch.cat([torch.arange(labels), torch.arange(labels + 1)])
    negatives = functional.relu(1 + margins).square() * (label_of[None] != label_of[truth, None])
    positives = functional.relu(1 - margins.gather(1, truth[:, None])).square()
    hinge = negatives.sum(1).mean() / POSITIVE_WEIGHT + positives.mean()
    return functional.cross_entropy(logits, truth, label_smoothing=0.1) + 0.2 * hinge


class _Batches:
    def __init__(self, corpus: Corpus, labels: int, schedule: Schedule) -> None:
        self._corpus, self._labels, self._schedule = corpus, labels, schedule
        fading = ~corpus.primary & (schedule.fading_extra > 0)
        self.regular, self._fading = np.flatnonzero(~fading), np.flatnonzero(fading)
        self._scribbles = scribbles(4000, 2 * labels, np.random.default_rng([schedule.seed, 3]))
        self._epoch, self._order = -1, np.empty(0, np.int64)

    def part(self, number: int, warp: float, left: float, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """`warp` scales the schedule's; `left` is the share of the run that is still to come."""
        schedule, size = self._schedule, BATCH // PARTS - SCRIBBLES_PER_PART
        chosen = self._drawings(number * size, size)
        if len(self._fading):
            count = round(size * schedule.fading_extra * left)
            chosen = np.concatenate([rng.choice(self._fading, count), chosen[count:]])
        noise = rng.integers(len(self._scribbles), size=SCRIBBLES_PER_PART)
        shares = random_shares(self._corpus, chosen, schedule.unfinished, rng)
        variation = schedule.variation._replace(warp=warp * schedule.variation.warp)
        seed = int(rng.integers(2**31))
        fields = (
            self._corpus.fields(chosen, shares, variation, seed),
            self._scribbles.fields(noise, 1, variation, seed),
        )
        truth = classes_of(self._corpus.targets[chosen], shares, self._labels), self._scribbles.targets[noise]
        return torch.from_numpy(np.concatenate(fields)), torch.from_numpy(np.concatenate(truth))

    def _drawings(self, start: int, count: int) -> Indices:
        """A stretch of the endless order in which each epoch is a fresh shuffle."""
        epoch, offset = divmod(start, len(self.regular))
        if epoch != self._epoch:
            self._epoch = epoch
            self._order = np.random.default_rng([self._schedule.seed, 0, epoch]).permutation(self.regular)
        head = self._order[offset : offset + count]
        if len(head) == count:
            return head
        return np.concatenate([head, self._drawings(start + len(head), count - len(head))])


def _fingerprint(corpus: Corpus, schedule: Schedule) -> str:
    """What a checkpoint must share with the run that resumes it. The number of epochs may change."""
    # A setting counts only where it is not the default, so that adding one leaves checkpoints valid.
    usual = asdict(Schedule(schedule.epochs, schedule.seed))
    unusual = [(name, value) for name, value in asdict(schedule).items() if value != usual[name]]
    digest = hashlib.sha256(repr((LAYERS, schedule.seed, *unusual)).encode())
    for array in asdict(corpus).values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def _resume(checkpoint: Path, run: str, stateful: list[Any]) -> int:
    saved = torch.load(checkpoint, weights_only=True)
    if saved["run"] != run:
        raise TrainingError(
            f"{checkpoint} is from a run with other drawings or another seed; remove it first"
        )
    for part, state in zip(stateful, saved["states"], strict=True):
        part.load_state_dict(state)
    return int(saved["step"])
