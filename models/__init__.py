"""Sketch recognition as a library. Start from `Model.load()`."""

from typing import TYPE_CHECKING, Any

from inkbus.models.errors import InkError, ModelError, OptionError, TrainingError, UnknownLabelError
from inkbus.models.recognition.results import (
    STAGES,
    DrawnObject,
    Geometry,
    Guess,
    Options,
    Recognition,
    Target,
    Work,
)

if TYPE_CHECKING:
    from inkbus.models.recognition.model import Model
else:

    def __getattr__(name: str) -> Any:
        # On first use, so that `inkbus.models.ink` imports without numba.
        if name != "Model":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from inkbus.models.recognition.model import Model

        return Model


__all__ = [
    "STAGES",
    "DrawnObject",
    "Geometry",
    "Guess",
    "InkError",
    "Model",
    "ModelError",
    "OptionError",
    "Options",
    "Recognition",
    "Target",
    "TrainingError",
    "UnknownLabelError",
    "Work",
]
