"""An endless stream of the two things that the grader sees: wound crops and whole frames.

Each comes with the range of grades that it may have, since only the graded crops have just one.
"""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from solewatch.analysis.grading import VIEW_PX, WORST_GRADE
from solewatch.analysis.networks import Window, resized
from training import augment, photos
from training.augment import log_uniform
from training.grader.labels import GradedCrop, grades_of
from training.photos import LabelledPhoto, Pixels

Sample = tuple[Pixels, range]

_INTACT = range(1)
_BLACK_LEVEL = 60


class Samples:
    def __init__(self, data: Path, crops: list[GradedCrop]) -> None:
        self._by_grade = {
            grade: [crop.photo for crop in crops if crop.grade == grade]
            for grade in grades_of(crops)
        }
        self._skin = photos.load(data, "no-wound/skin", "train")
        self._feet = photos.load(data, "no-wound/feet", "train")
        self._outlined = [
            [photo for photo in photos.load(data, name, "train") if photo.mask.any()]
            for name in photos.WOUND_SETS
        ]
        self._slightly_wounded = [
            photo
            for photo in self._outlined[0]
            if _wounds(photo).span < 0.09 * max(photo.mask.shape)
        ]

    def draw(self, rng: Generator) -> Sample:
        kinds = (self._graded, self._ungraded_wound, self._intact, self._repainted_frame)
        rgb, grades = kinds[rng.choice(len(kinds), p=(0.68, 0.1, 0.07, 0.15))](rng)
        if rng.random() < 0.2:  # a small wound's crop holds few pixels
            side = int(log_uniform(rng, 48, VIEW_PX))
            rgb = resized(resized(rgb, side, side), VIEW_PX, VIEW_PX)
        # Colour carries much of a grade, so the change of light is halved.
        rgb = cv2.addWeighted(rgb, 0.5, augment.relight(rng, rgb), 0.5, 0)
        return augment.degrade(rng, rgb), grades

    def _graded(self, rng: Generator) -> Sample:
        grade = int(rng.choice(list(self._by_grade)))
        return _framed(rng, _pick(rng, self._by_grade[grade]).rgb, 0.6, 1.3), range(
            grade, grade + 1
        )

    def _ungraded_wound(self, rng: Generator) -> Sample:
        """An outlined wound is open, and how much of it is black narrows its grade."""
        photo = _pick(rng, self._outlined[rng.choice(3, p=(0.6, 0.15, 0.25))])
        black = np.mean(photo.rgb[photo.mask > 0].max(axis=1) < _BLACK_LEVEL)
        grades = range(3 if black > 0.45 else 1, 3 if black < 0.05 else WORST_GRADE + 1)
        window = _wounds(photo).widened(1.3, Window.whole(photo.rgb))
        return _framed(rng, photo.rgb[window.slices], 0.8, 1.15), grades

    def _intact(self, rng: Generator) -> Sample:
        if rng.random() < 0.45:
            return _framed(rng, _pick(rng, self._skin).rgb, 0.6, 1.3), _INTACT
        return _framed(rng, _pick(rng, self._feet).rgb, 0.3, 1.1), _INTACT

    def _repainted_frame(self, rng: Generator) -> Sample:
        """A foot whose small ulcer is painted out or, half the time, covered with necrosis."""
        photo = _pick(rng, self._slightly_wounded)
        frame, wound = Window.whole(photo.rgb), _wounds(photo)
        rgb, grades = photo.rgb.copy(), _INTACT
        near = wound.widened(1, frame).slices
        hole = cv2.dilate(photo.mask[near], np.ones((7, 7), np.uint8))
        rgb[near] = cv2.inpaint(rgb[near], hole, 2, cv2.INPAINT_TELEA)
        necrotic = [grade for grade in self._by_grade if grade >= 3]
        if necrotic and rng.random() < 0.45:
            grade = int(rng.choice(necrotic))
            place = wound.widened(log_uniform(rng, 0.9, 1.8), frame)
            size = min(place.width, place.height)
            source = _pick(rng, self._by_grade[grade]).rgb
            patch, alpha = augment.cut_out(rng, source, size)
            patch = cv2.convertScaleAbs(patch, alpha=rng.uniform(25, 70) / max(patch.mean(), 25))
            alpha = cv2.GaussianBlur(alpha, (0, 0), size * rng.uniform(0.01, 0.06))
            ground = rgb[place.slices][:size, :size]
            ground[:] = augment.paste(rng, ground, np.zeros_like(alpha), patch, alpha)
            grades = range(grade, WORST_GRADE + 1)
        around = wound.widened(log_uniform(rng, 3.5, 12), frame)
        return _framed(rng, rgb[around.slices], 1, 1.05, drift=0), grades


def _pick(rng: Generator, pool: list[LabelledPhoto]) -> LabelledPhoto:
    return pool[rng.integers(len(pool))]


def _wounds(photo: LabelledPhoto) -> Window:
    return Window(*cv2.boundingRect(photo.mask))


def _framed(rng: Generator, rgb: Pixels, low: float, high: float, drift: float = 0.08) -> Pixels:
    """A view that spans between `low` and `high` of the picture, which is first made square."""
    side = round(VIEW_PX / log_uniform(rng, low, high))
    square = resized(rgb, side, side)
    x, y = side * (0.5 + rng.uniform(-drift, drift, 2))
    return augment.view(rng, square, square[..., 0], (x, y), VIEW_PX, VIEW_PX)[0]
