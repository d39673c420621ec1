"""Photo files in each format, and the ways in which they get damaged."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from solewatch.analysis import containers
from solewatch.analysis.photo import decode
from solewatch.errors import Problem

QUICK_HEVC = {"enc_params": {"preset": "ultrafast"}}
ENCODINGS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "JPEG": ("JPEG", "RGB", {"quality": 92}),
    "JPEG, progressive": ("JPEG", "RGB", {"quality": 92, "progressive": True}),
    "JPEG, restart markers": ("JPEG", "RGB", {"quality": 92, "restart_marker_rows": 1}),
    "JPEG, grey": ("JPEG", "L", {"quality": 92}),
    "JPEG, CMYK": ("JPEG", "CMYK", {"quality": 92}),
    "PNG": ("PNG", "RGB", {"compress_level": 1}),
    "WebP": ("WEBP", "RGB", {"quality": 92, "method": 3}),
    "WebP, lossless": ("WEBP", "RGB", {"lossless": True, "method": 0}),
    "AVIF": ("AVIF", "RGB", {"quality": 80, "speed": 10}),
    "HEIC": ("HEIF", "RGB", QUICK_HEVC | {"quality": 70}),
    "HEIC, tiled": ("HEIF", "RGB", QUICK_HEVC | {"quality": 70, "tile_size": 256}),
}
BLOCK = 1024
# Each takes a file and the offset at which it is damaged.
DAMAGE: dict[str, Callable[[bytes, int], bytes]] = {
    "cut": lambda data, at: data[:at],
    "cut, end restored": lambda data, at: with_end_restored(data[:at]),
    "hole": lambda data, at: data[:at] + data[at + BLOCK :],
    "zeroed block": lambda data, at: data[:at] + bytes(BLOCK) + data[at + BLOCK :],
    "flipped byte": lambda data, at: data[:at] + bytes([data[at] ^ 255]) + data[at + 1 :],
}


def encoded(picture: Image.Image, kind: str, mode: str, options: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    picture.convert(mode).save(file, kind, **options)
    return file.getvalue()


def with_end_restored(cut: bytes) -> bytes:
    """A cut file whose container is mended, so that only the picture's own data is short."""
    match containers.format_of(cut):
        case "JPEG":
            return cut + b"\xff\xd9"
        case "PNG":
            whole = [it.whole for it in containers.png_chunks(cut) if it.is_intact()]
            return b"".join([cut[:8], *whole, b"\0\0\0\0IEND\xaeB`\x82"])
        case "WEBP":
            riff, chunk = ((len(cut) - head).to_bytes(4, "little") for head in (8, 20))
            return cut[:4] + riff + cut[8:16] + chunk + cut[20:]
    at = cut.index(b"mdat") - 4
    return cut[:at] + (len(cut) - at).to_bytes(4) + cut[at + 4 :]


def filled_in(picture: Image.Image, share: float, fill: str) -> Image.Image:
    """The picture with its last rows replaced by "grey", or by a "smear" of the row above them."""
    rgb = np.array(picture.convert("RGB"))
    kept = round(len(rgb) * (1 - share))
    rgb[kept:] = 128 if fill == "grey" else rgb[kept - 1]
    return Image.fromarray(rgb)


def is_refused(data: bytes) -> bool:
    try:
        decode(data)
    except Problem:
        return True
    return False
