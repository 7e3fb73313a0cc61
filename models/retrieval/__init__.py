"""Finding photos, sketches and icons by a drawing. Start from `Index.open`."""

from typing import TYPE_CHECKING, Any

from inkbus.models.errors import IndexFolderError
from inkbus.models.retrieval import builtin
from inkbus.models.retrieval.folder import Summary, summary
from inkbus.models.retrieval.records import Hit, Item

if TYPE_CHECKING:
    from inkbus.models.retrieval.index import Index
else:

    def __getattr__(name: str) -> Any:
        # On first use, so that a folder can be checked without numba.
        if name != "Index":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from inkbus.models.retrieval.index import Index

        return Index


__all__ = ["Hit", "Index", "IndexFolderError", "Item", "Summary", "builtin", "summary"]
