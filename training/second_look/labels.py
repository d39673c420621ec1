"""What each photo is known to show, and whose it is."""

import csv
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from pathlib import Path

from solewatch.analysis.grading import GANGRENE, SEVERE
from solewatch.cli.demo.drawing import foot_photo
from training import dataset, photos
from training.dataset import Entry
from training.grader import labels as graded
from training.photos import ImportedPhoto, LabelledPhoto, Pool, Split

TABLE = Path(__file__).with_name("labels.csv")
CLOSE_UPS = "wagner"
FOLDS = 9
"""One for each person with gangrene in the public photos."""

# Each photo costs a pass of the backbone, and those of one large set are much alike.
_MOST_PER_POOL = 360
_TONES = ("fair", "olive", "brown", "dark")

Oval = tuple[int, ...]
"""Left, top, right and bottom, in percent of the photo."""


class Label(StrEnum):
    GANGRENE = "gangrene"
    ESCHAR = "eschar"
    UNSURE = "unsure"
    NO_GANGRENE = "no gangrene"
    INTACT = "intact"
    VARNISH = "nail varnish"
    NO_FOOT = "no foot"


HEALTHY = (Label.INTACT, Label.VARNISH)

_POOL_LABELS = {
    **dict.fromkeys(photos.WOUND_SETS, Label.NO_GANGRENE),
    Pool.INTACT_FEET: Label.INTACT,
    Pool.INTACT_SKIN: Label.INTACT,
    Pool.OBJECTS: Label.NO_FOOT,
}


@dataclass(frozen=True)
class Case:
    photo: LabelledPhoto
    label: Label
    person: str
    source: str
    """Its folder. Sampling evens the sources out, so that a large one does not drown the rest."""
    ovals: tuple[Oval, ...] = ()
    """Around the gangrene. With none, it is the dark part of the mask, or else of the limb."""

    @property
    def fold(self) -> int:
        kind, _, number = self.person.rpartition("-")
        if kind == Label.GANGRENE:
            return int(number) % FOLDS
        return hashlib.sha256(self.person.encode()).digest()[0] % FOLDS


def load(data: Path, drawings: Path) -> list[Case]:
    """The photos to train on. No tuning or test split is among them.

    The demo's drawn feet join the public photos, as files in `drawings`.
    """
    if dataset.is_imported(data):
        return imported(data, "train")
    cases = {
        photo.path: Case(_uncached(photo.path), label, _person_of(photo, pool), pool)
        for pool, label in _POOL_LABELS.items()
        for photo in photos.load(data, pool, "train")[:_MOST_PER_POOL]
    }
    held_out = {
        photo.path
        for pool in _POOL_LABELS
        for split in ("tune", "test")
        for photo in photos.load(data, pool, split)
    }
    cases |= {case.photo.path: case for case in listed(data) if case.photo.path not in held_out}
    return [*cases.values(), *close_ups(data), *_drawn_feet(drawings)]


def imported(data: Path, split: Split) -> list[Case]:
    return [
        Case(photos.of_entry(data, entry), _label_of(entry), str(entry.group), str(entry.shows))
        for entry in dataset.read(data)
        if entry.split == split
    ]


def listed(data: Path) -> list[Case]:
    """The public photos that `TABLE` labels."""
    return [
        Case(
            _uncached(data / row["file"]),
            Label(row["label"]),
            row["person"],
            "/".join(row["file"].split("/")[:2]).removesuffix("/train"),
            tuple(tuple(map(int, oval.split())) for oval in row["ovals"].split(";") if oval),
        )
        for row in csv.DictReader(TABLE.read_text().splitlines())
    ]


def close_ups(data: Path) -> list[Case]:
    """The graded crops, which teach that a wound that fills the frame is on a foot."""
    return [
        Case(ImportedPhoto(crop.photo.path), Label.UNSURE, f"crop-{crop.group}", CLOSE_UPS)
        for crop in graded.load(data)
    ]


def _drawn_feet(folder: Path) -> Iterator[Case]:
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (tone, area_cm2, slough) in enumerate(product(_TONES, (0, 2, 7), (0, 0.6))):
        path = folder / f"{seed}.jpg"
        if not path.exists():
            path.write_bytes(foot_photo(area_cm2, tone=tone, slough=slough, seed=seed))
        label = Label.NO_GANGRENE if area_cm2 else Label.INTACT
        yield Case(_uncached(path), label, f"drawn-{seed}", "drawn")


def _uncached(path: Path) -> LabelledPhoto:
    mask = path.parents[1] / "masks" / f"{path.stem}.png"
    return ImportedPhoto(path, mask if path.parent.name == "images" else None)


def _person_of(photo: LabelledPhoto, pool: Pool) -> str:
    """Intact feet are named for their person, and produce for its kind."""
    stem = photo.path.stem
    return {Pool.INTACT_FEET: stem.split("-")[0], Pool.OBJECTS: stem.split("_")[0]}.get(pool, stem)


def _label_of(entry: Entry) -> Label:
    if entry.shows == "no skin":
        return Label.NO_FOOT
    if (entry.grade or 0) >= GANGRENE:
        return Label.GANGRENE
    if entry.shows == "no wound":
        return Label.INTACT
    return Label.UNSURE if entry.grade in (None, SEVERE) else Label.NO_GANGRENE
