"""Tells the image formats apart by content, and sees a cut-off file without decoding it."""

import re
import struct
from typing import Literal

Format = Literal["JPEG", "PNG", "WEBP", "AVIF", "HEIF"]

MEDIA_TYPES: dict[Format, str] = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "WEBP": "image/webp",
    "AVIF": "image/avif",
    "HEIF": "image/heic",
}

_HEVC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"}
_JPEG_SEGMENT = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_JPEG_END = 0xD9
# Far more than any encoder writes; a file with more would only waste time.
_MAX_PARTS = 50_000


def format_of(data: bytes) -> Format | None:
    if data.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return "PNG"
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "WEBP"
    if data[4:8] == b"ftyp":
        end = min(int.from_bytes(data[:4]), 256)
        brands = {data[at : at + 4] for at in range(8, end, 4)}
        if brands & {b"avif", b"avis"}:
            return "AVIF"
        if brands & _HEVC_BRANDS:
            return "HEIF"
    return None


def is_whole(data: bytes, kind: Format) -> bool:
    """Whether the picture's own data is all there. Anything after it, such as a video, is not."""
    match kind:
        case "JPEG":
            return _jpeg_is_whole(data)
        case "PNG":
            return _png_is_whole(data)
        case "WEBP":
            return 8 + int.from_bytes(data[4:8], "little") <= len(data)
        case "AVIF" | "HEIF":
            return _boxes_are_whole(data)


def _jpeg_is_whole(data: bytes) -> bool:
    # Walk the segments: an end marker found by searching could be the EXIF thumbnail's.
    at = 2
    for _ in range(_MAX_PARTS):
        segment = _JPEG_SEGMENT.search(data, at)
        if segment is None:
            return False
        if segment[1][0] == _JPEG_END:
            return True
        at = segment.end() + int.from_bytes(data[segment.end() : segment.end() + 2])
    return False


def _png_is_whole(data: bytes) -> bool:
    at = 8
    for _ in range(_MAX_PARTS):
        if at + 12 > len(data):
            return False
        length, name = struct.unpack_from(">I4s", data, at)
        if name == b"IEND":
            return True
        at += length + 12
    return False


def _boxes_are_whole(data: bytes) -> bool:
    missing = {b"meta", b"mdat"}
    at = 0
    for _ in range(_MAX_PARTS):
        if at + 8 > len(data):
            break
        size, name = struct.unpack_from(">I4s", data, at)
        if size == 1:
            size = int.from_bytes(data[at + 8 : at + 16])
        at += size or len(data) - at
        if at > len(data):
            return not missing and name != b"mdat"
        missing.discard(name)
    return not missing
