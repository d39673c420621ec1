"""The photos that training draws on, from the public sets or from a clinic's imported one."""

import hashlib
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from training import dataset
from training.dataset import Entry, Shows
from training.dataset import Split as Split

Pixels = NDArray[np.uint8]


class Pool(StrEnum):
    """A kind of photo. Its value is its folder among the public sets."""

    WOUNDS = "fuseg"
    FOOT_CLOSE_UPS = "medetec/feet"
    PRESSURE_SORES = "medetec/pressure"
    INTACT_FEET = "no-wound/feet"
    INTACT_SKIN = "no-wound/skin"
    OBJECTS = "no-wound/objects"
    TISSUE = "tissue"


WOUND_SETS = (Pool.WOUNDS, Pool.FOOT_CLOSE_UPS, Pool.PRESSURE_SORES)
OTHER_CLINIC = "wsnet"
"""Never trained on. It is too small to split, so tuning and testing both see all of it."""
NO_WOUND_SETS = (Pool.INTACT_FEET, Pool.INTACT_SKIN, Pool.OBJECTS)

_IMPORTED_POOLS: dict[Shows | None, Pool] = {
    "wound": Pool.WOUNDS,
    "no wound": Pool.INTACT_FEET,
    "no skin": Pool.OBJECTS,
}
# Whole kinds and whole people are held out, so that a score says something about new ones.
_HELD_OUT: dict[str, Split] = {
    "Plum": "tune",
    "Nectarine": "test",
    "Red-Bell-Pepper": "test",
    "subject13": "tune",
    "subject14": "test",
    "subject16": "test",
    "subject17": "test",
}


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    mask_path: Path | None = None
    grade: int | None = None
    group: str | None = None

    @cached_property
    def rgb(self) -> Pixels:
        return _pixels(self.path, "RGB")

    @cached_property
    def mask(self) -> Pixels:
        return self._mask(_pixels)

    def _mask(self, read: Callable[[Path, str], Pixels]) -> Pixels:
        """The label of each pixel; all zero for a photo with no wound."""
        if self.mask_path is None:
            return np.zeros(self.rgb.shape[:2], np.uint8)
        return read(self.mask_path, "L")


class ImportedPhoto(LabelledPhoto):
    """Keeps no pixels of its own, since a clinic may have more than memory holds."""

    @property
    def rgb(self) -> Pixels:
        return _recent_pixels(self.path, "RGB")

    @property
    def mask(self) -> Pixels:
        return self._mask(_recent_pixels)


def load(data: Path, name: str, split: Split) -> list[LabelledPhoto]:
    """One split of a `Pool`. An imported data set may have no photos of that kind."""
    if name == Pool.TISSUE:
        return _read_folder(data / name / ("val" if split == "tune" else split))
    if dataset.is_imported(data):
        return [
            of_entry(data, entry)
            for entry in dataset.read(data)
            if entry.split == split and _IMPORTED_POOLS.get(entry.shows) == name
        ]
    if name == OTHER_CLINIC:
        return [] if split == "train" else _read_folder(data / name)
    if name == Pool.WOUNDS and split == "test":
        return _read_folder(data / name / "test")
    folder = data / name / "train" if name == Pool.WOUNDS else data / name
    return [photo for photo in _read_folder(folder) if _split_of(name, photo.path.stem) == split]


def of_entry(data: Path, entry: Entry) -> LabelledPhoto:
    mask = dataset.mask_path(data, entry.name) if entry.shows == "wound" else None
    return ImportedPhoto(dataset.image_path(data, entry.name), mask, entry.grade, str(entry.group))


def groups_of(photos: Iterable[LabelledPhoto]) -> list[str]:
    """Each photo's group, for resampling. Empty for the public sets, which name no patients."""
    return [photo.group for photo in photos if photo.group]


def as_jpeg(rgb: ArrayLike, quality: int = 95) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(np.asarray(rgb).astype(np.uint8)).save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def _pixels(path: Path, mode: str) -> Pixels:
    return np.asarray(Image.open(path).convert(mode))


_recent_pixels = lru_cache(maxsize=128)(_pixels)


def _read_folder(folder: Path) -> list[LabelledPhoto]:
    if not folder.is_dir():
        raise FileNotFoundError(
            f"No photo folder at {folder}. docs/training.md says what goes there."
        )
    if not (folder / "masks").is_dir():
        return [LabelledPhoto(path) for path in sorted(folder.iterdir())]
    return [
        LabelledPhoto(path, folder / "masks" / f"{path.stem}.png")
        for path in sorted((folder / "images").iterdir())
    ]


def _split_of(name: str, stem: str) -> Split:
    if name in (Pool.OBJECTS, Pool.INTACT_FEET):
        return next((split for key, split in _HELD_OUT.items() if stem.startswith(key)), "train")
    tenth = hashlib.sha256(stem.encode()).digest()[0] % 10
    if tenth == 0:
        return "tune"
    return "test" if tenth >= 8 and name != Pool.WOUNDS else "train"
