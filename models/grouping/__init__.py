"""Finding the objects on a canvas: links between strokes, candidates, their scores, and the best choice."""
