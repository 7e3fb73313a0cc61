"""Model-made scenes."""

import numpy as np

from inkbus.cli.samples import SAMPLES


def placed(strokes, x, y=0, scale=1):
    return [np.array(stroke, float) * scale + [x, y] for stroke in strokes]


def page_of(*objects):
    """The strokes of all these objects, and each one's places among them."""
    ends = np.cumsum([len(each) for each in objects]).tolist()
    places = [list(range(end - len(each), end)) for each, end in zip(objects, ends, strict=True)]
    return [stroke for each in objects for stroke in each], places


def groups(result):
    return [each.strokes for each in result.objects]


def names(result):
    return [each.labels[0].label for each in result.objects]


ROW_NAMES = ["envelope", "sun", "umbrella"]
ROW, ROW_GROUPS = page_of(*(placed(SAMPLES[name], 300 * i) for i, name in enumerate(ROW_NAMES)))
