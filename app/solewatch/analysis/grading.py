"""Estimates the Wagner grade of each wound, or of the whole frame where none is open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.networks import Network, Window, resized, shared_windows
from solewatch.analysis.photo import Pixels
from solewatch.analysis.result import Wagner

VIEW_PX = 160
SEVERE = 3
GANGRENE = 4
WORST_GRADE = 5

_WOUND_SPAN = 1.5
_CONFIDENT = 0.75
# Far fewer real frames are necrotic than training frames. More than this hides some that are.
_INTACT_ODDS = 2.5
_SMEAR_PX = 40


@dataclass(frozen=True)
class Grader:
    network: Network
    grades: Sequence[int]

    def grade_wounds(self, rgb: Pixels, wounds: Sequence[Window]) -> list[Wagner]:
        """The wounds come largest first, so a fragment takes the grade of the ulcer it lies by."""
        crops = shared_windows(wounds, lambda wound: crop_around(wound, Window.whole(rgb)))
        estimates = {crop: self.grade(rgb[crop.slices]) for crop in set(crops)}
        return [estimates[crop] for crop in crops]

    def grade_frame(self, rgb: Pixels) -> Wagner:
        """For a photo in which the segmenter, which outlines most necrosis too, found nothing."""
        return self.grade(rgb, _INTACT_ODDS)

    def grade(self, rgb: Pixels, intact_odds: float = 1) -> Wagner:
        view = resized(rgb, VIEW_PX, VIEW_PX)
        # A picture and its mirror image give the same two views, and so the same grade.
        (logits,) = self.network(np.stack([view, view[:, ::-1]]))
        odds = np.exp(logits.mean(axis=0, dtype=np.float64) - logits.max())
        odds[np.equal(self.grades, 0)] *= intact_odds
        chances = odds / odds.sum()
        grade = self.grades[chances.argmax()]
        return Wagner(
            grade=grade,
            or_worse=grade == max(self.grades) < WORST_GRADE,
            confident=bool(chances.max() >= _CONFIDENT),
            probabilities=dict(zip(map(str, self.grades), chances.round(4).tolist(), strict=True)),
        )


def of_open_wound(estimate: Wagner) -> Wagner:
    """Grade 0 means intact skin, which an outline contradicts, so its chance goes to grade 1."""
    if estimate.grade:
        return estimate
    chances = estimate.probabilities
    moved = chances | {"0": 0.0, "1": round(chances["0"] + chances.get("1", 0), 4)}
    return Wagner(grade=1, or_worse=False, confident=False, probabilities=moved)


def kept_severe(
    estimates: Sequence[Wagner],
    wounds: Sequence[Window],
    earlier: Mapping[Window, Wagner],
    frame: Window,
) -> list[Wagner]:
    """A wider outline dilutes black tissue, so a wound keeps the severe grade of a part of it."""
    severe = {part: estimate for part, estimate in earlier.items() if estimate.grade >= SEVERE}
    return [
        worst([estimate, *(severe[part] for part in severe if wound.widened(1, frame).holds(part))])
        for estimate, wound in zip(estimates, wounds, strict=False)
    ]


def raised(estimate: Wagner, grade: int, chance: float) -> Wagner:
    """At least `grade`, or worse, which another network gives a `chance` of over a half."""
    if estimate.grade >= grade:
        return estimate
    chances = {each: (1 - chance) * old for each, old in estimate.probabilities.items()}
    chances[str(grade)] = chances.get(str(grade), 0) + chance
    return Wagner(
        grade=grade,
        or_worse=True,
        confident=chances[str(grade)] >= _CONFIDENT,
        probabilities={each: round(chances[each], 4) for each in sorted(chances)},
    )


def crop_around(wound: Window, frame: Window) -> Window:
    """Never so small that it must be enlarged, which makes any dark speck look like necrosis."""
    return wound.widened(_WOUND_SPAN, frame, VIEW_PX)


def painted_out(rgb: Pixels, covered: NDArray[np.bool_]) -> Pixels:
    """The picture with its surroundings smeared over `covered`, so no marker sways a grade."""
    box = Window(*cv2.boundingRect(covered.astype(np.uint8)))
    if not box.span:
        return rgb
    near = box.widened(1.4, Window.whole(rgb))
    # The rest of the card's white edge goes too.
    mask = covered[near.slices].astype(np.uint8)
    # A C-shaped card is much narrower than its area suggests, and close to the wound.
    side = min(np.sqrt(mask.sum()), 3 * cv2.distanceTransform(mask, cv2.DIST_L2, 3).max())
    reach = 1 + 2 * min(round(0.12 * side), 30)
    cards = cv2.dilate(mask, np.ones((reach, reach), np.uint8))
    size = (_SMEAR_PX, _SMEAR_PX)
    hole = cv2.dilate(cv2.resize(cards, size), np.ones((3, 3), np.uint8))
    smear = cv2.inpaint(cv2.resize(rgb[near.slices], size), hole, 2, cv2.INPAINT_TELEA)
    clean = rgb.copy()
    np.copyto(clean[near.slices], cv2.resize(smear, cards.shape[::-1]), where=cards[..., None] > 0)
    return clean


def worst(estimates: Sequence[Wagner]) -> Wagner:
    """Among wounds of the highest grade, the one that most surely has it."""
    return max(estimates, key=lambda each: (each.grade, each.probabilities[str(each.grade)]))
