"""XML as a tree whose elements know their lines. Nothing that a document refers to is opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from xml.parsers import expat

from inkbus.models.ink.drawing import PlacedError

MAX_ELEMENTS = 200_000
MAX_DEPTH = 200
MAX_ENTITY_TEXT = 32 * 1024 * 1024
"""What a document's entities may expand to. Illustrator names its namespaces and styles by entities."""


@dataclass(eq=False, slots=True)
class Element:
    tag: str
    """Without its namespace's prefix."""
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default).strip()

    def all(self, tag: str | None = None) -> Iterator["Element"]:
        """This element and those inside it, in the document's order."""
        waiting = [self]
        while waiting:
            element = waiting.pop()
            waiting += reversed(element.children)
            if tag in (None, element.tag):
                yield element

    def error(self, cause: str) -> PlacedError:
        return PlacedError(self.line, f"<{self.tag:.40}>: {cause}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives this element's place to an error that has none."""
        try:
            yield
        except PlacedError:
            raise
        except ValueError as error:
            raise self.error(f"{error!s:.200}") from None


def parse(data: bytes) -> Element:
    parser = expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    # XML forbids blank lines before its declaration, but pasting leaves them.
    document = data.lstrip()
    skipped = data.count(b"\n", 0, len(data) - len(document))
    references = data.count(b"&")
    path = [Element("", {}, 0)]
    count = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        element = Element(name.rpartition(":")[2], attributes, parser.CurrentLineNumber + skipped)
        if count > MAX_ELEMENTS or len(path) > MAX_DEPTH:
            raise element.error(f"the limits are {MAX_ELEMENTS} elements, nested {MAX_DEPTH} deep")
        path[-1].children.append(element)
        path.append(element)

    def entity(name: str, _: bool, value: str | None, *__: str | None) -> None:
        if value is None or "&" in value or len(value) * references > MAX_ENTITY_TEXT:
            raise PlacedError(
                parser.CurrentLineNumber + skipped,
                f"the entity {name!r:.40} is too long, or refers to a file or to another entity",
            )

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].pieces.append(text)
    parser.EntityDeclHandler = entity
    try:
        parser.Parse(document, True)
    except PlacedError:
        raise
    except expat.ExpatError as error:
        cause = f"not well-formed XML at column {error.offset + 1}: {expat.ErrorString(error.code)}"
        raise PlacedError(error.lineno + skipped, cause) from None
    except (LookupError, ValueError) as error:
        raise PlacedError(1, f"its encoding cannot be read; save it as UTF-8 ({error!s:.80})") from None
    return path[0].children[0]
