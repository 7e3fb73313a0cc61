"""The everyday prior: how often people draw each label when nobody tells them what to draw."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from inkbus.models.arrays import Floats
from inkbus.models.errors import TrainingError
from inkbus.models.recognition.vocabulary import Vocabulary

BASIC = "circle, line, rectangle, square, triangle, writing"
"""What pens make most of all, and for its own sake. These three lists are model-labelled."""
DOODLED = (
    "airplane, apple, arrow, bird, butterfly, car, cat, cloud, dog, eye, face, fish, flower, heart, "
    "house, moon, mountain, person, rainbow, smiley face, star, sun, tree"
)
"""What everybody draws."""
FAMILIAR = (
    "banana, bear, bed, bee, bicycle, birthday cake, book, bridge, bus, cactus, camera, candle, carrot, "
    "castle, cell phone, chair, clock, computer, cow, cross, crown, cup, diamond, donut, door, dragon, duck, "
    "elephant, envelope, eyeglasses, fork, frog, giraffe, grass, guitar, hamburger, hammer, hand, hat, "
    "helicopter, horse, ice cream, key, knife, ladder, leaf, light bulb, lightning, lion, mouse, "
    "mouth, mushroom, octopus, pants, pencil, pig, pizza, present, pumpkin, rabbit, rain, "
    "sailboat, scissors, sea turtle, sheep, shoe, skull, snail, snake, snowflake, snowman, soccer ball, "
    "space shuttle, spider, spoon, strawberry, sword, t-shirt, table, teddy-bear, television, tick, train, "
    "truck, umbrella, whale"
)
"""The plain names of well-known things."""
USUAL_COUNT, FAMILIAR_COUNT, DOODLED_COUNT, BASIC_COUNT = 5, 8, 15, 150
"""What a label counts before any is seen in a scene."""
STRENGTH = 0.57
"""The power that counts are taken to. At 1, rare labels would lose too often."""

Weight = Annotated[float, msgspec.Meta(ge=0.01, le=100)]
"""Bounded, so that every label can still win."""


def everyday_weights(labels: Iterable[str], in_scenes: Counter[str]) -> dict[str, float]:
    """For the default model. Counts from scenes alone are narrow, since many things are never part of one."""
    listed = dict.fromkeys(FAMILIAR.split(", "), FAMILIAR_COUNT)
    listed |= dict.fromkeys(DOODLED.split(", "), DOODLED_COUNT) | dict.fromkeys(
        BASIC.split(", "), BASIC_COUNT
    )
    counts = {label: listed.get(label, USUAL_COUNT) + in_scenes[label] for label in labels}
    return {label: round((count / USUAL_COUNT) ** STRENGTH, 2) for label, count in counts.items()}


def read_prior(path: Path, labels: Sequence[str]) -> Floats:
    """Logits, from a JSON object of labels and their weights. A label that it leaves out weighs 1."""
    try:
        weights = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict[str, Weight])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise TrainingError(f"{path}: expected labels with weights from 0.01 to 100: {error}") from None
    prior, vocabulary = np.zeros(len(labels), np.float32), Vocabulary(tuple(labels))
    for label, weight in weights.items():
        if (number := vocabulary.find(label)) is None:
            raise TrainingError(f"{path}: no drawing is labelled {label!r}")
        prior[number] = np.log(weight)
    return prior
