"""iACMSOCE: an improved active contour, the Sobel operator and contour extraction.

It learns nothing, and follows texture rather than wounds. docs/comparison.md cites the paper and
gives the method's score here.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.networks import Window
from solewatch.analysis.outlining import WoundMap
from solewatch.analysis.photo import Pixels
from solewatch.errors import SetupError

try:
    from skimage.segmentation import active_contour
except ImportError as error:
    raise SetupError(
        "The iacmsoce outliner needs scikit-image. Install Solewatch with its `contour` extra: "
        "pip install '.[contour]'"
    ) from error

# As published.
_SIDE_PX = 300
_EDGE_THRESHOLD = 80
_KERNEL = np.ones((3, 3), np.uint8)
_CLOSINGS, _OPENINGS = 1, 2
_RADIUS_PX = 150
_ALPHA, _BETA, _GAMMA = 0.06, 0.1, 0.001

# The paper gives none of these. They were chosen on tuning photos.
_BLUR_PX = 5
_CANNY_THRESHOLDS = (30, 90)
_SNAKE_POINTS = 100
_SOBEL_THRESHOLD = 20


def map_wounds(rgb: Pixels, excluded: NDArray[np.bool_]) -> WoundMap:
    """The scores only place the edge. They say nothing of doubt, nor of whether skin is in view."""
    sides = np.where(outline(rgb), np.float32(1), np.float32(-1))
    scores = np.asarray(cv2.resize(sides, rgb.shape[1::-1]), np.float32)
    scores[excluded] = -1
    return WoundMap(scores, shows_skin=None)


def outline(rgb: Pixels) -> NDArray[np.bool_]:
    """The one region that the method takes for the ulcer, on a square map that covers the photo."""
    small = cv2.resize(rgb, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA)
    grey = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
    found = np.zeros_like(grey)
    if box := _snake_box(_dense_edges(grey)):
        found[box.slices] = _largest_region(_steep_parts(grey)[box.slices])
    return found > 0


def _dense_edges(grey: Pixels) -> Pixels:
    edges = cv2.Canny(cv2.GaussianBlur(grey, (_BLUR_PX, _BLUR_PX), 0), *_CANNY_THRESHOLDS)
    return _cleaned(edges > _EDGE_THRESHOLD)


def _snake_box(binary: Pixels) -> Window | None:
    """The box round a contour that starts as a circle about the centroid, and settles on edges."""
    moments = cv2.moments(binary)
    if not moments["m00"]:
        return None
    centroid = np.array([moments["m01"], moments["m10"]]) / moments["m00"]
    angles = np.linspace(0, 2 * np.pi, _SNAKE_POINTS, endpoint=False)
    circle = centroid + _RADIUS_PX * np.column_stack([np.sin(angles), np.cos(angles)])
    snake = active_contour(  # type: ignore[no-untyped-call]
        binary, circle, alpha=_ALPHA, beta=_BETA, gamma=_GAMMA
    )
    points = snake[:, ::-1].clip(0, _SIDE_PX - 1).round().astype(np.int32)
    return Window(*cv2.boundingRect(points))


def _steep_parts(grey: Pixels) -> Pixels:
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=3) for order in ((1, 0), (0, 1)))
    return _cleaned(np.hypot(across, down) > _SOBEL_THRESHOLD)


def _cleaned(mask: NDArray[np.bool_]) -> Pixels:
    """Closing joins lines that lie close together. Opening then removes those that stand alone."""
    closed = cv2.morphologyEx(mask * np.uint8(255), cv2.MORPH_CLOSE, _KERNEL, iterations=_CLOSINGS)
    opened = cv2.morphologyEx(closed, cv2.MORPH_OPEN, _KERNEL, iterations=_OPENINGS)
    return np.asarray(opened, np.uint8)


def _largest_region(binary: Pixels) -> Pixels:
    contours, _ = cv2.findContours(binary, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    region = np.zeros(binary.shape, np.uint8)
    if contours:
        cv2.drawContours(region, [max(contours, key=cv2.contourArea)], 0, 255, cv2.FILLED)
    return region
