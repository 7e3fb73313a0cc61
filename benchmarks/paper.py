"""Li, Song and Gong's 4-fold experiment on `tuberlin/traced`: its table, and its plots.

It takes about 25 minutes of one core. Run again, it goes on from where it stopped.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import heading, row
from benchmarks.paper_trials import SHORTLISTS, SIZES, Trials
from benchmarks.tuberlin import arguments, cell, percent, sketches
from inkbus.cli.output import progress
from inkbus.models.papers.li2013.training import SETTINGS

BAG, ENSEMBLE, SVM, BOTH = METHODS = "Bag of features, KNN", "Ensemble", "SVM", "Ensemble + SVM"
ON_ALL = f"{BOTH}, on every sketch"
PUBLISHED = {BAG: 44.0, ENSEMBLE: 53.3, SVM: 56.0, BOTH: 61.5}
"""The paper's table 1: HOG, with 80 sketches a label. The first and third are Eitz and others'."""
COLOURS = {"hog": "tab:blue", "ssim": "tab:orange", "lbp": "tab:green"}

Results = dict[tuple[str, str], list[np.ndarray]]
"""By descriptor and method; for each size or shortlist, whether each query was right."""


def run(name: str, trials: Trials) -> Results:
    return {
        (name, BAG): list(map(trials.bag_knn, SIZES)),
        (name, ENSEMBLE): list(map(trials.ensemble, SIZES)),
        (name, SVM): list(map(trials.svm, SIZES)),
        (name, BOTH): [trials.ensemble(size, filtered=True) for size in SIZES],
        (name, "recall"): [trials.svm(SIZES[-1], top) for top in SHORTLISTS],
    }


def tabulate(results: Results, trials: dict[str, Trials]) -> None:
    heading(
        "Top-1, %, with its 95% interval",
        *(f"{size} a label" for size in SIZES),
        "Queries at 60",
        "Paper, 80",
    )
    for name in trials:
        for method in METHODS:
            found, published = results[name, method], PUBLISHED[method] if name == "hog" else ""
            row(f"{name.upper()}: {method}", *map(cell, found), len(found[-1]), published)
        for right in results.get((name, ON_ALL), ()):
            row(f"{name.upper()}: {ON_ALL}", "", "", cell(right), len(right), PUBLISHED[BOTH])
    heading("The filter's recall, %", *(f"N = {top}" for top in SHORTLISTS))
    for name in trials:
        row(name.upper(), *(f"{100 * right.mean():.1f}" for right in results[name, "recall"]))
    heading(
        "Chosen without fold 0", "sigma", "log2 gamma", "log2 C", "KNN", "SVM on fold 0", "Both on fold 0"
    )
    for name, own in trials.items():
        sigma, *others = own.choice
        last = results[name, SVM][-1], results.get((name, ON_ALL), results[name, BOTH])[-1]
        alone = (cell(own.of_fold_0(right)) for right in last)
        row(name.upper(), sigma, *np.log2(others).round(2), "K = {}, {}".format(*own.knn_choice), *alone)


def plot(results: Results, names: list[str], path: Path) -> None:
    figure = Figure(figsize=(13, 5.2), layout="constrained")
    *panels, recall = figure.subplots(1, 3)
    titles = "Figure 3a: without training", "Figure 3b: with the SVMs"
    for axes, methods, title in zip(panels, ((ENSEMBLE, BAG), (BOTH, SVM)), titles, strict=True):
        for method, style, mark in zip(methods, ("o-", "s--"), "*D", strict=True):
            for shift, name in enumerate(names, -1):
                shares, errors = np.transpose(list(map(percent, results[name, method])))
                looks = {"fmt": style, "color": COLOURS[name], "markersize": 4, "elinewidth": 0.6}
                axes.errorbar(
                    np.add(SIZES, shift * 0.7), shares, errors, label=f"{method}, {name.upper()}", **looks
                )
            axes.plot(80, PUBLISHED[method], mark, color=COLOURS["hog"])
            axes.annotate(f"paper: {PUBLISHED[method]}  ", (80, PUBLISHED[method]), ha="right", va="center")
        axes.set(title=title, xlabel="Sketches a label", ylabel="Top-1, %", xticks=[*SIZES, 80], ylim=(0, 70))
    for name in names:
        shares = [100 * right.mean() for right in results[name, "recall"]]
        recall.plot(SHORTLISTS, shares, "o-", color=COLOURS[name], label=name.upper())
    recall.set(title="Figure 4a: the filter's recall", xlabel="Labels kept, N", ylabel="%", xticks=SHORTLISTS)
    for axes in figure.axes:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, fontsize=8)
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--plot", type=Path, default=Path("docs/paper.png"))
    parser.add_argument("--descriptors", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--queries", type=int, default=500, help="of the seeded sample, for the slow cells")
    given, results = parser.parse_args(), {}
    data = sketches(given.data)
    with progress() as shown:
        trials = {name: Trials(data, name, given.keep, given.queries, shown) for name in given.descriptors}
        for name, own in trials.items():
            results |= run(name, own)
            if name == "hog":  # The headline is worth its minutes.
                results[name, ON_ALL] = [own.both_on_all()]
    tabulate(results, trials)
    plot(results, list(trials), given.plot)


if __name__ == "__main__":
    main()
