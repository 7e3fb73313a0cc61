"""Shapes, arrows and writing: naming them, fitting their geometry, joining them and saving the result."""

from pathlib import Path

BOXES = ("rectangle", "ellipse", "stadium", "diamond", "parallelogram", "triangle", "polygon", "star")
CONNECTORS = ("line", "arrow")
MARKS = ("tick", "cross")
LABELS = (*BOXES, *CONNECTORS, *MARKS, "writing", "other")

ROLES = (BOXES, CONNECTORS, MARKS, ("writing",), ("other",))
"""What a stroke can be a part of, as far as its surroundings tell."""
ROLE_OF = {label: role for role, labels in enumerate(ROLES) for label in labels}

LINKS, NAMES = (Path(__file__).with_name(f"{name}.npz") for name in ("links", "names"))
"""The weights of the two networks, which `python -m inkbus.models.shapes.training` learns."""
