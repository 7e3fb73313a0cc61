"""`inkbus index`"""

import sys
import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from inkbus.cli.arguments import Scheduler
from inkbus.cli.output import progress, say
from inkbus.cli.skipping import skip


def index(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Photos, drawings and SVG icons, or folders of them.")
    ],
    output: Annotated[Path, Option(metavar="DIR", help="The index folder to write or update.")],
    method: Annotated[
        Literal["default", "paper"] | None, Option(help="How photos are ranked. An index keeps its method.")
    ] = None,
    pictures: Annotated[
        Literal["auto", "photos", "drawings"], Option(help="What pictures are. By default each is judged.")
    ] = "auto",
    photo_model: Annotated[
        str | None,
        Option(
            metavar="DIR",
            help="The SigLIP model that tells what photos show: a folder, a name on the Hugging Face hub, or "
            "`none`. By default, the index's own, or the usual one if the extra `photos` is installed.",
        ),
    ] = None,
    prune: Annotated[
        bool, Option("--prune", help="Drop all that these paths do not hold now, such as other sources.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Add these files to an index. Run it again to update or mend it, or to go on after an interruption."""
    from inkbus.models.photos.photo_model import DEFAULT_PHOTO_MODEL, is_installed
    from inkbus.models.retrieval.build import PhotoModelWish, build
    from inkbus.models.workers import Workers

    if photo_model is None:
        wish = PhotoModelWish(DEFAULT_PHOTO_MODEL if is_installed() else None)
    else:
        wish = PhotoModelWish(None if photo_model == "none" else photo_model, insist=True)
    start = time.monotonic()
    advertise = photo_model is None and not is_installed() and not _has_photos(output)
    with progress() as shown:
        workers = Workers(scheduler)
        changes = build(paths, output, method, pictures, workers, shown, skip, photo_model=wish, prune=prune)
    counts = ", ".join(
        f"{count} {name}"
        for name, count in changes._asdict().items()
        if name != "items" and (count or name not in ("kept", "mended"))
    )
    say(f"{output}: {changes.items} items, after {time.monotonic() - start:.1f} s. Files: {counts}.")
    if changes.kept:
        say("The kept files lie under other paths, or in folders that are empty or gone. --prune drops them.")
    if advertise:
        _advertise(output)


def _has_photos(folder: Path) -> bool:
    from inkbus.models.retrieval import IndexFolderError, summary

    try:
        return "photo" in summary(folder).kinds
    except IndexFolderError:
        return False


def _advertise(folder: Path) -> None:
    """Once for an index: when it gets its first photos."""
    from inkbus.models.photos.photo_model import INSTALL
    from inkbus.models.retrieval.folder import read_manifest

    if _has_photos(folder) and read_manifest(folder).method == "default":
        print(
            "inkbus: these photos are found by their outlines alone. With the extra `photos`, a pretrained "
            f"model also tells what they show, which finds far more. Run {INSTALL}, and index them "
            "into a new folder.",
            file=sys.stderr,
        )
