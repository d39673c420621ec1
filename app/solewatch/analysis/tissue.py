"""Divides the wound bed into granulation, fibrin and other tissue."""

from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.networks import Network, Window, shared_windows
from solewatch.analysis.photo import Pixels
from solewatch.analysis.result import Tissue

VIEW_PX = 160

_WOUND_SPAN = 2.2


class Kind(IntEnum):
    """The network's outputs, in order."""

    OTHER = 0
    FIBRIN = 1
    GRANULATION = 2
    CALLUS = 3


def map_tissue(network: Network, rgb: Pixels, wounds: Sequence[Window]) -> Pixels:
    """The `Kind` of each pixel in and around the wounds, which come largest first."""
    windows = shared_windows(wounds, lambda wound: wound.widened(_WOUND_SPAN, Window.whole(rgb)))
    kinds = np.full(rgb.shape[:2], Kind.OTHER, np.uint8)
    for window in reversed(dict.fromkeys(windows)):
        (logits,) = network(window.view(rgb, VIEW_PX)[None])
        fine = cv2.resize(logits[0].transpose(1, 2, 0), None, fx=4, fy=4).argmax(axis=2)
        kinds[window.slices] = cv2.resize(
            fine.astype(np.uint8),
            (window.width, window.height),
            interpolation=cv2.INTER_NEAREST_EXACT,
        )
    return kinds


def shares(kinds: NDArray[np.uint8]) -> Tissue | None:
    """Whole percentages that sum to 100. Callus rims a wound, and is no part of its bed."""
    counts = np.bincount(kinds, minlength=len(Kind))[[Kind.GRANULATION, Kind.FIBRIN, Kind.OTHER]]
    if not counts.any():
        return None
    exact = 100 * counts / counts.sum()
    whole = exact.astype(int)
    whole[np.argsort(whole - exact)[: 100 - whole.sum()]] += 1
    granulation, fibrin, other = whole.tolist()
    return Tissue(granulation_pct=granulation, fibrin_pct=fibrin, other_pct=other)
