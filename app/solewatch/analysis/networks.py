"""Runs an ONNX network on a window of the photo."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.photo import Pixels

Logits = NDArray[np.float32]
Network = Callable[[Pixels], list[Logits]]
"""From a batch of RGB pictures (N×H×W×3 bytes) to the network's outputs."""

_STRIDE_PX = 32
# Even the smallest wound is seen with this share of the frame around it.
_CONTEXT = 0.05


def load(path: Path, threads: int = 1) -> Network:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library is imported
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda batch: session.run(None, {"rgb": batch})


@dataclass(frozen=True)
class Window:
    """A rectangle of whole pixels of the working picture."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def whole(cls, picture: NDArray[np.generic]) -> Self:
        return cls(0, 0, picture.shape[1], picture.shape[0])

    @classmethod
    def around(cls, windows: Sequence["Window"]) -> Self:
        left, top = min(it.left for it in windows), min(it.top for it in windows)
        right = max(it.left + it.width for it in windows)
        bottom = max(it.top + it.height for it in windows)
        return cls(left, top, right - left, bottom - top)

    @property
    def span(self) -> int:
        return max(self.width, self.height)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def widened(self, factor: float, frame: "Window", least_px: int = 0) -> "Window":
        """A square around this window, moved into the frame, and cut where the frame is smaller."""
        span = max(least_px, round(factor * (self.span + _CONTEXT * frame.span)))
        width, height = min(span, frame.width), min(span, frame.height)
        left = min(max(0, self.left + (self.width - width) // 2), frame.width - width)
        top = min(max(0, self.top + (self.height - height) // 2), frame.height - height)
        return Window(left, top, width, height)

    def within(self, outer: "Window") -> "Window":
        """The same pixels, counted from the corner of `outer`."""
        return Window(self.left - outer.left, self.top - outer.top, self.width, self.height)

    def holds(self, other: "Window") -> bool:
        return (
            0 <= other.left - self.left <= self.width - other.width
            and 0 <= other.top - self.top <= self.height - other.height
        )

    def view(self, rgb: Pixels, long_side_px: float) -> Pixels:
        """The window's pixels at about this size, with sides that the networks can take."""
        width, height = (
            _STRIDE_PX * max(1, round(side * long_side_px / self.span / _STRIDE_PX))
            for side in (self.width, self.height)
        )
        return resized(rgb[self.slices], width, height)


def shared_windows(wounds: Sequence[Window], around: Callable[[Window], Window]) -> list[Window]:
    """A window for each wound. A wound that lies in an earlier one's window shares it."""
    windows: list[Window] = []
    for wound in wounds:
        windows.append(next((seen for seen in windows if seen.holds(wound)), around(wound)))
    return windows


def resized(rgb: Pixels, width: int, height: int) -> Pixels:
    """Halves the picture before the last step, as area resizing by other ratios is much slower."""
    while rgb.shape[1] > 1.6 * width and rgb.shape[0] > 1.6 * height:
        half = (rgb.shape[1] // 2, rgb.shape[0] // 2)
        rgb = np.asarray(cv2.resize(rgb, half), np.uint8)
    return np.asarray(cv2.resize(rgb, (width, height)), np.uint8)
