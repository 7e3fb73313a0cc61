"""Strokes as the bytes of a file."""

import io

from PIL import Image, ImageDraw


def svg(strokes):
    lines = (" ".join(f"{x},{y}" for x, y in stroke) for stroke in strokes)
    shapes = "".join(f'<polyline points="{line}" fill="none" stroke="black"/>' for line in lines)
    return f'<svg xmlns="http://www.w3.org/2000/svg">{shapes}</svg>'.encode()


def png(strokes):
    picture, file = Image.new("L", (300, 300), 255), io.BytesIO()
    for stroke in strokes:
        ImageDraw.Draw(picture).line([(x + 20, y + 20) for x, y in stroke], width=4, joint="curve")
    picture.save(file, "png")
    return file.getvalue()
