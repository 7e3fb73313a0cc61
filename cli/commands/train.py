"""`inkbus train` and `inkbus train-encoder`"""

from dataclasses import replace
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from inkbus.cli.arguments import Files, Scheduler, Seed
from inkbus.cli.commands.evaluate import show
from inkbus.cli.output import progress, say
from inkbus.cli.skipping import skip
from inkbus.disk import atomic, outputs

PerLabel = Annotated[int, Option(min=2, metavar="N", help="Take the first N drawings of each label.")]
Extra = Annotated[
    list[Path] | None,
    Option(metavar="PATH", help="More drawings, used where their labels agree. Repeatable."),
]


class Method(StrEnum):
    inkbus = "inkbus"
    paper = "paper"


class Descriptor(StrEnum):
    hog = "hog"
    ssim = "ssim"
    lbp = "lbp"


def train(
    paths: Files,
    output: Annotated[Path, Option(metavar="DIR", help="The model folder to write.")],
    valid: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Held-out drawings. By default, some of each label.")
    ] = None,
    extra: Extra = None,
    unknown: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Drawings of other things, which the model should not be sure of."),
    ] = None,
    everyday: Annotated[
        Path | None, Option(metavar="FILE", help="JSON: each label's weight in the everyday prior.")
    ] = None,
    per_label: PerLabel = 1000,
    method: Annotated[
        Method, Option(help="paper: Li, Song and Gong's of 2013, which is slower and less accurate.")
    ] = Method.inkbus,
    encoder: Annotated[
        Path | None, Option(metavar="FILE", help="From train-encoder, in place of the default model's.")
    ] = None,
    descriptor: Annotated[Descriptor | None, Option(help="For --method paper. By default, hog.")] = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
) -> None:
    """Train a model on labelled drawings, or a folder a label. It needs no PyTorch."""
    if encoder and method is Method.paper:
        raise ValueError("--encoder: the paper's method has no encoder")
    if everyday and method is Method.paper:
        raise ValueError("--everyday: the paper's method has no prior")
    if descriptor and method is not Method.paper:
        raise ValueError("--descriptor: it is for --method paper")
    from inkbus.models.features.encoder import Encoder
    from inkbus.models.papers.li2013 import training as paper
    from inkbus.models.recognition import storage
    from inkbus.models.recognition.model import DEFAULT_FOLDER, Model
    from inkbus.models.training import pipeline, split
    from inkbus.models.training.corpus import read_corpus
    from inkbus.models.training.everyday import read_prior
    from inkbus.models.workers import Workers

    storage.check_destination(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    code = Encoder((encoder or DEFAULT_FOLDER / storage.ENCODER).read_bytes())
    with progress() as shown:
        data = split.read(paths, valid or (), extra or (), per_label, seed, shown, skip)
        if unknown:
            data = replace(data, unknown=read_corpus(unknown, split.MAX_HELD_OUT, on_skip=skip)[0])
        prior = read_prior(everyday, data.labels) if everyday else None
        if method is Method.paper:
            model, report = paper.train(data, descriptor or Descriptor.hog, seed, shown, Workers(scheduler))
        else:
            model, report = pipeline.train(data, code, seed, shown, Workers(scheduler))
    Model(replace(model.recogniser, prior=prior)).save(output)
    say(f"Wrote {output}: {len(model.labels)} labels. On the held-out drawings, which also calibrated it:")
    show(report)


def train_encoder(
    paths: Files,
    output: Annotated[Path, Option(metavar="FILE", help="The ONNX file to write.")],
    extra: Extra = None,
    per_label: PerLabel = 1000,
    epochs: Annotated[float, Option(min=0.001, help="Passes over the drawings.")] = 80,
    seed: Seed = 0,
    force: Annotated[bool, Option("--force", help="Replace a file that this command did not write.")] = False,
) -> None:
    """Learn a new encoder, with PyTorch. Run it again to resume from FILE.checkpoint."""
    outputs.check_replaceable(output, "train-encoder", force)
    if not force and output.name == "encoder.onnx" and output.with_name("model.json").exists():
        raise FileExistsError(f"{output} is a part of the model there; name another file, or add --force")
    if not (find_spec("torch") and find_spec("onnx")):
        raise ValueError("learning an encoder needs PyTorch; in the checkout, run: pip install '.[encoder]'")
    from onnx import ModelProto

    from inkbus.models.training.batches import Schedule
    from inkbus.models.training.corpus import read_corpus
    from inkbus.models.training.encoder import learn_encoder

    output.parent.mkdir(parents=True, exist_ok=True)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    with progress() as shown:
        corpus, labels = read_corpus(paths, per_label, extra or (), progress=shown, on_skip=skip)
        onnx = learn_encoder(corpus, labels, Schedule(epochs, seed), checkpoint, shown)
    # Protobuf messages merge when joined, and this one sets the producer's name.
    atomic.write(
        output, ModelProto(producer_name=outputs.signature("train-encoder")).SerializeToString() + onnx
    )
    say(f"Wrote {output}. Use it with: inkbus train --encoder {output} ...")
