"""How likely each stroke and each of its neighbours are to belong to one object.

A small network passes messages between neighbours, so a link knows the ink up to three steps away. When the
page changes, only the rows that can hear of the change are computed again.
"""

from itertools import count
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Floats, Indices, Mask
from inkbus.models.grouping.page import Page
from inkbus.models.grouping.pairs import (
    GEOMETRY,
    IN_ORDER,
    LONG_AGO,
    NEIGHBOURS,
    REACH,
    mark_within_horizon,
    pair_up,
)
from inkbus.models.grouping.weights import Weights, linear, relu

WIDTH = 48
ROUNDS = 2
UNLIKELY = -1.5
"""Log-odds below which a link joins nothing."""

_NO_LINK = -20.0
_MEAN = np.full(NEIGHBOURS, 1 / NEIGHBOURS, np.float32)
_ROW = np.dtype(
    [
        ("horizon", np.float64),
        ("version", np.int64),
        ("neighbours", np.int64, NEIGHBOURS),
        ("audible", np.bool_, NEIGHBOURS),
        ("geometry", np.float32, (NEIGHBOURS, GEOMETRY)),
        ("messages", np.float32, (ROUNDS + 1, WIDTH)),
        ("state", np.float32, WIDTH),
        ("odds", np.float32, NEIGHBOURS),
    ]
)


class Links(NamedTuple):
    """A row for each stroke of a page."""

    neighbours: Indices
    """(strokes, NEIGHBOURS): places, or -1. Unlikely links to strokes out of earshot are left out."""
    odds: Floats
    """(strokes, NEIGHBOURS): the log-odds that the two are of one object."""
    states: Floats
    """(strokes, WIDTH): what the network makes of the stroke among its neighbours."""
    versions: Indices
    """A row that has its old version is unchanged, and so are its stroke and its neighbours' strokes."""


class Linker:
    """Follows one canvas. What it returns is valid until the next call."""

    def __init__(self, weights: Weights, earshot: float = REACH) -> None:
        """Messages pass only within `earshot`, which must be what the weights were trained with."""
        self._weights = weights
        self._earshot = earshot
        self._page = Page.empty()
        self._room = np.zeros(0, _ROW)
        """The page's rows, and spare ones."""
        self._versions = count()

    def __call__(self, page: Page) -> Links:
        """The page must have some strokes."""
        changed = self._follow(page)
        rows = self._room[: len(page.strokes)]
        neighbours = np.ascontiguousarray(rows["neighbours"])
        audible = np.ascontiguousarray(rows["audible"])
        for step in range(ROUNDS):
            # The last step gives the odds, for which even a neighbour out of earshot has a say.
            senders, before = np.where(audible, neighbours, -1) if step < ROUNDS - 1 else neighbours, changed
            changed = before.copy()
            changed[np.flatnonzero(np.append(before, False)[senders]) // NEIGHBOURS] = True
        if changed.any():
            self._infer(page, np.flatnonzero(changed))
        odds = rows["odds"].copy()
        kept = np.where(audible | (odds > UNLIKELY), neighbours, -1)
        return Links(kept, odds, rows["state"], rows["version"].copy())

    def marks(self, states: Floats) -> Floats:
        """For weights that were trained with marks: the logits of each, for the strokes with these states."""
        return linear(self._weights, "marks", states)

    def _follow(self, page: Page) -> Mask:
        """Bring the rows' neighbours and geometry up to date. Returns which of them changed."""
        old, size = self._page, len(page.strokes)
        sources, targets = page.places_on(old), old.places_on(page)
        self._page = page
        if size > len(self._room):
            self._room = np.concatenate([self._room, np.zeros(size + size // 4 - len(self._room), _ROW)])
        rows, is_new, gone = self._room[:size], sources < 0, np.flatnonzero(targets < 0)
        moved = np.flatnonzero(~is_new & (sources != np.arange(size)))
        rows[moved] = self._room[sources[moved]]
        if len(gone) or len(moved):
            # A neighbour that is gone becomes -2, which no fresh row has.
            renumbered = np.append(np.where(targets < 0, -2, targets), -1)
            rows["neighbours"][~is_new] = renumbered[rows["neighbours"][~is_new]]

        # Where strokes came or went, those around them in the order are a different number of steps apart.
        events = np.concatenate([np.flatnonzero(is_new), page.numbers.searchsorted(old.numbers[gone])])
        span, doubtful = LONG_AGO if len(moved) else IN_ORDER, np.zeros(size, np.bool_)
        doubtful[(events[:, None] + np.arange(-span, span + 1)).clip(0, size - 1)] = True
        others = np.concatenate([page.measures.boxes[is_new], old.measures.boxes[gone]])
        mark_within_horizon(page.measures.boxes, rows["horizon"].copy(), others, doubtful)

        places = np.flatnonzero(doubtful)
        neighbours, audible, geometry, horizons = pair_up(page.measures, places, self._earshot)
        changed = is_new.copy()
        changed[places] |= (neighbours != rows["neighbours"][places]).any(1)
        changed[places] |= (geometry != rows["geometry"][places]).any((1, 2))
        rows["neighbours"][places], rows["geometry"][places] = neighbours, geometry
        rows["audible"][places], rows["horizon"][places] = audible, horizons
        return changed

    def _infer(self, page: Page, places: Indices) -> None:
        """The network of `training.links`, on some rows. The others' messages are as they were."""
        weights, rows = self._weights, self._room
        neighbours, silent = rows["neighbours"][places], np.nonzero(~rows["audible"][places])
        state = relu(linear(weights, "form", page.measures.forms[places]))
        pairs = relu(linear(weights, "geometry", rows["geometry"][places]))
        for step in range(ROUNDS + 1):
            both = linear(weights, f"speak.{step}", state)
            rows["messages"][places, step] = both[:, WIDTH:]
            heard = pairs @ weights[f"pair.{step}.weight"]
            heard += both[:, None, :WIDTH]
            heard += rows["messages"][neighbours, step]
            if step < ROUNDS:
                heard[silent] = 0
            pairs += relu(heard)
            if step < ROUNDS:
                pooled = np.concatenate([state, _MEAN @ heard, heard.max(1)], 1)
                state += relu(linear(weights, f"listen.{step}", pooled))
        rows["state"][places] = state
        rows["odds"][places] = np.where(neighbours < 0, _NO_LINK, linear(weights, "odds", pairs)[..., 0])
        rows["version"][places] = np.fromiter(self._versions, np.int64, len(places))
