"""The daemon: sockets, canvases, scheduling and metrics."""
