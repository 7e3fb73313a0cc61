"""From ink to ranked labels: the model, its canvases, and what was taught to it."""
