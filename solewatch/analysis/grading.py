"""Estimates the Wagner grade of each wound, or of the whole frame where none is open."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solewatch.analysis.networks import Network, Window, resized
from solewatch.analysis.photo import Pixels
from solewatch.analysis.result import Wagner

VIEW_PX = 160
WORST_GRADE = 5

_WOUND_SPAN = 1.3
_CONFIDENT = 0.75


@dataclass(frozen=True)
class Grader:
    network: Network
    grades: Sequence[int]

    def grade_wound(self, rgb: Pixels, wound: Window) -> Wagner:
        estimate = self.grade(rgb[wound.widened(_WOUND_SPAN, Window.whole(rgb)).slices])
        # Grade 0 means intact skin, which the outline contradicts.
        return estimate.model_copy(update={"confident": estimate.confident and estimate.grade > 0})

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


def worst(estimates: Sequence[Wagner]) -> Wagner:
    """Among wounds of the highest grade, the one that most surely has it."""
    return max(estimates, key=lambda each: (each.grade, each.probabilities[str(each.grade)]))
