"""Hu, Wang and Collomosse's comparisons: three descriptors, regions against Canny edges, by codebook size."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import loadmat

from benchmarks.common import arguments, heading, row
from benchmarks.photo_sets import SETS, PhotoSet
from inkbus.models.ink.pictures import open_picture
from inkbus.models.papers.hu2011 import CODEBOOK_PHOTOS, WORDS, descriptors, ranking
from inkbus.models.papers.hu2011.maps import canny_map, sketch_map
from inkbus.models.papers.hu2011.words import RegionCodebook
from inkbus.models.photos.contrast import contrast_of
from inkbus.models.photos.hierarchy import CRITERIA, tree_of
from inkbus.models.photos.mosaic import mosaic_of
from inkbus.models.retrieval.describe import LONGEST, working
from inkbus.models.workers import Workers

DESCRIPTORS = {"GF-HOG": descriptors.gf_hog, "SIFT": descriptors.sift, "SSIM": descriptors.ssim}
POINTS = {"Regions": WORDS, "Canny": 512}
"""Of one map. A photo's Canny map has many more edge pixels than a region's contour."""
SIZES = (100, 200, 500, 1000, 1800)
PUBLISHED = {
    "Flickr160": {"GF-HOG": (63, 54), "SIFT": (55, 44), "SSIM": (49, 42)},
    "ETHZ Extended": {"GF-HOG": (42, 38), "SIFT": (25, 21), "SSIM": (36, 21)},
}
"""The paper's best mAP with regions, and with Canny edges as follows from its stated gains."""


def pixels(file: Path) -> np.ndarray:
    return working(open_picture(file, LONGEST)[0])


def described(_: None, file: Path) -> dict[tuple[str, str], np.ndarray]:
    rgb = pixels(file)
    maps = {"Regions": ranking.contour_maps(ranking.bag_of(rgb)), "Canny": [canny_map(rgb)]}
    return {
        (name, edges): ranking.described(maps[edges], descriptor, POINTS[edges])
        for name, descriptor in DESCRIPTORS.items()
        for edges in maps
    }


def words(codebooks: dict[tuple[str, str, int], RegionCodebook], file: Path) -> dict[tuple, np.ndarray]:
    found = described(None, file)
    return {key: codebook.words(found[key[:2]]) for key, codebook in codebooks.items()}


def compare(photos: PhotoSet) -> dict[tuple[str, str, int], np.ndarray]:
    """Each query's average precision, by descriptor, edges and codebook size."""
    some = photos.files[:: len(photos.files) // CODEBOOK_PHOTOS]
    sample = list(Workers().map(described, None, some, holds_gil=True))
    codebooks = {
        (*key, size): RegionCodebook.learn(
            np.concatenate([part for each in sample for part in each[key]]), size
        )
        for key in sample[0]
        for size in SIZES
    }
    indexed = list(Workers().map(words, codebooks, photos.files, holds_gil=True))
    sketches = [sketch_map(query.strokes) for query in photos.queries]
    queries = {name: ranking.described(sketches, descriptor) for name, descriptor in DESCRIPTORS.items()}
    precisions = {}
    for key, codebook in codebooks.items():
        maps = np.concatenate([each[key] for each in indexed])
        scores = np.stack([codebook.similarities(own, maps) for own in codebook.words(queries[key[0]])])
        precisions[key] = photos.precisions(scores.reshape(len(scores), len(indexed), -1).max(2))
    return precisions


def report(title: str, precisions: dict[tuple[str, str, int], np.ndarray]) -> None:
    heading(f"{title}, best mAP in % (codebook size)", *POINTS, "Gain, with its 95% interval over queries")
    for name in DESCRIPTORS:
        best = [max(SIZES, key=lambda size: precisions[name, edges, size].mean()) for edges in POINTS]
        each = [100 * precisions[name, edges, size] for edges, size in zip(POINTS, best, strict=True)]
        gains = each[0] - each[1]
        cells = [f"{own.mean():.1f} ({size})" for own, size in zip(each, best, strict=True)]
        row(name, *cells, f"{gains.mean():+.1f} ± {1.96 * gains.std(ddof=1) / len(gains) ** 0.5:.1f}")


def plot(results: dict[str, dict[tuple[str, str, int], np.ndarray]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 3.8), layout="constrained")
    for axes, (title, precisions) in zip(
        figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True
    ):
        for i, name in enumerate(DESCRIPTORS):
            for k, (edges, style) in enumerate(zip(POINTS, ("o-", "s--"), strict=True)):
                means = [100 * precisions[name, edges, size].mean() for size in SIZES]
                axes.plot(SIZES, means, style, color=f"C{i}", markersize=4, label=f"{name}, {edges}")
                if title == "ETHZ":
                    axes.plot(
                        2100, PUBLISHED["ETHZ Extended"][name][k], style[0], color=f"C{i}", fillstyle="none"
                    )
        axes.set(title=title, xlabel="Codebook size", ylabel="mAP, %")
        if title == "ETHZ":
            axes.set_xticks([100, 500, 1000, 1800, 2100], ["100", "500", "1000", "1800", "Paper's\nbest"])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=90)


def covering(_: None, file: Path) -> np.ndarray:
    """The area that people marked; how much the first tree's best regions cover; and all four trees'."""
    mosaic = mosaic_of(contrast_of(pixels(file)))
    trees, totals = [tree_of(mosaic, criterion) for criterion in CRITERIA], np.zeros(3)
    for truth in loadmat(file.with_suffix(".mat"))["groundTruth"][0]:
        marked = np.unique(truth["Segmentation"][0, 0], return_inverse=True)[1]
        tiles = np.asarray(Image.fromarray(mosaic.tiles).resize(marked.shape[::-1], Image.Resampling.NEAREST))
        shared = np.zeros((len(mosaic.areas), marked.max() + 1))
        np.add.at(shared, (tiles, marked), 1)
        areas, best = shared.sum(0), []
        for tree in trees:
            both = tree.members @ shared
            best.append((both / (both.sum(1, keepdims=True) + areas - both)).max(0))
        totals += areas.sum(), areas @ best[0], areas @ np.max(best, axis=0)
    return totals


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--queries", default="test", choices=["test", "valid"])
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    parser.add_argument("--plot", type=Path, default=Path("bag-of-regions.png"))
    given = parser.parse_args()
    area, one, four = sum(Workers().map(covering, None, sorted((given.data / "photos/bsds").glob("*.jpg"))))
    print(f"Best region covering: {one / area:.2f} by the first tree, {four / area:.2f} by all; gPb-UCM 0.74")
    results = {}
    for name in given.sets:
        results[name] = compare(PhotoSet.read(given.data, name, given.queries))
        report(name, results[name])
    for title, figures in PUBLISHED.items():
        heading(f"The paper on {title}", *POINTS, "Gain")
        for name, (regions, canny) in figures.items():
            row(name, regions, canny, f"{regions - canny:+}")
    plot(results, given.plot)


if __name__ == "__main__":
    main()
