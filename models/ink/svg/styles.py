"""The few CSS properties that decide whether an SVG element shows, and where."""

import re
from collections import defaultdict
from typing import NamedTuple

from inkbus.models.ink.markup import Element

INHERITED = {
    "color": "black", "fill": "black", "fill-opacity": "1", "fill-rule": "nonzero", "stroke": "none",
    "stroke-opacity": "1", "stroke-width": "1", "visibility": "visible",
}  # fmt: skip
"""With their initial values."""
MAX_SELECTORS = 200_000
MAX_CLASSES = 100
"""Of one element; any further ones cannot be selected."""
MAX_COMPARISONS = 5_000_000
"""Of a rule with an element."""

_PROPERTIES = frozenset([*INHERITED, "display", "opacity", "transform"])
_SIMPLE_SELECTOR = re.compile(r"[\w\s.#>*-]+")
_NAME = re.compile(r"[.#]?[\w-]+")

Style = dict[str, str]


class _Rule(NamedTuple):
    rank: tuple[int, int, int, int]
    """Specificity, then order."""
    own: frozenset[str]
    above: frozenset[str]
    style: Style


def names_of(element: Element) -> frozenset[str]:
    """What a selector may call it."""
    return frozenset(
        [
            element.tag,
            f"#{element.get('id')}",
            *(f".{name}" for name in element.get("class").split(None, MAX_CLASSES)),
        ]
    )


class Sheet:
    """A document's rules that select by tag, class and id, of an element and of its ancestors."""

    def __init__(self, root: Element) -> None:
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._comparisons = 0
        text = re.sub(r"/\*.*?(?:\*/|\Z)", "", " ".join(s.text for s in root.all("style")), flags=re.DOTALL)
        if sum(map(text.count, ",{}")) > 2 * MAX_SELECTORS:
            raise root.error(f"the style sheet has more than {MAX_SELECTORS} selectors")
        depth = 0
        for order, block in enumerate(text.split("}")):
            *heads, body = block.split("{")
            # Deeper rules are inside @media or @keyframes.
            if depth == 0 and len(heads) == 1 and (style := _declarations(body)):
                for selector in heads[0].rpartition(";")[2].split(","):
                    self._add(selector.strip(), order, style)
            depth = max(0, depth + len(heads) - 1)

    def _add(self, selector: str, order: int, style: Style) -> None:
        if len(selector) < 1000 and _SIMPLE_SELECTOR.fullmatch(selector):
            above, _, own = " ".join(selector.replace(">", " ").split()).rpartition(" ")
            rank = selector.count("#"), selector.count("."), len(_NAME.findall(selector)), order
            rule = _Rule(rank, frozenset(_NAME.findall(own)), frozenset(_NAME.findall(above)), style)
            self._rules[min(rule.own, default="*")].append(rule)

    def style(self, element: Element, parent: Style, above: frozenset[str]) -> Style:
        names = names_of(element)
        rules = [rule for name in ("*", *names) for rule in self._rules.get(name, ())]
        self._comparisons += len(rules) + len(above) // 16
        if self._comparisons > MAX_COMPARISONS:
            raise element.error(f"the style sheet needs more than {MAX_COMPARISONS} comparisons")
        own = {name: element.get(name) for name in _PROPERTIES.intersection(element.attributes)}
        for rule in sorted(rules, key=lambda rule: rule.rank):
            if rule.own <= names and rule.above <= above:
                own |= rule.style
        own |= _declarations(element.get("style"))
        return {name: parent[name] for name in INHERITED} | {
            name: value.lower() for name, value in own.items() if value not in ("", "inherit")
        }


def _declarations(text: str) -> Style:
    pairs = (declaration.partition(":") for declaration in text.lower().split(";"))
    return {
        name.strip(): value.partition("!")[0].strip()
        for name, _, value in pairs
        if name.strip() in _PROPERTIES
    }
