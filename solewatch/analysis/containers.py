"""What a file's structure tells without a decoder: its format, and whether it is all there."""

import re
import struct
from collections.abc import Iterator
from typing import Literal, NamedTuple

Format = Literal["JPEG", "PNG", "WEBP", "AVIF", "HEIF"]
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif")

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
_JPEG_SCAN = 0xDA
_HEAD_BYTES = 65_536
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


class Layout(NamedTuple):
    whole: bool  # the picture's own data is all there; a motion photo's video does not matter
    scans: int = 1  # a JPEG's passes over its pixels


def layout_of(data: bytes, kind: Format) -> Layout:
    match kind:
        case "JPEG":
            segments = list(_jpeg_segments(data))
            return Layout(_JPEG_END in segments, segments.count(_JPEG_SCAN))
        case "PNG":
            return Layout(any(name == b"IEND" for name, _ in _png_chunks(data)))
        case "WEBP":
            return Layout(8 + int.from_bytes(data[4:8], "little") <= len(data))
        case "AVIF" | "HEIF":
            return Layout(_boxes_are_whole(data))


def png_exif(data: bytes) -> bytes | None:
    """Pillow finds a late chunk only by decoding the pixels before it."""
    return next((bytes(body) for name, body in _png_chunks(data) if name == b"eXIf"), None)


def colour_primaries(data: bytes) -> int | None:
    """The H.273 number by which PNG, AVIF and HEIF files may name their colours."""
    match format_of(data):
        case "PNG":
            named = (body[:1] for name, body in _png_chunks(data) if name == b"cICP")
            return next(map(int.from_bytes, named), None)
        case "AVIF" | "HEIF":
            at = data.find(b"colrnclx", 0, _HEAD_BYTES)
            return int.from_bytes(data[at + 8 : at + 10]) if at > 0 else None
    return None


def _jpeg_segments(data: bytes) -> Iterator[int]:
    # Walk the segments: an end marker found by searching could be the EXIF thumbnail's.
    at = 2
    for _ in range(_MAX_PARTS):
        segment = _JPEG_SEGMENT.search(data, at)
        if segment is None:
            return
        yield segment[1][0]
        if segment[1][0] == _JPEG_END:
            return
        at = segment.end() + int.from_bytes(data[segment.end() : segment.end() + 2])


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = 8
    for _ in range(_MAX_PARTS):
        if at + 12 > len(data):
            return
        length, name = struct.unpack_from(">I4s", data, at)
        yield name, memoryview(data)[at + 8 : at + 8 + length]
        if name == b"IEND":
            return
        at += length + 12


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
