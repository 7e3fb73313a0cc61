"""Model-made symbols that are no built-in label, and not their own mirror images."""

ARROW = [[(0, 60), (200, 60)], [(140, 10), (200, 60), (140, 110)]]
FLAG = [[(20, 200), (20, 0), (140, 45), (20, 90)]]
RUNE = [[(0, 0), (0, 200), (70, 140), (140, 200)], [(0, 80), (140, 10)]]
SYMBOLS = {"my arrow": ARROW, "my flag": FLAG, "rune": RUNE}


def mirror_image(strokes):
    return [[(-x, y) for x, y in stroke] for stroke in strokes]
