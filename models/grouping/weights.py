"""The small networks' weights: their file, and a layer."""

import io
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from inkbus.disk import atomic
from inkbus.models.arrays import Floats
from inkbus.models.errors import ModelError

FORMAT = 1

Weights = Mapping[str, Floats]
"""For each layer, `NAME.weight` as (inputs, outputs), and `NAME.bias` if it has one."""


@cache
def load_weights(path: Path) -> Weights:
    with np.load(path, allow_pickle=False) as arrays:
        if arrays["format"] != FORMAT:
            raise ModelError(f"{path}: it has format {arrays['format']}, and this inkbus reads {FORMAT}")
        return {name: arrays[name] for name in arrays if name != "format"}


def save_weights(weights: Weights, path: Path) -> None:
    zipped = io.BytesIO()
    np.savez_compressed(zipped, allow_pickle=False, format=FORMAT, **weights)
    atomic.write(path, zipped.getvalue())


def linear(weights: Weights, name: str, inputs: Floats) -> Floats:
    """A layer on (rows, inputs) or (rows, k, inputs).

    Each row is a product of its own. One large product would round a row differently among other rows,
    and then the result would depend on how the ink came to be there.
    """
    outputs = (inputs[:, None] if inputs.ndim == 2 else inputs) @ weights[f"{name}.weight"]
    outputs += weights[f"{name}.bias"]
    return outputs[:, 0] if inputs.ndim == 2 else outputs


def relu(values: Floats) -> Floats:
    """In place."""
    return np.maximum(values, 0, out=values)
