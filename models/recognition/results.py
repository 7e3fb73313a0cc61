"""What a recognition is asked, and what it answers."""

from typing import TYPE_CHECKING, NamedTuple

from inkbus.models.arrays import Indices

if TYPE_CHECKING:
    from inkbus.models.recognition.taught.choice import Choice

STAGES = ("field", "graph", "encoder", "filter", "matching", "ranking")


class Options(NamedTuple):
    """Made by `Model.options`, for that model."""

    top: int = 5
    allowed: Indices | None = None
    target: int | None = None
    choice: "Choice | None" = None
    """In place of the numbers above, for a model whose labels come and go."""


class Guess(NamedTuple):
    label: str
    probability: float
    """Among the allowed labels."""


class Target(NamedTuple):
    label: str
    rank: int
    """Among all the model's labels; 1 is the best."""
    probability: float
    """Among all the model's labels."""
    percentile: float
    """From 0 to 100, among held-out drawings of this label."""


class Recognition(NamedTuple):
    labels: list[Guess]
    """The best first. Empty when there is no ink."""
    sure: bool
    """Whether the first label is safe to act on."""
    target: Target | None = None


class Work(NamedTuple):
    """What a recognition took."""

    rebuilt: bool
    """The frame had moved, so the field was computed from scratch."""
    cached: bool
    """The scores were known from an earlier state of the same ink."""
    seconds: dict[str, float]
    """For each of `STAGES` that ran."""
