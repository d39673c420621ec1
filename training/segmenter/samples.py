"""An endless stream of training crops, like the two views that the analysis takes."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from solewatch.analysis.outlining import SURVEY_PX
from solewatch.errors import SetupError
from training import augment
from training.augment import log_uniform
from training.photos import Pixels, Pool
from training.pools import Picture, Pools

CROP_PX = 192
_SHARES: dict[str, float] = {
    Pool.WOUNDS: 0.68,
    Pool.FOOT_CLOSE_UPS: 0.07,
    Pool.PRESSURE_SORES: 0.12,
    Pool.INTACT_FEET: 0.04,
    Pool.INTACT_SKIN: 0.025,
    Pool.OBJECTS: 0.055,
    "clutter": 0.01,
}
_LEAST_DONOR_PX = 400
_BLACKENED: dict[str, float] = {Pool.INTACT_FEET: 0.35, Pool.INTACT_SKIN: 0.15}


class Samples:
    def __init__(self, data: Path) -> None:
        self._pools = Pools(data, "train")
        if not self._pools.photos[Pool.WOUNDS]:
            raise SetupError(f"A segmenter needs photos with a wound's mask, and {data} has none.")

    def draw(self, rng: Generator, side: int) -> tuple[Pixels, Pixels, bool]:
        """A crop, its wound mask (0-255) and whether its photo shows skin."""
        name = str(rng.choice(list(_SHARES), p=list(_SHARES.values())))
        if name == "clutter":
            rgb, mask = augment.clutter(rng, side), np.zeros((side, side), np.uint8)
        else:
            photo = self._pools.pick(rng, Pool(name))
            rgb, mask = augment.view(rng, photo.rgb, photo.mask, *_framing(rng, photo, side), side)
        if name == Pool.OBJECTS:
            rgb = augment.recolour(rng, rgb)
        if rng.random() < (0.03 if mask.any() else _BLACKENED.get(name, 0)):
            rgb, dead = augment.blacken(rng, rgb, mask)
            mask = np.maximum(mask, dead)
        shows_skin = name not in ("clutter", Pool.OBJECTS)
        if shows_skin and rng.random() < (0.1 if mask.any() else 0.35):
            donor = self._pools.pick(rng, Pool.WOUNDS)
            if np.count_nonzero(donor.mask) > _LEAST_DONOR_PX:
                rgb, mask = augment.transplant(rng, rgb, mask, donor.rgb, donor.mask)
        if rng.random() < (0.35 if side > CROP_PX else 0.08):
            rgb, mask = augment.from_further_off(rng, rgb, mask)
        if rng.random() < (0.3 if mask.any() else 0.45):
            produce = self._pools.pick(rng, Pool.OBJECTS).rgb
            size = int(log_uniform(rng, 20, 110))
            rgb = augment.paste(rng, rgb, mask, *augment.cut_out(rng, produce, size))
        if rng.random() < 0.12:
            size = int(log_uniform(rng, 24, 120))
            rgb = augment.paste(rng, rgb, mask, *augment.marker_card(rng, size))
        rgb = augment.degrade(rng, augment.relight(rng, rgb, mask))
        return rgb, mask, shows_skin


def _framing(rng: Generator, photo: Picture, side: int) -> tuple[tuple[float, float], float]:
    """The centre and width, in the photo's pixels, of a survey view or a close view."""
    height, width = photo.mask.shape
    survey_span = side * max(height, width) / SURVEY_PX * log_uniform(rng, 0.65, 1.55)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(photo.mask)
    if side > CROP_PX:
        return (width * rng.uniform(0.35, 0.65), height * rng.uniform(0.35, 0.65)), survey_span
    kind = rng.random()
    if len(boxes) == 1 or kind < 0.12:
        anywhere = (width * rng.uniform(0.15, 0.85), height * rng.uniform(0.15, 0.85))
        return anywhere, survey_span * (log_uniform(rng, 0.25, 1) if rng.random() < 0.3 else 1)
    odds = np.sqrt(boxes[1:, cv2.CC_STAT_AREA])
    left, top, box_width, box_height, _ = rng.choice(boxes[1:], p=odds / odds.sum())
    if kind < 0.4:
        span, drift = survey_span, 0.38
    else:
        span = (max(box_width, box_height) + 0.05 * max(height, width)) * log_uniform(
            rng, 1.05, 2.4
        )
        span, drift = min(span, 1.5 * max(height, width)), 0.14
    shift_x, shift_y = rng.uniform(-drift, drift, 2) * span
    return (left + box_width / 2 + shift_x, top + box_height / 2 + shift_y), span
