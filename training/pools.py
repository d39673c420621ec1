"""Picks a photo of any kind, with stand-ins for the kinds that a clinic has too few of.

A network that saw only wounded feet would find a wound on every foot, and would pass a photo of
the floor as a healthy one.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from solewatch.analysis.grading import painted_out
from solewatch.analysis.networks import Window
from solewatch.analysis.outlining import SURVEY_PX
from solewatch.clinical.grades import DEEP
from training import augment, photos
from training.photos import NO_WOUND_SETS, WOUND_SETS, LabelledPhoto, Pixels, Pool, Split

Item = TypeVar("Item")

ENOUGH = 20
"""A pool with fewer photos is filled up to this many with stand-ins."""

_MOST_PAINTED_OUT = 0.3


@dataclass(frozen=True)
class StandIn:
    """A picture with no wound in it."""

    rgb: Pixels

    @property
    def mask(self) -> Pixels:
        return np.zeros(self.rgb.shape[:2], np.uint8)


Picture = LabelledPhoto | StandIn


class Pools:
    def __init__(self, data: Path, split: Split) -> None:
        self.photos = {pool: photos.load(data, pool, split) for pool in WOUND_SETS + NO_WOUND_SETS}

    @property
    def has_intact_feet(self) -> bool:
        return bool(self.photos[Pool.INTACT_FEET] or self._healable)

    def pick(self, rng: Generator, pool: Pool) -> Picture:
        """An intact foot needs `has_intact_feet`, or it may come with a wound in its mask."""
        real = self.photos[pool]
        index = rng.integers(len(real) if pool == Pool.WOUNDS else max(len(real), ENOUGH))
        if index < len(real):
            return real[index]
        if pool in WOUND_SETS or (pool != Pool.OBJECTS and not self.has_intact_feet):
            return self.pick(rng, Pool.WOUNDS)
        if pool == Pool.INTACT_SKIN:
            return self.pick(rng, Pool.INTACT_FEET)
        if pool == Pool.INTACT_FEET:
            return self._healed(rng) if self._healable else one_of(rng, real)
        if self.has_intact_feet and rng.random() < 0.3:
            return StandIn(_in_cold_colours(rng, self.pick(rng, Pool.INTACT_FEET).rgb))
        return StandIn(drawn_scene(rng))

    def _healed(self, rng: Generator) -> StandIn:
        photo = one_of(rng, self._healable)
        return StandIn(painted_out(photo.rgb, photo.mask > 0))

    @cached_property
    def _healable(self) -> list[LabelledPhoto]:
        """Around a deep wound, the rest of the foot may be far from healthy."""
        return [
            photo
            for photo in self.photos[Pool.WOUNDS]
            if (photo.grade or 0) < DEEP and np.mean(photo.mask > 0) < _MOST_PAINTED_OUT
        ]


def one_of(rng: Generator, items: list[Item]) -> Item:
    return items[rng.integers(len(items))]


def drawn_scene(rng: Generator, side: int = 256) -> Pixels:
    """Shapes, grained surfaces and lit, rounded things, in any colours. No skin."""
    scene = augment.clutter(rng, side).astype(np.float32)
    rows, columns = np.indices((side, side), np.float32)
    colour = rng.uniform(20, 255, 3)
    for _ in range(rng.choice([0, 1, 4, 14])):
        x, y = rng.uniform(0, side, 2)
        radius = side * rng.uniform(0.08, 0.3)
        reach = np.hypot(columns - x, (rows - y) * rng.uniform(0.7, 1.4)) / radius
        inside = reach < 1
        scene[inside] = (1.05 - 0.6 * reach[inside, None] ** 2) * (colour + rng.normal(0, 15, 3))
    for cells in (4, 16, 96):
        across = max(2, round(cells * augment.log_uniform(rng, 0.2, 2)))
        grain = rng.normal(1, augment.log_uniform(rng, 0.01, 0.2), (cells, across))
        scene *= cv2.resize(grain.astype(np.float32), (side, side))[..., None]
    return scene.clip(0, 255).astype(np.uint8)


def _in_cold_colours(rng: Generator, rgb: Pixels) -> Pixels:
    """A real camera's picture in hues that no skin has, or "no skin" would mean only "drawn"."""
    hsv = cv2.cvtColor(Window.whole(rgb).view(rgb, SURVEY_PX), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.integers(45, 125, dtype=np.uint16, size=1)) % 180
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
