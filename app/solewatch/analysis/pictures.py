"""The pictures that are served: upright, sRGB and without metadata."""

import io
import math

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis import photo, tracing
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import Analysis, Ring

THUMBNAIL_PX = 320

_OUTLINE = (0, 255, 170)
_MARKER = (60, 140, 255)
_TICK = (255, 40, 200)
_MIN_TICK_STEP_PX = 5
_FRACTION_BITS = 4


def mask_png(analysis: Analysis) -> bytes:
    _, encoded = cv2.imencode(".png", tracing.fill(analysis.regions, analysis.image))
    return encoded.tobytes()


def image_jpeg(data: bytes, max_side: int | None = None) -> bytes:
    return _jpeg(photo.render(data, max_side))


def rendition_jpeg(data: bytes) -> bytes:
    return rendition_of(photo.decode(data, strict=False))


def rendition_of(decoded: photo.Photo) -> bytes:
    """The picture that was analysed. It can stand in for the original, up to its own size."""
    return _jpeg(Image.fromarray(decoded.rgb))


def thumbnail_jpeg(data: bytes) -> bytes:
    return image_jpeg(data, THUMBNAIL_PX)


def overlay_jpeg(data: bytes, analysis: Analysis, max_side: int | None = None) -> bytes:
    return overlay_on(photo.render(data, max_side), analysis)


def overlay_on(picture: Image.Image, analysis: Analysis) -> bytes:
    """The photo with its outlines and its scale's marks. The wound's bed keeps its colour."""
    canvas = np.array(picture)
    zoom = np.divide(canvas.shape[1::-1], (analysis.image.width, analysis.image.height))
    stroke = max(1, round(max(canvas.shape) / 600))

    def draw(rings: list[Ring], colour: tuple[int, int, int], width: int = stroke) -> None:
        fixed = [
            ((np.array(ring) * zoom - 0.5) * 2**_FRACTION_BITS).round().astype(np.int32)
            for ring in rings
        ]
        cv2.polylines(canvas, fixed, True, colour, width, cv2.LINE_AA, _FRACTION_BITS)

    if analysis.scale:
        draw(analysis.scale.markers, _MARKER)
    if analysis.scale and (ticks := [list(tick) for tick in analysis.scale.ticks]):
        bases, tips = np.array(ticks).swapaxes(0, 1) * zoom
        step_px = math.dist(bases[0], bases[-1]) / (len(ticks) - 1)
        # Ticks drawn too close together would merge, and hide those that they are checked against.
        every = 1 if step_px >= _MIN_TICK_STEP_PX else 5
        draw(ticks[::every], _TICK, max(1, min(stroke, int(step_px / _MIN_TICK_STEP_PX))))
        middle = len(ticks) // 2
        beyond = tips[middle] - bases[middle]
        place = bases[middle] + beyond / np.hypot(*beyond) * 16 * step_px
        _write(canvas, f"{len(ticks) - 1} mm", place, max(0.45, max(canvas.shape) / 1400))
    for region in analysis.regions:
        draw([region.outline, *region.holes], _OUTLINE)
    return _jpeg(Image.fromarray(canvas))


def _write(canvas: photo.Pixels, text: str, centre: Floats, size: float) -> None:
    """White on the ticks' colour, and moved into the picture if need be."""
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, max(1, round(2 * size))
    box, margin = np.array(cv2.getTextSize(text, font, size, weight)[0]), round(6 * size)
    corner = np.clip(centre - box / 2, margin, canvas.shape[1::-1] - box - margin).astype(int)
    cv2.rectangle(canvas, (corner - margin).tolist(), (corner + box + margin).tolist(), _TICK, -1)
    start = (int(corner[0]), int(corner[1] + box[1]))
    cv2.putText(canvas, text, start, font, size, (255, 255, 255), weight, cv2.LINE_AA)


def _jpeg(picture: Image.Image) -> bytes:
    picture.info.clear()  # Pillow would copy a comment from here
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=90)
    return encoded.getvalue()
