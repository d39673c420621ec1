"""A score with its 95% bootstrap interval."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RESAMPLES = 1000


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    interval: tuple[float, float]
    count: int


def figure(
    name: str,
    rows: ArrayLike,
    statistic: Callable[[NDArray[Any]], Any] = np.mean,
    groups: Sequence[Hashable] | None = None,
) -> Figure:
    """Rows of one group are resampled together. With no rows, the value is NaN."""
    rows = np.asarray(rows, float)
    if not len(rows):
        return Figure(name, np.nan, (np.nan, np.nan), 0)
    keys = np.asarray(groups or range(len(rows)))
    members = [np.flatnonzero(keys == key) for key in np.unique(keys)]
    draws = np.random.default_rng(0).integers(len(members), size=(_RESAMPLES, len(members)))
    resampled = [statistic(rows[np.concatenate([members[i] for i in draw])]) for draw in draws]
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Figure(name, float(statistic(rows)), (float(low), float(high)), len(rows))


def overlap(found: NDArray[np.bool_], truth: NDArray[np.bool_]) -> tuple[int, int, int]:
    """The pixels in both, in `found` and in `truth`."""
    return int((found & truth).sum()), int(found.sum()), int(truth.sum())


def dice(overlaps: ArrayLike) -> float:
    """Of one `overlap`, or pooled over several. Two empty masks agree fully."""
    both, found, truth = np.reshape(overlaps, (-1, 3)).sum(axis=0)
    return float(2 * both / (found + truth)) if found + truth else 1.0
