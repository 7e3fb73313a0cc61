"""Finding damage in a batch that 0.2.0 wrote. It has no checksums, but some values cannot occur in it."""

import numpy as np

from inkbus.models.arrays import Mask
from inkbus.models.retrieval.table import Table

_ROWS = 4096
"""That are looked at together."""


def damaged(table: Table, blobs: bool) -> dict[str, Mask]:
    """For each column with impossible values, their rows."""
    if not table.rows:
        return {}
    parts = [_impossible(table, slice(start, start + _ROWS)) for start in range(0, table.rows, _ROWS)]
    found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    for name in "words", "named":
        if name in table:
            found[name] = np.full(table.rows, table.rows > 1 and not table[name].any())
    for name in "record", "content":
        found[f"{name}-ends"] = np.diff(table[f"{name}-ends"], prepend=0) <= 0
        if blobs and not found[f"{name}-ends"].any():
            # Each is a short msgpack map.
            found[name] = np.array([table.blob(name, row)[0] >> 4 != 8 for row in range(table.rows)])
    table.release()
    return {f"the column {name}": rows for name, rows in found.items() if rows.any()}


def _impossible(table: Table, rows: slice) -> dict[str, Mask]:
    found = {"id": table["id"][rows] == 0}
    if "terms" in table:
        terms = table["terms"][rows]
        found["terms"] = ~((terms[..., 0] > 0).all(1) & np.isfinite(terms).all((1, 2)))
        found |= {name: table[name][rows].min((1, 2)) == 0 for name in ("coarse", "fine")}
    if "graph" in table:
        found["graph"] = table["graph"][rows].any((1, 2, 3)) != (table["nodes"][rows] > 0)
    table.release()
    return found
