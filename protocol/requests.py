"""What a client sends."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from inkbus.protocol import limits
from inkbus.protocol.fields import (
    Group,
    HeldStroke,
    History,
    Label,
    Mode,
    Name,
    Number,
    Points,
    Prior,
    Strokes,
    Text,
)


class Message(Struct, tag_field="type", tag=str.lower, kw_only=True, omit_defaults=True):
    id: Number | None = None
    """The client's number for a request, which its reply repeats."""


class WithOptions(Message, kw_only=True):
    top: Annotated[int, Meta(ge=1, le=limits.MAX_LABELS)] = 5
    """How many labels a recognition lists."""
    labels: Annotated[list[Text], Meta(min_length=1, max_length=limits.MAX_LABELS)] | None = None
    """The only labels allowed."""
    exclude: Annotated[list[Text], Meta(max_length=limits.MAX_LABELS)] | None = None
    target: Text | None = None
    """A label to score the drawing against."""
    mode: Mode = "object"
    """Whether the ink is one subject, several things, or shapes, arrows and writing."""
    prior: Prior | None = None
    """By default `everyday`, but `even` with `target` or `labels`."""
    groups: Annotated[list[Group], Meta(max_length=limits.MAX_STROKES)] | None = None
    """In a scene or a diagram, each of these is one object. Strokes that are not visible are passed over."""
    retrieve: bool = False
    """Whether the pen wants `retrieval` messages. Naming `indexes` says so too."""
    indexes: Annotated[list[Text], Meta(max_length=limits.MAX_INDEXES)] | None = None
    """Which to search; by default, all."""
    results: Annotated[int, Meta(ge=1, le=limits.MAX_RESULTS)] = 12
    """How many from each index."""
    early: bool = False
    """Whether a canvas gets the results of the indexes that are ready while others still load."""

    @property
    def retrieves(self) -> bool:
        return self.retrieve or bool(self.indexes)

    def options(self) -> "WithOptions":
        """Alone, as a canvas keeps them: without the request's ink, and with no name twice."""
        kept = WithOptions(**{name: getattr(self, name) for name in OPTIONS})
        for name in "labels", "exclude", "indexes":
            if names := getattr(self, name):
                setattr(kept, name, list(dict.fromkeys(names)))
        return kept


OPTIONS = tuple(name for name in WithOptions.__struct_fields__ if name != "id")


class Change(Message, kw_only=True):
    """A step in a canvas's ink."""

    canvas: Name
    seq: Number
    """One more than that of the step before."""
    epoch: Text | None = None
    """When given, the step applies to that opening of the canvas only."""


class Open(WithOptions, kw_only=True):
    canvas: Name
    epoch: Text
    """A random string. The same one again changes nothing; another replaces the canvas."""


class Stroke(Change, kw_only=True):
    stroke: Number
    """The client's number for the stroke, the same in each of its chunks."""
    points: Points
    done: bool = True
    """False while the pen is down."""


class Cancel(Change, kw_only=True):
    """Remove a stroke from the ink and the history, as if it had never been sent."""

    stroke: Number


class Erase(Change, kw_only=True):
    stroke: Number


class Undo(Change, kw_only=True):
    pass


class Redo(Change, kw_only=True):
    pass


class Clear(Change, kw_only=True):
    """Forget the ink and its history."""


class Configure(WithOptions, kw_only=True):
    """Replace a canvas's options. It takes a `seq`, as a change does."""

    canvas: Name
    seq: Number
    epoch: Text | None = None


class Sync(WithOptions, kw_only=True):
    """Replace a whole canvas at once, opening it if need be."""

    canvas: Name
    epoch: Text
    seq: Number
    strokes: Annotated[list[HeldStroke], Meta(max_length=limits.MAX_STROKES)]
    undo: History | None = None
    """The strokes that undoing would hide or show, the next one last. By default, all visible ones."""
    redo: History | None = None


class Close(Message, kw_only=True):
    canvas: Name
    epoch: Text | None = None


class Recognize(WithOptions, kw_only=True):
    """Recognise a whole drawing, without a canvas."""

    strokes: Strokes


class Tidy(WithOptions, kw_only=True):
    """Make a whole drawing into a clean diagram, whatever its `mode`."""

    strokes: Strokes
    format: Literal["svg", "excalidraw"] = "svg"
    keep: Group | None = None
    """The places of strokes whose objects stay as they were drawn."""


class Describe(Message, kw_only=True):
    pass


class Fetch(Message, kw_only=True):
    """Ask for the picture of a retrieval's result."""

    index: Text
    item: Text


class Teach(Message, kw_only=True):
    """Add an example of a label, new or built in. The same ink and label again change nothing."""

    label: Label
    strokes: Strokes


class Forget(Message, kw_only=True):
    label: Text
    example: Text | None = None
    """By default, all of the label's."""


class ListTaught(Message, kw_only=True, tag="list"):
    pass


class Export(Message, kw_only=True):
    """Ask for a page of the taught examples, the oldest first."""

    label: Text | None = None
    after: Number = 0
    """The `next` of the page before."""


Drawing = Open | Stroke | Cancel | Erase | Undo | Redo | Clear | Configure | Sync | Close | Recognize | Tidy
Request = Drawing | Fetch | Teach | Forget | ListTaught | Export | Describe
