"""Finds photos that look alike, by perceptual hash, and those among them that are one photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from training.photos import Pixels

_THUMBNAIL_PX = 32
# Among the public photos, a slight crop moves up to 8 bits, and different people first meet at 10.
_ALIKE_BITS = 8
# A halved and recompressed copy differs by up to 21 levels, and another shot by 47 or more.
_SAME_LEVELS = 24
_TURNS = range(8)


@dataclass(frozen=True)
class Likeness:
    first: int
    second: int
    turn: int
    """What `turned` must do to the second to match the first."""
    same: bool
    """One is a copy of the other: perhaps smaller, compressed again, turned or mirrored."""


def thumbnail(picture: Pixels) -> Pixels:
    return cv2.resize(picture, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)


def turned(picture: Pixels, turn: int) -> Pixels:
    return np.rot90(picture[:, :: -1 if turn >= 4 else 1], turn % 4)


def pairs(thumbnails: Sequence[Pixels]) -> Iterator[Likeness]:
    """The hash alone would take one foot at two visits for one photo, so the pixels must agree."""
    hashes = np.array([[_hash(turned(it, turn)) for turn in _TURNS] for it in thumbnails])
    for second in range(1, len(hashes)):
        apart = np.bitwise_count(hashes[second, :, None] ^ hashes[:second, 0])
        for first in np.flatnonzero(apart.min(axis=0) <= _ALIKE_BITS):
            turn = int(apart[:, first].argmin())
            gap = np.abs(thumbnails[first].astype(int) - turned(thumbnails[second], turn)).max()
            yield Likeness(int(first), second, turn, same=bool(gap <= _SAME_LEVELS))


def _hash(small: Pixels) -> np.uint64:
    """pHash: which of the 64 lowest frequencies are above their median."""
    grey: NDArray[np.float32] = small.mean(axis=2, dtype=np.float32)
    lowest = cv2.dct(grey)[:8, :8]
    return np.packbits(lowest > np.median(lowest)).view(np.uint64)[0]
