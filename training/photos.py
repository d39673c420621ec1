"""The public photo sets, and which part of each is for training, tuning and reporting."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
Split = Literal["train", "tune", "test"]

WOUND_SETS = ("fuseg", "medetec/feet", "medetec/pressure")
NO_WOUND_SETS = ("no-wound/feet", "no-wound/skin", "no-wound/objects")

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

    @cached_property
    def rgb(self) -> Pixels:
        return np.asarray(Image.open(self.path).convert("RGB"))

    @cached_property
    def mask(self) -> Pixels:
        """The label of each pixel; all zero for a photo with no wound."""
        if self.mask_path is None:
            return np.zeros(self.rgb.shape[:2], np.uint8)
        return np.asarray(Image.open(self.mask_path).convert("L"))


def load(data: Path, name: str, split: Split) -> list[LabelledPhoto]:
    """One split of a set in `WOUND_SETS` or `NO_WOUND_SETS`, or of `tissue`."""
    if name == "tissue":
        return _read_folder(data / name / ("val" if split == "tune" else split))
    if name == "fuseg" and split == "test":
        return _read_folder(data / "fuseg/test")
    folder = data / ("fuseg/train" if name == "fuseg" else name)
    return [photo for photo in _read_folder(folder) if _split_of(name, photo.path.stem) == split]


def as_jpeg(rgb: ArrayLike, quality: int = 95) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(np.asarray(rgb).astype(np.uint8)).save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def _read_folder(folder: Path) -> list[LabelledPhoto]:
    if not folder.is_dir():
        raise FileNotFoundError(f"No photo folder at {folder}")
    if not (folder / "masks").is_dir():
        return [LabelledPhoto(path) for path in sorted(folder.iterdir())]
    return [
        LabelledPhoto(path, folder / "masks" / f"{path.stem}.png")
        for path in sorted((folder / "images").iterdir())
    ]


def _split_of(name: str, stem: str) -> Split:
    if name in ("no-wound/objects", "no-wound/feet"):
        return next((split for key, split in _HELD_OUT.items() if stem.startswith(key)), "train")
    tenth = hashlib.sha256(stem.encode()).digest()[0] % 10
    if tenth == 0:
        return "tune"
    return "test" if tenth >= 8 and name != "fuseg" else "train"
