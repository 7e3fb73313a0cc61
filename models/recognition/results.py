"""What a recognition is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import NamedTuple

STAGES = ("field", "graph", "encoder", "filter", "matching", "ranking")
PRIORS = ("everyday", "even")


@dataclass(frozen=True)
class Options:
    """`Model.options` makes and checks them. They fit any model, which passes over labels that it lacks."""

    top: int = 5
    labels: frozenset[str] | None = None
    exclude: frozenset[str] = frozenset()
    target: str | None = None
    mode: str = "object"
    prior: str | None = None
    groups: tuple[tuple[int, ...], ...] = ()
    """In a scene or a diagram, the numbers of strokes that the user says are one object, in rising order."""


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


class Geometry(NamedTuple):
    """A clean shape: its `points`, or the other three for an ellipse or a stadium."""

    points: list[tuple[float, float]] | None = None
    """Corners, or a line's bends with an arrow's tip last."""
    centre: tuple[float, float] | None = None
    radii: tuple[float, float] | None = None
    angle: float | None = None
    heads: int | None = None
    """2 for an arrow with a head at each end."""


class DrawnObject(NamedTuple):
    """One of the things in a scene or a diagram."""

    id: int
    """The lowest of its stroke numbers."""
    strokes: list[int]
    box: tuple[float, float, float, float]
    """Left, top, right and bottom."""
    sure: bool
    labels: list[Guess]
    target: Target | None = None
    shape: Geometry | None = None
    from_: int | None = None
    """The object at which a line or an arrow starts."""
    to: int | None = None
    inside: int | None = None
    """The shape in which writing lies."""


class Recognition(NamedTuple):
    labels: list[Guess]
    """The best first. Empty when there is no ink."""
    sure: bool
    """Whether the first label is safe to act on."""
    target: Target | None = None
    objects: list[DrawnObject] | None = None
    """In a scene or a diagram. The fields above are then those of the object last drawn on."""


def last_drawn(objects: list[DrawnObject]) -> DrawnObject:
    """The object with the highest stroke number."""
    return max(objects, key=lambda each: each.strokes[-1])


@dataclass(slots=True)
class Work:
    """What a recognition took."""

    rebuilt: bool = False
    """The frame had moved, so the field was computed from scratch."""
    cached: bool = True
    """The scores were known from an earlier state of the same ink."""
    seconds: dict[str, float] = field(default_factory=dict)
    """For each of `STAGES` that ran."""
