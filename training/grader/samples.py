"""An endless stream of the two things that the grader sees: wound crops and whole frames.

Each comes with the classes that it may belong to, since an ungraded wound fits several.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from solewatch.analysis.grading import VIEW_PX, WORST_GRADE, crop_around
from solewatch.analysis.networks import Window, resized
from solewatch.clinical.grades import DEEP
from solewatch.errors import SetupError
from training import augment, dataset
from training.augment import log_uniform
from training.grader.labels import GradedCrop
from training.grader.network import Frame
from training.photos import WOUND_SETS, LabelledPhoto, Pixels, Pool
from training.pools import Pools, one_of

Sample = tuple[Pixels, Sequence[int]]

_BLACK_LEVEL = 70
# Severe wounds are drawn more often, since missing one costs more than a false alarm.
_SEVERE_ODDS = 1.8
# A smaller patch is a few pixels at this size, and is the segmenter's to find.
_LEAST_BLACKENED = 0.02


class Samples:
    def __init__(self, data: Path, crops: list[GradedCrop]) -> None:
        self._by_grade = {
            grade: [crop.photo for crop in crops if crop.grade == grade]
            for grade in sorted({crop.grade for crop in crops})
        }
        self._pools = Pools(data, "train")
        if max(self._by_grade) < DEEP:
            raise SetupError(
                f"A grader needs photos of grade {DEEP} or worse, and {data} has none to train on. "
                "Without them it could never raise an urgent alert."
            )
        if 0 not in self._by_grade and not self._pools.has_intact_feet:
            raise SetupError(
                f"A grader needs grade 0, intact feet or masks of shallow wounds, and {data} has "
                "none. Without them it would give every healthy foot an ulcer's grade."
            )
        self._outlined = [
            [photo for photo in self._pools.photos[pool] if photo.mask.any()] for pool in WOUND_SETS
        ]
        self._slightly_wounded = [
            photo
            for photo in self._outlined[0]
            if _wounds(photo).span < 0.09 * max(photo.mask.shape) and (photo.grade or 0) < DEEP
        ]
        self._shares = {
            self._graded: 0.62,
            # The public grades follow a wound's colour. A clinic's need not.
            self._ungraded_wound: 0 if dataset.is_imported(data) else 0.08,
            self._intact: 0.18 if self._pools.has_intact_feet else 0,
            self._repainted_frame: 0.12 if self._slightly_wounded else 0,
        }

    def draw(self, rng: Generator) -> Sample:
        kinds, shares = list(self._shares), np.array(list(self._shares.values()))
        rgb, classes = kinds[rng.choice(len(kinds), p=shares / shares.sum())](rng)
        if rng.random() < 0.2:  # a small or soft photo
            side = int(log_uniform(rng, 64, VIEW_PX))
            rgb = resized(resized(rgb, side, side), VIEW_PX, VIEW_PX)
        return augment.degrade(rng, augment.relight_gently(rng, rgb)), classes

    def _graded(self, rng: Generator) -> Sample:
        odds = np.where(np.array(list(self._by_grade)) >= DEEP, _SEVERE_ODDS, 1)
        grade = int(rng.choice(list(self._by_grade), p=odds / odds.sum()))
        crop = one_of(rng, self._by_grade[grade]).rgb
        return _by_marker(rng, _framed(rng, crop, 0.6, 1.3)), [grade]

    def _ungraded_wound(self, rng: Generator) -> Sample:
        photo = one_of(rng, self._outlined[rng.choice(3, p=(0.72, 0.1, 0.18))])
        rings, _ = cv2.findContours(photo.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        largest = Window(*cv2.boundingRect(max(rings, key=cv2.contourArea)))
        near = crop_around(largest, Window.whole(photo.rgb)).slices
        crop = photo.rgb[near]
        grades = _possible_grades(crop[photo.mask[near] > 0])
        return _by_marker(rng, _framed(rng, crop, 0.55, 1.2)), grades

    def _intact(self, rng: Generator) -> Sample:
        pool, closest = (Pool.INTACT_SKIN, 0.6) if rng.random() < 0.35 else (Pool.INTACT_FEET, 0.3)
        rgb = _framed(rng, self._pools.pick(rng, pool).rgb, closest, 1.1)
        if pool is Pool.INTACT_FEET and rng.random() < 0.4:
            rgb = augment.dress(rng, rgb)
        if pool is Pool.INTACT_FEET and rng.random() < 0.4:
            size = int(log_uniform(rng, 12, 44))
            piece = augment.cut_out(rng, self._pools.pick(rng, Pool.OBJECTS).rgb, size)
            rgb = augment.paste(rng, rgb, augment.skin_coloured(rgb).astype(np.uint8), *piece)
        return _perhaps_blackened(rng, rgb, np.zeros(rgb.shape[:2], np.uint8))

    def _repainted_frame(self, rng: Generator) -> Sample:
        """A foot in a clinic, with its small ulcer painted out."""
        photo = one_of(rng, self._slightly_wounded)
        frame, wound = Window.whole(photo.rgb), _wounds(photo)
        rgb = photo.rgb.copy()
        near = wound.widened(1, frame).slices
        hole = cv2.dilate(photo.mask[near], np.ones((7, 7), np.uint8))
        rgb[near] = cv2.inpaint(rgb[near], hole, 2, cv2.INPAINT_TELEA)
        around = wound.widened(log_uniform(rng, 3.5, 12), frame).slices
        rgb, mask = (resized(plane[around], VIEW_PX, VIEW_PX) for plane in (rgb, photo.mask))
        rgb, classes = _perhaps_blackened(rng, rgb, mask)
        return _framed(rng, rgb, 1, 1.05, drift=0), classes


def _perhaps_blackened(rng: Generator, intact: Pixels, where: Pixels) -> Sample:
    rgb, dead = augment.blacken(rng, intact, where)
    if rng.random() < 0.5 and np.mean(dead > 127) > _LEAST_BLACKENED:
        frame = Frame.BLACKENED
    else:
        rgb, dead, frame = intact, np.zeros_like(dead), Frame.INTACT
    if rng.random() < 0.4:
        card = augment.marker_card(rng, int(log_uniform(rng, 18, 80)))
        rgb = augment.paste(rng, rgb, dead, *card)
    return rgb, [frame]


def _by_marker(rng: Generator, crop: Pixels) -> Pixels:
    """Now and then a marker, whose black is no necrosis, reaches in from the crop's edge."""
    if rng.random() > 0.15:
        return crop
    pad = VIEW_PX // 2
    wound = np.pad(np.ones((pad, pad), np.uint8), pad + pad // 2)
    card = augment.marker_card(rng, int(log_uniform(rng, 50, 115)))
    padded = np.pad(crop, ((pad, pad), (pad, pad), (0, 0)))
    return augment.paste(rng, padded, wound, *card)[pad:-pad, pad:-pad]


def _possible_grades(bed: Pixels) -> range:
    """An outlined wound is open. The graded crops go from a red bed through slough to black."""
    black = np.mean(bed.max(axis=1) < _BLACK_LEVEL)
    red = np.mean(bed[:, 0] > 1.4 * bed[:, 1])
    lowest = 3 if black > 0.4 else 2 if red < 0.25 else 1
    return range(lowest, 3 if black < 0.08 else WORST_GRADE + 1)


def _wounds(photo: LabelledPhoto) -> Window:
    return Window(*cv2.boundingRect(photo.mask))


def _framed(rng: Generator, rgb: Pixels, low: float, high: float, drift: float = 0.08) -> Pixels:
    """A view that spans between `low` and `high` of the picture, which is first made square."""
    side = round(VIEW_PX / log_uniform(rng, low, high))
    square = resized(rgb, side, side)
    x, y = side * (0.5 + rng.uniform(-drift, drift, 2))
    return augment.view(rng, square, square[..., 0], (x, y), VIEW_PX, VIEW_PX)[0]
