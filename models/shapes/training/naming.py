"""Learning to name a group of strokes."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import nn

from inkbus.models.arrays import Doubles, Floats
from inkbus.models.grouping.training.fitting import Standardised, fit, weights_of
from inkbus.models.progress import silent
from inkbus.models.shapes import BOXES, LABELS
from inkbus.models.shapes.features import features
from inkbus.models.shapes.ink import Ink
from inkbus.models.shapes.training.maker import MadePage

WIDTH, BATCH = 128, 768


def train_naming(pages: Iterable[MadePage], steps: int, rng: np.random.Generator) -> dict[str, Floats]:
    """The weights for `naming.likelihoods`."""
    examples = [(features(ink), LABELS.index(label)) for page in pages for ink, label in _groups(page, rng)]
    inputs, truth = (torch.from_numpy(np.array(column)) for column in zip(*examples, strict=True))
    torch.manual_seed(rng.integers(2**31))
    first = Standardised(inputs, WIDTH)
    network = nn.Sequential(
        first, nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, len(LABELS))
    )

    def loss_at(_: int) -> torch.Tensor:
        batch = torch.randint(len(inputs), (BATCH,))
        # The noise keeps it from leaning on details in which made ink differs from people's.
        logits = network(inputs[batch] + 0.2 * first.deviation * torch.randn(BATCH, inputs.shape[1]))
        return nn.functional.cross_entropy(logits, truth[batch], label_smoothing=0.005)

    fit(network, loss_at, steps, "Learning names", silent)
    return weights_of(network)


def _groups(page: MadePage, rng: np.random.Generator) -> Iterator[tuple[Ink, str]]:
    """Each object; and parts and mixtures of objects, which grouping will also ask about."""
    tips = np.array([stroke[[0, -1]] for stroke in page.strokes]).view(np.complex128)[..., 0]
    for part in page.parts:
        own: list[Doubles] = [page.strokes[place] for place in part.strokes]
        if part.label == "writing" and (len(own) > 12 or rng.random() < 0.5):
            continue
        whole = Ink(own)
        yield whole, part.label
        if part.label in ("writing", "other") or rng.random() < 0.6:
            continue
        if part.label in BOXES and len(own) > 1 and rng.random() < 0.5:
            some = Ink([own[i] for i in rng.permutation(len(own))[: rng.integers(1, len(own))]])
            if sum(some.lengths) * some.size < 0.72 * min(sum(whole.lengths), 2.9) * whole.size:
                yield some, "other" if len(some.shaft.rest) > 8 else "line"
        elif len(page.parts) > 1:
            gaps = np.abs(tips[:, :, None] - tips[part.strokes].ravel()).min(axis=(1, 2))
            gaps[part.strokes] = np.inf
            near = gaps.argsort()[: min(rng.integers(1, 3), len(gaps) - len(own))]
            mixed = Ink(own + [page.strokes[place] for place in near])
            if sum(mixed.lengths[len(own) :]) > 0.15 * sum(mixed.lengths) and len(mixed.shaft.rest) > 16:
                yield mixed, "other"
