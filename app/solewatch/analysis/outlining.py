"""Finds wounds in the whole frame, then outlines each from a closer view."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.networks import Logits, Network, Window
from solewatch.analysis.photo import Pixels

SURVEY_PX = 384
CLOSE_PX = 256
MAX_CLOSE_VIEWS = 6
SURELY_NOT_WOUND = -12.0

_CANDIDATE_LOGIT = -2.0
_CLOSE_SPAN = 2
_CLOSE_WEIGHT = 0.7
# At zero, the network's outlines run about 5% large.
_EDGE_LOGIT = 0.7
_SURE_ABOVE_EDGE = 1.5


@dataclass(frozen=True, eq=False)
class WoundMap:
    logits: Logits
    """One for each pixel of the working picture; a wound is where they are positive."""
    shows_skin: bool | None

    def doubt(self, wound: Window) -> float:
        """How much of a wound the network is unsure of, as a share of its area."""
        around = wound.widened(1, Window.whole(self.logits))
        chance = _sigmoid(self.logits[around.slices])
        return float((chance * (1 - chance)).sum() / chance.sum())


def map_wounds(segmenter: Network, rgb: Pixels, excluded: NDArray[np.bool_]) -> WoundMap:
    """Past `MAX_CLOSE_VIEWS`, the smallest candidates keep the outline that the survey gave."""
    frame = Window.whole(rgb)
    coarse, skin = segmenter(frame.view(rgb, SURVEY_PX)[None])
    logits = spread(coarse[0, 0], frame)
    logits[excluded] = SURELY_NOT_WOUND
    if windows := _close_windows(logits):
        _look_closer(segmenter, rgb, windows, logits)
    logits -= _EDGE_LOGIT
    logits[excluded] = SURELY_NOT_WOUND
    drop_faint_patches(logits)
    return WoundMap(logits, shows_skin=bool(skin[0] > 0))


def _look_closer(segmenter: Network, rgb: Pixels, windows: list[Window], logits: Logits) -> None:
    """Blends a closer view of each window into `logits`."""
    frame, reach = Window.whole(rgb), Window.around(windows)
    near = logits[reach.slices]
    change, trust_sum = np.zeros_like(near), np.zeros_like(near)
    for window in windows:
        view = window.view(rgb, CLOSE_PX)
        # Turned round, so that its errors differ from the survey's.
        coarse = segmenter(np.asarray(cv2.flip(view, -1), np.uint8)[None])[0][0, 0, ::-1, ::-1]
        if window is windows[0]:  # for the smaller ones, a further view gains nothing measurable
            coarse = (coarse + segmenter(view[None])[0][0, 0]) / 2
        close = spread(coarse, window)
        trust, place = _fade(window, frame), window.within(reach).slices
        change[place] += trust * (close - near[place])
        trust_sum[place] += trust
    near += _CLOSE_WEIGHT * change / np.maximum(trust_sum, 1)


def _close_windows(logits: Logits) -> list[Window]:
    frame = Window.whole(logits)
    candidates = (logits > _CANDIDATE_LOGIT).view(np.uint8)
    outlines, _ = cv2.findContours(candidates, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [Window(*cv2.boundingRect(outline)) for outline in outlines]
    windows: list[Window] = []
    for box in sorted(boxes, key=lambda box: -box.span):
        snug = box.widened(1, frame)
        if not any(seen.holds(snug) for seen in windows):
            windows.append(box.widened(_CLOSE_SPAN, frame))
        if len(windows) == MAX_CLOSE_VIEWS:
            break
    return windows


def drop_faint_patches(logits: Logits) -> None:
    """Size never counts, since many ulcers are tiny, and the strongest finding always stays."""
    box = Window(*cv2.boundingRect((logits > 0).view(np.uint8)))
    if box.span:
        near = logits[box.slices]
        _, patches = cv2.connectedComponents((near > 0).astype(np.uint8))
        sure = patches[near >= min(_SURE_ABOVE_EDGE, near.max())]
        near[(near > 0) & ~np.isin(patches, sure)] *= -1


def spread(coarse: Logits, window: Window) -> Logits:
    return np.asarray(cv2.resize(coarse, (window.width, window.height)), np.float32)


def _fade(window: Window, frame: Window) -> Logits:
    """Falls from 1 to 0 towards each side of the window that lies inside the frame."""

    def along(start: int, length: int, limit: int) -> Logits:
        ramp = (np.arange(length, dtype=np.float32) / np.float32(0.15 * length)).clip(max=1)
        fade = np.ones_like(ramp)
        if start > 0:
            fade *= ramp
        if start + length < limit:
            fade *= ramp[::-1]
        return fade

    return np.outer(
        along(window.top, window.height, frame.height),
        along(window.left, window.width, frame.width),
    )


def _sigmoid(logits: Logits) -> Logits:
    chances: Logits = (1 + np.tanh(logits / 2)) / 2
    return chances
