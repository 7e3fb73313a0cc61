"""Learning to group strokes, from pages made by program. It needs PyTorch."""
