"""SVG: the strokes that someone would draw to copy what a browser shows."""
