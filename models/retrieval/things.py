"""The labels that an item is known to show, from its name, its tags or a photo model."""

import numpy as np

from inkbus.models.arrays import Floats, Indices, Words
from inkbus.models.jit import kernel
from inkbus.models.retrieval.folder import THINGS
from inkbus.models.retrieval.table import Table

_FULL = 65535


def strongest(strengths: Floats) -> Indices:
    return np.argsort(-strengths, kind="stable")[:THINGS]


def stored(strengths: Floats) -> Words:
    """Pairs of a label and its strength, from a strength between 0 and 1 for each label."""
    labels = strongest(strengths)
    return np.column_stack([labels, np.rint(_FULL * strengths[labels])]).astype(np.uint16)


def presence(table: Table, shares: Floats) -> Floats:
    """For each item, the chance that it shows the drawing's label, given each label's share."""
    return _presence(table["things"], (shares / _FULL).astype(np.float32))


def chances(table: Table, rows: Indices, shares: Floats) -> Floats:
    """(rows, THINGS): the terms that `presence` adds up."""
    labels, strengths = np.moveaxis(table["things"][rows], 2, 0)
    return np.asarray(shares.take(labels, mode="clip") * strengths / _FULL)


@kernel
def _presence(things: Words, shares: Floats) -> Floats:
    out, last = np.empty(len(things), np.float32), np.uint64(len(shares) - 1)
    for item in range(len(things)):
        total = np.float32(0)
        for k in range(THINGS):
            total += shares[min(np.uint64(things[item, k, 0]), last)] * np.float32(things[item, k, 1])
        out[item] = total
    return out
