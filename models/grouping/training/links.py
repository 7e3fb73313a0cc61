"""Learning which neighbouring strokes belong to one object."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.grouping.links import ROUNDS, WIDTH
from inkbus.models.grouping.page import measure
from inkbus.models.grouping.pairs import NEIGHBOURS, REACH, pair_up
from inkbus.models.grouping.training.fitting import Standardised, fit, weights_of
from inkbus.models.progress import Progress, silent

BATCH = 768
"""Strokes in a step, at least."""


class LabelledPage(NamedTuple):
    strokes: list[Doubles]
    owners: Indices
    """Each stroke's object."""
    marks: Floats | None = None
    """(strokes, marks): anything else that is to be learned of each stroke, as 0 or 1."""


class _Batch(NamedTuple):
    forms: Tensor
    neighbours: Tensor
    audible: Tensor
    geometry: Tensor
    same: Tensor
    importance: Tensor
    marks: Tensor


class LinkNetwork(nn.Module):
    """`links.Linker` runs the same in numpy."""

    def __init__(self, example: _Batch) -> None:
        super().__init__()
        self.form = Standardised(example.forms, WIDTH)
        self.geometry = Standardised(example.geometry[example.neighbours >= 0], WIDTH)
        self.speak = nn.ModuleList(nn.Linear(WIDTH, 2 * WIDTH) for _ in range(ROUNDS + 1))
        self.pair = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(ROUNDS + 1))
        self.listen = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in range(ROUNDS))
        self.odds = nn.Linear(WIDTH, 1)
        self.marks = nn.Linear(WIDTH, example.marks.shape[1]) if example.marks.shape[1] else None

    def forward(
        self, forms: Tensor, neighbours: Tensor, audible: Tensor, geometry: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each link's log-odds, and each stroke's state."""
        state, pairs = self.form(forms).relu(), self.geometry(geometry.float()).relu()
        # A neighbour out of earshot sends a message so low that nothing is heard.
        silence = torch.full((1, WIDTH), -1e4)
        for step in range(ROUNDS + 1):
            is_heard = audible if step < ROUNDS else neighbours >= 0
            senders = neighbours.where(is_heard, len(neighbours)).flatten()
            own, sent = self.speak[step](state).chunk(2, 1)
            heard = torch.cat([sent, silence]).index_select(0, senders).view_as(pairs)
            heard = (heard + own[:, None]).add_(self.pair[step](pairs)).relu_()
            pairs = pairs + heard
            if step < ROUNDS:
                loudest = functional.max_pool2d(heard[:, None].permute(0, 3, 1, 2), (1, NEIGHBOURS)).flatten(
                    1
                )
                state = state + self.listen[step](torch.cat([state, heard.mean(1), loudest], 1)).relu()
        return self.odds(pairs)[..., 0], state


def train_links(
    pages: Iterable[LabelledPage], steps: int, seed: int, progress: Progress = silent, earshot: float = REACH
) -> dict[str, Floats]:
    """The weights for a `Linker`. All the pages are held in memory, at 1.3 KB a stroke."""
    torch.manual_seed(seed)
    batches, rng = list(_batches(pages, earshot)), np.random.default_rng(seed)
    network = LinkNetwork(batches[0])
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(steps // len(batches) + 1)])

    def loss_at(step: int) -> Tensor:
        batch = batches[order[step]]
        odds, states = network(batch.forms, batch.neighbours, batch.audible, batch.geometry)
        loss = functional.binary_cross_entropy_with_logits(odds, batch.same, batch.importance)
        if network.marks is not None:
            loss = loss + functional.binary_cross_entropy_with_logits(network.marks(states), batch.marks)
        return loss

    fit(network, loss_at, steps, "Learning links", progress)
    return weights_of(network)


def _batches(pages: Iterable[LabelledPage], earshot: float) -> Iterator[_Batch]:
    parts, size = [], 0
    for strokes, owners, marks in pages:
        measures = measure(strokes)
        neighbours, audible, geometry, _ = pair_up(measures, np.arange(len(strokes)), earshot)
        present, members = neighbours >= 0, np.bincount(owners)[owners]
        same = (owners[neighbours] == owners[:, None]).astype(np.float32)
        # An object of many strokes is no more important than one of few, though it has far more links.
        importance = (present * 2 / np.sqrt(members)[:, None]).astype(np.float32)
        marks = np.empty((len(strokes), 0), np.float32) if marks is None else marks.astype(np.float32)
        parts.append(
            (measures.forms, neighbours + size * present, audible, geometry, same, importance, marks)
        )
        size += len(strokes)
        if size >= BATCH:
            batch = _Batch(*(torch.from_numpy(np.concatenate(each)) for each in zip(*parts, strict=True)))
            yield batch._replace(geometry=batch.geometry.half())
            parts, size = [], 0
