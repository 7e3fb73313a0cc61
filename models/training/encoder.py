"""Learning the encoder. With network.py, the only code that needs PyTorch."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inkbus.disk import atomic
from inkbus.models.errors import TrainingError
from inkbus.models.progress import Progress, silent
from inkbus.models.training.batches import SIZE, Batches, Schedule
from inkbus.models.training.corpus import Corpus
from inkbus.models.training.muon import Muon
from inkbus.models.training.network import LAYERS, Network, export

BATCHES_PER_STEP = 4
POSITIVE_WEIGHT = 10.0
CHECKPOINT_STEPS = 200
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
"""It doubles the pace where the processor has it, and is many times slower elsewhere."""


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

    batches = Batches(corpus, labels, schedule)
    steps = max(1, round(schedule.epochs * batches.epoch_size / (SIZE * BATCHES_PER_STEP)))
    for step in range(first, steps):
        left = 1 - step / steps
        # Each step is seeded by its number, so that a resumed run is the same run.
        rng = np.random.default_rng([schedule.seed, 1, step])
        torch.manual_seed(int(rng.integers(2**31)))
        for number in range(step * BATCHES_PER_STEP, (step + 1) * BATCHES_PER_STEP):
            fields, truth = map(torch.from_numpy, batches.batch(number, min(1.0, 0.5 + 4 * left), left, rng))
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
                scores = network(fields)
            torch.autograd.backward(_loss(scores.float(), truth, labels))
        for optimiser, rate in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 100, left)
            optimiser.step()
            optimiser.zero_grad()
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            with atomic.writing(checkpoint) as file:
                torch.save({"run": run, "step": step + 1, "states": [s.state_dict() for s in stateful]}, file)
        progress("Learning the encoder", step + 1, steps)
    rng = np.random.default_rng([schedule.seed, 2])
    onnx: bytes = export(
        network, names, (torch.from_numpy(batches.batch(i, 0.0, 0.0, rng)[0]) for i in range(16))
    )
    return onnx


def _loss(scores: Tensor, truth: Tensor, labels: int) -> Tensor:
    """Cross-entropy on one head; on the other, the SVM's own loss, so that the code comes to suit it."""
    logits, margins = scores.chunk(2, dim=1)
    label_of = torch.cat([torch.arange(labels), torch.arange(labels + 1)])
    negatives = functional.relu(1 + margins).square() * (label_of[None] != label_of[truth, None])
    positives = functional.relu(1 - margins.gather(1, truth[:, None])).square()
    hinge = negatives.sum(1).mean() / POSITIVE_WEIGHT + positives.mean()
    return functional.cross_entropy(logits, truth, label_smoothing=0.1) + 0.2 * hinge


def _fingerprint(corpus: Corpus, schedule: Schedule) -> str:
    """What a checkpoint must share with the run that resumes it. The number of epochs may change."""
    digest = hashlib.sha256(repr((LAYERS, replace(schedule, epochs=0))).encode())
    for array in asdict(corpus).values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def _resume(checkpoint: Path, run: str, stateful: list[Any]) -> int:
    saved = torch.load(checkpoint, weights_only=True)
    if saved["run"] != run:
        raise TrainingError(
            f"{checkpoint} is from a run with other drawings, another seed or an older inkbus; remove it"
        )
    for part, state in zip(stateful, saved["states"], strict=True):
        part.load_state_dict(state)
    return int(saved["step"])
