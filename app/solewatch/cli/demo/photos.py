"""Where the demo's photos come from: drawings, or a folder of the user's."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from solewatch.analysis.photo import MAX_BYTES, inspect
from solewatch.cli.batch import files_in
from solewatch.cli.demo.cast import PHOTO_COUNT, STORIES
from solewatch.cli.demo.drawing import foot_photo
from solewatch.errors import Problem, SetupError


def drawn() -> Iterator[bytes]:
    """One for each visit, in the order of the stories."""
    feet = [(story.tone, foot) for story in STORIES for foot in story.feet]
    for seed, (tone, foot) in enumerate(feet):
        for visit in foot.visits:
            yield foot_photo(
                visit.area_cm2,
                side=foot.side,
                site=foot.site,
                tone=tone,
                slough=visit.slough,
                inflamed="spreading_redness" in visit.red_flags,
                marker=foot.has_ulcer,
                seed=seed,
                visit=visit.days_ago,
            )


def from_folder(folder: Path) -> Iterator[bytes]:
    """In order of name, and round again if there are too few. A bad file is refused at once."""
    files = files_in([folder])[:PHOTO_COUNT]
    if files == [folder]:
        raise SetupError(f"There are no JPEG, PNG, WebP, AVIF or HEIC photos in {folder}.")
    for file in files:
        _read(file)
    return map(_read, cycle(files))


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            photo = opened.read(MAX_BYTES + 1)  # enough for a larger file to be refused
        inspect(photo)
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
    except Problem as problem:
        raise SetupError(f"Cannot use {file}: {problem}") from None
    return photo
