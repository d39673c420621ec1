"""Estimates the Wagner grade of each wound, or of the whole frame where none is open."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solewatch.analysis.networks import Network, Window, resized, shared_windows
from solewatch.analysis.photo import Pixels
from solewatch.analysis.result import Wagner

VIEW_PX = 160
WORST_GRADE = 5

_WOUND_SPAN = 1.5
_CONFIDENT = 0.75


@dataclass(frozen=True)
class Grader:
    network: Network
    grades: Sequence[int]

    def grade_wounds(self, rgb: Pixels, wounds: Sequence[Window]) -> list[Wagner]:
        """The wounds come largest first, so a fragment takes the grade of the ulcer it lies by."""
        crops = shared_windows(wounds, lambda wound: crop_around(wound, Window.whole(rgb)))
        estimates = {crop: self.grade(rgb[crop.slices]) for crop in set(crops)}
        # Grade 0 means intact skin, which the outline contradicts.
        return [
            each if each.grade else each.model_copy(update={"confident": False})
            for each in map(estimates.__getitem__, crops)
        ]

    def grade(self, rgb: Pixels) -> Wagner:
        view = resized(rgb, VIEW_PX, VIEW_PX)
        # A picture and its mirror image give the same two views, and so the same grade.
        (logits,) = self.network(np.stack([view, view[:, ::-1]]))
        odds = np.exp(logits.mean(axis=0, dtype=np.float64) - logits.max())
        chances = odds / odds.sum()
        grade = self.grades[chances.argmax()]
        return Wagner(
            grade=grade,
            or_worse=grade == max(self.grades) < WORST_GRADE,
            confident=bool(chances.max() >= _CONFIDENT),
            probabilities=dict(zip(map(str, self.grades), chances.round(4).tolist(), strict=True)),
        )


def crop_around(wound: Window, frame: Window) -> Window:
    """Never so small that it must be enlarged, which makes any dark speck look like necrosis."""
    return wound.widened(_WOUND_SPAN, frame, VIEW_PX)


def worst(estimates: Sequence[Wagner]) -> Wagner:
    """Among wounds of the highest grade, the one that most surely has it."""
    return max(estimates, key=lambda each: (each.grade, each.probabilities[str(each.grade)]))
