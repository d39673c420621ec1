"""A larger network checks each photo that is anything but one clear, mild ulcer.

It says whether a foot is in view, where the limb ends, and whether any of it is gangrenous.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis import grading, outlining
from solewatch.analysis.grading import GANGRENE, SEVERE
from solewatch.analysis.networks import Logits, Network, Window, resized
from solewatch.analysis.outlining import WoundMap
from solewatch.analysis.photo import Pixels
from solewatch.analysis.result import Wagner

PATCH_PX = 14
FRAME_PX = 196
CLOSE_PX = 126
MAX_CLOSE_VIEWS = 4
LIMB, WOUND, DEAD = range(3)
"""The network's outputs for each patch."""

_ORDINARY_DOUBT = 0.1
_ORDINARY_SEVERE_CHANCE = 0.25
_OVERRULES_NO_SKIN_LOGIT = 2.5
_PATCHES_SCORED = 3
_GANGRENE_LOGIT = 1.2
_SEVERE_LOGIT = 0.4
_OFF_LIMB_LOGIT = -1.5
_SURE_WOUND_LOGIT = 1.0
_ADDED_WEIGHT = 3.0
_LEAST_EVIDENCE = 1.5
_CLOSE_SPAN = 2
_LEAST_CLOSE_SHARE = 0.2


def is_needed(found: WoundMap, grades: Sequence[Wagner]) -> bool:
    if not found.shows_skin or len(grades) != 1:
        return True
    severe = sum(p for grade, p in grades[0].probabilities.items() if int(grade) >= SEVERE)
    mild = 0 < grades[0].grade < SEVERE and severe < _ORDINARY_SEVERE_CHANCE
    return not mild or found.doubt(Window.whole(found.logits)) > _ORDINARY_DOUBT


def view(rgb: Pixels, side_px: int) -> Pixels:
    """Whole patches, about as many as a square of this side has, whatever the picture's shape."""
    stretch = min(max(math.sqrt(rgb.shape[1] / rgb.shape[0]), 0.5), 2)
    width, height = (PATCH_PX * round(side_px * by / PATCH_PX) for by in (stretch, 1 / stretch))
    return resized(rgb, width, height)


@dataclass(frozen=True, eq=False)
class SecondLook:
    network: Network
    rgb: Pixels
    foot_logit: float
    patches: Logits

    @classmethod
    def at(cls, network: Network, rgb: Pixels) -> Self:
        foot, patches = network(view(rgb, FRAME_PX)[None])
        return cls(network, rgb, foot.item(), patches)

    def shows_foot(self, found: WoundMap) -> bool:
        return self.foot_logit > (0 if found.shows_skin else _OVERRULES_NO_SKIN_LOGIT)

    @property
    def gangrene_logit(self) -> float:
        return float(np.sort(self.patches[..., DEAD], axis=None)[-_PATCHES_SCORED:].mean())

    def revised(self, found: WoundMap, excluded: NDArray[np.bool_]) -> WoundMap:
        """Adds what is surely wound, and drops the regions that are off the limb or no wound."""
        frame = Window.whole(self.rgb)
        limb, wound = (outlining.spread(self.patches[..., each], frame) for each in (LIMB, WOUND))
        logits = found.logits + _ADDED_WEIGHT * (wound - _SURE_WOUND_LOGIT).clip(min=0) * ~excluded
        outlining.drop_faint_patches(logits)
        _, regions, boxes, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
        # Beside black tissue, a region that is no open wound may still be dead.
        close_views = MAX_CLOSE_VIEWS if self.gangrene_logit < _SEVERE_LOGIT else 0
        for number in 1 + np.argsort(-boxes[1:, cv2.CC_STAT_AREA]):
            box = Window(*boxes[number, :4].tolist())
            inside, near = regions[box.slices] == number, logits[box.slices]
            if wound[box.slices][inside].max() > _SURE_WOUND_LOGIT:
                continue
            is_false = limb[box.slices][inside].mean() < _OFF_LIMB_LOGIT
            if close_views and not is_false:
                close_views -= 1
                is_false = not self._holds_up_close(box, inside, near[inside].max())
            if is_false:
                near[inside] = outlining.SURELY_NOT_WOUND
        return replace(found, logits=logits)

    def _holds_up_close(self, box: Window, inside: NDArray[np.bool_], peak: float) -> bool:
        """The segmenter's `peak` logit counts too, since this network overlooks tiny ulcers."""
        frame = Window.whole(self.rgb)
        window = box.widened(_CLOSE_SPAN, frame, round(_LEAST_CLOSE_SHARE * frame.span))
        _, patches = self.network(view(self.rgb[window.slices], CLOSE_PX)[None])
        limb, wound = (
            outlining.spread(patches[..., each], window)[box.within(window).slices][inside]
            for each in (LIMB, WOUND)
        )
        return bool(limb.mean() > _OFF_LIMB_LOGIT and wound.max() + peak / 2 > _LEAST_EVIDENCE)

    def regraded(self, estimates: Sequence[Wagner], wounds: Sequence[Window]) -> list[Wagner]:
        """Gangrene raises the grade of the wound most like it, or of the frame. None is lowered."""
        estimates = list(estimates)
        if self.gangrene_logit > _SEVERE_LOGIT:
            dead = outlining.spread(self.patches[..., DEAD], Window.whole(self.rgb))
            index = int(np.argmax([dead[wound.slices].max() for wound in wounds] or [0]))
            grade, least = (
                (GANGRENE, _GANGRENE_LOGIT)
                if self.gangrene_logit > _GANGRENE_LOGIT
                else (SEVERE, _SEVERE_LOGIT)
            )
            chance = 1 / (1 + math.exp(least - self.gangrene_logit))
            estimates[index] = grading.raised(estimates[index], grade, chance)
        return estimates
