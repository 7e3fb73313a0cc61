"""Pictures: opening them, and finding the strokes of a line drawing in one."""

from inkbus.models.ink.pictures.opening import open_picture

__all__ = ["open_picture"]
