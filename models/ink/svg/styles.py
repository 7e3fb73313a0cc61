"""The cascade, for the properties that decide whether an element shows, and where.

tinycss2 parses and cssselect2 selects. Their work is counted, since a selector can take exponential time.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

import tinycss2

from inkbus.models.errors import InkError
from inkbus.models.ink.markup import Element
from inkbus.models.ink.svg import values

MAX_CHARACTERS = 1024 * 1024
"""Of CSS, without embedded fonts. A declaration that `style` attributes repeat counts once."""
MAX_SELECTORS = 20_000
MAX_STEPS = 3_000_000
"""Of matching selectors and looking up variables."""

_INITIAL = {
    "color": "black", "fill": "black", "fill-opacity": "1", "fill-rule": "nonzero", "clip-rule": "nonzero",
    "stroke": "none", "stroke-opacity": "1", "stroke-width": "1", "stroke-linecap": "butt",
    "visibility": "visible", "marker-start": "none", "marker-mid": "none", "marker-end": "none",
}  # fmt: skip
"""The properties that are inherited."""
_PROPERTIES = frozenset((
    *_INITIAL, "display", "opacity", "overflow", "transform", "transform-origin", "transform-box",
    "clip-path", "mask", "mask-type", "stop-color", "stop-opacity", "background-color", "vector-effect",
))  # fmt: skip
_SHORTHANDS = {"marker": ("marker-start", "marker-mid", "marker-end"), "background": ("background-color",)}
_PAINT_WORDS = re.compile(r"(?i)none$|currentcolor$|context-|url\(")
_LIGHT_SCREEN = re.compile(r"(?i)(?:only|all|screen|and|\(\s*prefers-color-scheme\s*:\s*light\s*\)|\s)*")


class Style(NamedTuple):
    properties: dict[str, str]
    variables: dict[str, str]


INITIAL = Style(_INITIAL, {})


class _Declaration(NamedTuple):
    important: bool
    name: str
    value: str


class Sheet:
    def __init__(self, root: Element) -> None:
        self._characters = self._steps = 0
        self._parsed: dict[str, list[_Declaration]] = {}
        text = "\n".join(style.text for style in root.all("style") if _applies(style.get("media")))
        with root.blamed():
            self._matched = self._match(root, self._counted(text)) if text else {}

    def style(self, element: Element, parent: Style) -> Style:
        """Attributes come first, then rules, then its own `style`, and last all that is `!important`."""
        declared = [(name, element.get(name)) for name in _PROPERTIES.intersection(element.attributes)]
        if rules := [*self._matched.get(element, ()), *self._inline(element.get("style"))]:
            self._spend(len(rules))
            declared += [rule[1:] for rule in sorted(rules, key=lambda rule: rule.important)]
        variables = parent.variables
        if own := {name: value for name, value in declared if name.startswith("--")}:
            self._spend(len(variables))
            variables = variables | own
        inherited = {name: parent.properties[name] for name in _INITIAL}
        properties = inherited.copy()
        for name, given in declared:
            if name in own:
                continue
            value = self._resolved(given, variables, 0) if "var(" in given else given
            if value in ("", "inherit", "unset") or (name, value.lower()) == ("color", "currentcolor"):
                properties[name] = inherited.get(name, "")
            elif name not in ("fill", "stroke", "color") or _is_paint(value):
                properties[name] = value
        return Style(properties, variables)

    def _resolved(self, text: str, variables: dict[str, str], depth: int) -> str:
        """With each `var()` replaced. One that leads round in a circle comes to nothing."""
        self._spend(20 + 4 * len(text))
        pieces = []
        for token in values.tokens(text) if depth < 10 else ():
            if token.type != "function":
                pieces.append(token.serialize())
                continue
            inside = tinycss2.serialize(token.arguments)
            if token.lower_name == "var":
                name, _, fallback = inside.partition(",")
                pieces.append(self._resolved(variables.get(name.strip(), fallback), variables, depth + 1))
            else:
                pieces.append(f"{token.name}({self._resolved(inside, variables, depth + 1)})")
        return values.short(" ".join(pieces))

    def _inline(self, text: str) -> list[_Declaration]:
        """Apps repeat most of it on thousands of paths, so each declaration is parsed once."""
        if not text:
            return []
        self._spend(text.count(";"))
        pieces = text.split(";")
        for piece in pieces:
            if piece not in self._parsed:
                self._parsed[piece] = _declarations(self._counted(piece))
        return [declaration for piece in pieces for declaration in self._parsed[piece]]

    def _match(self, root: Element, text: str) -> dict[Element, list[_Declaration]]:
        import cssselect2

        matcher, count = cssselect2.Matcher(), 0
        for selectors, declarations in _rules(tinycss2.parse_stylesheet(text, True, True)):
            if (count := count + 1 + selectors.count(",")) > MAX_SELECTORS:
                raise InkError(f"the style sheet has more than {MAX_SELECTORS} selectors")
            try:
                for selector in cssselect2.compile_selector_list(selectors):
                    if selector.pseudo_element is None:
                        matcher.add_selector(selector, declarations)
            except (cssselect2.SelectorError, SyntaxError, MemoryError):
                continue  # A browser passes over a rule that it does not understand.
        spend = self._spend

        class Counted(cssselect2.ElementWrapper):  # type: ignore[misc]
            def __getattribute__(self, name: str) -> Any:
                spend(1)
                return object.__getattribute__(self, name)

            @property
            def previous_siblings(self) -> Iterator[Any]:
                """The library keeps a tuple of them for each element."""
                sibling = self
                while sibling := sibling.previous:
                    yield sibling

        matched = {}
        for element, wrapper in zip(
            root.all(), Counted.from_xml_root(_tree(root)).iter_subtree(), strict=True
        ):
            matched[element] = [each for *_, declarations in matcher.match(wrapper) for each in declarations]
            spend(len(matched[element]))
        return matched

    def _counted(self, text: str) -> str:
        text = re.sub(r";base64,[\w+/=\s]+", "", text)
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            raise InkError(f"the styles have more than {MAX_CHARACTERS} characters")
        return text

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise InkError(f"the styles take more than {MAX_STEPS} steps to apply")


def _tree(element: Element) -> ElementTree.Element:
    copy = ElementTree.Element(element.tag, element.attributes)
    copy.extend(list(map(_tree, element.children)))
    return copy


def _rules(nodes: list[Any]) -> Iterator[tuple[Any, list[_Declaration]]]:
    for node in nodes:
        if node.type == "qualified-rule" and (declarations := _declarations(node.content)):
            yield node.prelude, declarations
        elif node.type == "at-rule" and node.content:
            keyword, condition = node.lower_at_keyword, tinycss2.serialize(node.prelude).strip()
            is_met = _applies(condition) if keyword == "media" else not condition.startswith("not")
            if is_met and keyword in ("media", "supports", "layer"):
                yield from _rules(tinycss2.parse_rule_list(node.content, True, True))


def _applies(media: str) -> bool:
    return any(map(_LIGHT_SCREEN.fullmatch, media.split(",")))


def _declarations(source: str | list[Any]) -> list[_Declaration]:
    return [
        _Declaration(node.important, name, tinycss2.serialize(node.value).strip())
        for node in tinycss2.parse_declaration_list(source, True, True)
        if node.type == "declaration"
        for name in _SHORTHANDS.get(
            node.lower_name, [node.name if node.name[:2] == "--" else node.lower_name]
        )
        if name in _PROPERTIES or name.startswith("--")
    ]


@lru_cache(1024)
def _is_paint(value: str) -> bool:
    return bool(_PAINT_WORDS.match(values.short(value)) or values.colour(value))
