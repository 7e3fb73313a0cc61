"""Learn the three networks that find the objects in a scene, and write them into the package.

`links` learns the links and the sieve, which know nothing of the recogniser. `judge` learns to weigh the
default model's answers: run it after `links`, and whenever that model changes.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from inkbus.models import Model
from inkbus.models.arrays import Floats, Mask
from inkbus.models.grouping.evidence import among_rivals, evidence_of, shortlist
from inkbus.models.grouping.scenes import EARSHOT, JUDGE, LINKS, SIEVE
from inkbus.models.grouping.sieve import log_odds_of
from inkbus.models.grouping.training.links import LabelledPage, train_links
from inkbus.models.grouping.training.made_scenes import SceneMaker, layout_of
from inkbus.models.grouping.training.sieve import labelled_candidates, train_sieve
from inkbus.models.grouping.weights import load_weights, save_weights
from inkbus.models.ink import read_drawings
from inkbus.models.matching.svm import Verdict
from inkbus.models.recognition.scoring import Query, Scores

TRACED_PER_LABEL = 8


def learn_links(maker: SceneMaker, seed: int) -> None:
    rng = np.random.default_rng([seed, 0])
    links = train_links(_pages(maker, 45_000, rng), 5000, seed, earshot=EARSHOT)
    labelled = labelled_candidates(_pages(maker, 10_000, rng), links, EARSHOT)
    save_weights(train_sieve(((each.features, each.whole) for each in labelled), 2000, seed), SIEVE)
    save_weights(links, LINKS)


def learn_judge(maker: SceneMaker, seed: int) -> None:
    rng, model, sieve = np.random.default_rng([seed, 1]), Model.load(), load_weights(SIEVE)

    def examples() -> Iterator[tuple[Floats, Mask]]:
        pages = _pages(maker, 12_000, rng)
        for page, candidates, features, whole in labelled_candidates(pages, load_weights(LINKS), EARSHOT):
            log_odds = log_odds_of(sieve, features)
            if len(asked := shortlist(candidates, log_odds)):
                inks = [[stroke.points for stroke in page.group(candidates.places(c))] for c in asked]
                scores = model.scorer.score([Query.of(ink) for ink in inks])
                evidence = _evidence(scores, whole[asked], rng)
                heard = among_rivals(candidates, asked, log_odds[asked], evidence)
                yield np.concatenate([heard, features[asked]], 1), whole[asked]

    save_weights(train_sieve(examples(), 1000, seed), JUDGE)


def _pages(maker: SceneMaker, count: int, rng: np.random.Generator) -> Iterator[LabelledPage]:
    for _ in range(count):
        scene = maker(rng)
        yield LabelledPage(scene.strokes, scene.owners)


def _evidence(scores: list[Scores], whole: Mask, rng: np.random.Generator) -> Floats:
    """Now and then, as from a user's own model, which knows few labels and only some of the page's."""
    labels = len(scores[0].logits)
    known = np.arange(labels)
    if rng.random() < 0.15:
        own = np.array([each.logits.argmax() for each in scores])[whole & (rng.random(len(whole)) < 0.7)]
        known = np.union1d(own, rng.choice(labels, int(2 ** rng.uniform(1, 7)), replace=False))
    rows = []
    for each in scores:
        classes = np.arange(len(known)) + len(known) * (each.verdict.classes[known] >= labels)
        verdict = Verdict(each.verdict.scores[known], classes, each.verdict.scribble)
        rows.append(evidence_of(each.logits[known], verdict))
    return np.array(rows, np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["links", "judge"])
    parser.add_argument("--drawings", type=Path, required=True, help="single drawings, in drawn order")
    parser.add_argument("--traced", type=Path, required=True, help="single drawings, traced from pictures")
    parser.add_argument("--layouts", type=Path, required=True, help="real scenes; their ink is not learned")
    parser.add_argument("--seed", type=int, default=0)
    given, taken = parser.parse_args(), Counter[str | None]()

    def is_wanted(label: str | None) -> bool:
        taken[label] += 1
        return taken[label] <= TRACED_PER_LABEL

    torch.set_num_threads(1)
    layouts = [layout_of(page) for page in read_drawings([given.layouts])]
    maker = SceneMaker(read_drawings([given.drawings]), read_drawings([given.traced], is_wanted), layouts)
    (learn_links if given.part == "links" else learn_judge)(maker, given.seed)


if __name__ == "__main__":
    main()
