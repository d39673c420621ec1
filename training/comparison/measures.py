"""What is measured of each method."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.outlining import WoundMap
from training import photos
from training.photos import Pixels, Pool, Split
from training.scoring.figures import Figure, dice, figure, overlap

Key = TypeVar("Key")
Method = Callable[[Pixels, NDArray[np.bool_]], WoundMap]
"""From a photo, and the pixels to leave out, to its wounds."""

_TIMING_ROUNDS = 9


@dataclass(frozen=True)
class Scores:
    """IoU, precision and recall pool the pixels of all photos. None stands for 0 ÷ 0."""

    dice: Figure
    pooled_dice: float
    iou: float | None
    precision: float | None
    recall: float | None
    close_up_dice: Figure
    false_wounds: int
    objects: int


def score(method: Method, data: Path, split: Split) -> Scores:
    """The skin output is ignored: the papers have none, and it would hide false wounds."""

    def overlaps(*pools: Pool) -> list[tuple[int, int, int]]:
        return [
            overlap(method(photo.rgb, np.zeros(photo.mask.shape, bool)).logits > 0, photo.mask > 0)
            for pool in pools
            for photo in photos.load(data, pool, split)
        ]

    wounds, objects = overlaps(Pool.WOUNDS), overlaps(Pool.OBJECTS)
    close_ups = overlaps(Pool.FOOT_CLOSE_UPS, Pool.PRESSURE_SORES)
    groups = photos.groups_of(photos.load(data, Pool.WOUNDS, split))
    both, found, truth = np.sum(wounds, axis=0)
    return Scores(
        dice=figure("Dice", list(map(dice, wounds)), groups=groups),
        pooled_dice=dice(wounds),
        iou=_ratio(both, found + truth - both),
        precision=_ratio(both, found),
        recall=_ratio(both, truth),
        close_up_dice=figure("Close-up Dice", list(map(dice, close_ups))),
        false_wounds=sum(marked > 0 for _, marked, _ in objects),
        objects=len(objects),
    )


def milliseconds(jobs: Mapping[Key, Callable[[], object]]) -> dict[Key, float]:
    """Median CPU time. The jobs take turns, so that a busy spell slows them all alike."""
    seconds: dict[Key, list[float]] = {key: [] for key in jobs}
    for _ in range(_TIMING_ROUNDS):
        for key, job in jobs.items():
            started = time.process_time()
            job()
            seconds[key].append(time.process_time() - started)
    return {key: 1000 * float(np.median(taken)) for key, taken in seconds.items()}


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
