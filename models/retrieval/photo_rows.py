"""From a photo to its row in an index, by the default method."""

import numpy as np
from PIL import Image

from inkbus.models.arrays import Bytes, Doubles, Floats
from inkbus.models.photos.photo_model import PhotoModel
from inkbus.models.photos.regions import regions_of
from inkbus.models.retrieval import scan, things
from inkbus.models.retrieval.folder import REGIONS, REGIONS_WITH_MODEL
from inkbus.models.retrieval.photos import PLACE_STEPS, normalisers
from inkbus.models.retrieval.pose import pose_of
from inkbus.models.retrieval.space import Space
from inkbus.models.retrieval.table import Row

NOTHING = -3.4
"""The photo model's logit for a view of none of its things. Its own odds are for whole captions, and low."""
IN_A_REGION = 0.5
"""What a thing counts for that shows only in a region. With so many regions, some mislead."""
_ABSENT = -1e4


def columns(
    image: Image.Image, rgb: Bytes, tagged: Floats, space: Space, model: PhotoModel | None
) -> tuple[Row, list[Doubles]]:
    """With each region's outline, in shares of the photo's size. `tagged` has a strength for each label."""
    regions, count = regions_of(rgb, REGIONS), REGIONS
    outlines = [region.outline / rgb.shape[1::-1] for region in regions]
    row: Row = {"things": things.stored(tagged)}
    if model is not None:
        logits, count = model.logits(image, outlines), REGIONS_WITH_MODEL
        strengths = np.maximum(tagged, _strengths(logits)[: len(tagged)])
        fits = logits[1:, things.strongest(strengths)].T
        # The two best regions of the three main things, and then those most like whole objects.
        telling = np.argsort(-fits[:3], kind="stable")[:, :2].ravel().tolist()
        kept = sorted(list(dict.fromkeys([*telling, *range(len(regions))]))[:count])
        regions, outlines = [regions[k] for k in kept], [outlines[k] for k in kept]
        places = (PLACE_STEPS * (fits.max(1, keepdims=True) - fits[:, kept])).clip(0, 255)
        row = {"things": things.stored(strengths), "places": _padded(places.T, count, 255).T}
    vectors = np.stack([space.vector(list(region.fields)) for region in regions])
    biases = np.array([region.prior for region in regions], np.float32) - normalisers(vectors, space)
    poses = np.stack([pose_of(region.fields[0]) for region in regions])
    row |= scan.stored(_padded(vectors, count, 0), _padded(biases, count, _ABSENT))
    return row | {"pose": scan.stored_units(_padded(poses, count, 0))}, outlines


def _strengths(logits: Floats) -> Floats:
    """Each thing's best odds against the likeliest, in the whole photo or in a region.

    Probabilities would be split among near synonyms, such as mug, cup and coffee cup.
    """
    chances = np.exp(logits - np.logaddexp(logits.max(1, keepdims=True), NOTHING))
    return np.asarray(np.maximum(chances[0], IN_A_REGION * chances[1:].max(0)))


def _padded(values: Floats, rows: int, filling: float) -> Floats:
    return np.concatenate([values, np.full((rows - len(values), *values.shape[1:]), filling, values.dtype)])
