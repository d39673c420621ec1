"""The pictures that are served: upright, sRGB and without metadata."""

import io

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis import photo, tracing
from solewatch.analysis.result import Analysis, Ring

THUMBNAIL_PX = 320

_OUTLINE = (0, 255, 170)
_MARKER = (60, 140, 255)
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
    """The photo with outlines and markers drawn on it. The wound's bed keeps its true colour."""
    canvas = np.array(picture)
    zoom = np.divide(canvas.shape[1::-1], (analysis.image.width, analysis.image.height))
    stroke = max(1, round(max(canvas.shape) / 600))

    def draw(rings: list[Ring], colour: tuple[int, int, int]) -> None:
        fixed = [
            ((np.array(ring) * zoom - 0.5) * 2**_FRACTION_BITS).round().astype(np.int32)
            for ring in rings
        ]
        cv2.polylines(canvas, fixed, True, colour, stroke, cv2.LINE_AA, _FRACTION_BITS)

    if analysis.scale:
        draw(analysis.scale.markers, _MARKER)
    for region in analysis.regions:
        draw([region.outline, *region.holes], _OUTLINE)
    return _jpeg(Image.fromarray(canvas))


def _jpeg(picture: Image.Image) -> bytes:
    picture.info.clear()  # Pillow would copy a comment from here
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=90)
    return encoded.getvalue()
