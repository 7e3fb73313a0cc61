"""Learn the weights of the mode `diagram`, from pages made by program. It needs PyTorch."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from inkbus.models.grouping.training.links import LabelledPage, train_links
from inkbus.models.grouping.weights import save_weights
from inkbus.models.shapes import LINKS, NAMES, ROLE_OF, ROLES
from inkbus.models.shapes.training.maker import MadePage, Sources
from inkbus.models.shapes.training.naming import train_naming
from inkbus.models.shapes.training.pages import cluster, diagram, single
from inkbus.models.shapes.training.sources import read_sources


def made_pages(rng: np.random.Generator, sources: Sources, count: int, singles: int) -> Iterator[MadePage]:
    """Diagrams, some without stroke order and some unfinished, each followed by pages of one object."""
    for _ in range(count):
        yield diagram(rng, sources, rng.random() < 0.2, min(1.0, rng.uniform(0.2, 4)))
        yield from (single(rng, sources) for _ in range(singles))


def with_clusters(
    pages: Iterator[MadePage], rng: np.random.Generator, sources: Sources
) -> Iterator[MadePage]:
    for number, page in enumerate(pages):
        yield page
        if number % 8 == 0:
            yield cluster(rng, sources)


def labelled(page: MadePage) -> LabelledPage:
    owners = np.empty(len(page.strokes), np.int64)
    roles = np.zeros((len(page.strokes), len(ROLES)), np.float32)
    for number, part in enumerate(page.parts):
        owners[part.strokes], roles[part.strokes, ROLE_OF[part.label]] = number, 1
    return LabelledPage(page.strokes, owners, roles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the public data, with writing/ and quickdraw/train")
    parser.add_argument("--output", type=Path, default=LINKS.parent, help="the folder to write into")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the pages and the steps")
    parser.add_argument("--only", choices=("links", "names"), help="learn one of the two networks")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    seed, effort = arguments.seed, arguments.effort
    sources = read_sources(arguments.data) if arguments.data else Sources()
    arguments.output.mkdir(parents=True, exist_ok=True)
    if arguments.only != "links":
        rng = np.random.default_rng([seed, 0])
        names = train_naming(made_pages(rng, sources, round(1800 * effort), 22), round(2500 * effort), rng)
        save_weights(names, arguments.output / NAMES.name)
    if arguments.only != "names":
        rng = np.random.default_rng([seed, 1])
        pages = with_clusters(made_pages(rng, sources, round(5000 * effort), 3), rng, sources)
        save_weights(
            train_links(map(labelled, pages), round(3500 * effort), seed), arguments.output / LINKS.name
        )


if __name__ == "__main__":
    main()
