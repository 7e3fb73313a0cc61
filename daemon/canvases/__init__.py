"""The open canvases, and the order in which they are recognised."""
