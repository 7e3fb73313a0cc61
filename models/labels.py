"""When two spellings are one label."""

import re
import unicodedata

_INVISIBLE = re.compile("[\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")
"""Fillers and variation selectors, which show as nothing and yet are no format characters."""
_USELESS = re.compile("[\u00ad\u200b\u2060\ufeff]")
"""Invisible marks that come with pasted text. Joiners are not among them: emoji and Persian need those."""


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, Unicode form, spacing or invisible characters.

    It is empty if nothing is visible. A lone character keeps its case, since `A` is drawn unlike `a`.
    """
    visible = "".join(c for c in _INVISIBLE.sub("", label) if unicodedata.category(c) != "Cf")
    text = tidied(visible)
    if len(text) < 2:
        return text
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def tidied(label: str) -> str:
    """A new label as it is kept: composed, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFC", _USELESS.sub("", label)).split())
