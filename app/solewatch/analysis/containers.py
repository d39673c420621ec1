"""What a file's structure tells without a decoder: its format, and where its picture lies."""

import io
import re
import struct
import zlib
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
JPEG_END = 0xD9
JPEG_SCAN = 0xDA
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


class Segment(NamedTuple):
    marker: int
    body: memoryview
    following: memoryview  # up to the next segment: a scan's coded data, otherwise stray bytes


class Chunk(NamedTuple):
    name: bytes
    whole: memoryview  # with its length, name and checksum

    @property
    def body(self) -> memoryview:
        return self.whole[8:-4]

    def is_intact(self) -> bool:
        return zlib.crc32(self.whole[4:-4]) == int.from_bytes(self.whole[-4:])


def layout_of(data: bytes, kind: Format) -> Layout:
    match kind:
        case "JPEG":
            markers = [segment.marker for segment in jpeg_segments(data)]
            return Layout(JPEG_END in markers, markers.count(JPEG_SCAN))
        case "PNG":
            return Layout(any(chunk.name == b"IEND" for chunk in png_chunks(data)))
        case "WEBP":
            return Layout(8 + int.from_bytes(data[4:8], "little") <= len(data))
        case "AVIF" | "HEIF":
            return Layout(_boxes_are_whole(data))


def png_exif(data: bytes) -> bytes | None:
    """Pillow finds a late chunk only by decoding the pixels before it."""
    return next((bytes(chunk.body) for chunk in png_chunks(data) if chunk.name == b"eXIf"), None)


def without_broken_metadata(data: bytes) -> bytes:
    """Pillow refuses a PNG for a wrong checksum even in a chunk that the picture does not need."""
    if format_of(data) != "PNG":
        return data
    chunks = list(png_chunks(data))
    kept = [chunk.whole for chunk in chunks if chunk.name[:1].isupper() or chunk.is_intact()]
    return data if len(kept) == len(chunks) else b"".join([data[:8], *kept])


def colour_primaries(data: bytes) -> int | None:
    """The H.273 number by which PNG, AVIF and HEIF files may name their colours."""
    match format_of(data):
        case "PNG":
            named = (chunk.body[:1] for chunk in png_chunks(data) if chunk.name == b"cICP")
            return next(map(int.from_bytes, named), None)
        case "AVIF" | "HEIF":
            at = data.find(b"colrnclx", 0, _HEAD_BYTES)
            return int.from_bytes(data[at + 8 : at + 10]) if at > 0 else None
    return None


def jpeg_segments(data: bytes) -> Iterator[Segment]:
    # Walk the segments: an end marker found by searching could be the EXIF thumbnail's.
    view, found = memoryview(data), _JPEG_SEGMENT.search(data, 2)
    for _ in range(_MAX_PARTS):
        if found is None:
            return
        marker, start = found[1][0], found.end()
        if marker == JPEG_END:
            yield Segment(marker, view[:0], view[:0])
            return
        end = start + int.from_bytes(data[start : start + 2])
        found = _JPEG_SEGMENT.search(data, end)
        yield Segment(marker, view[start + 2 : end], view[end : found.start() if found else None])


def png_chunks(data: bytes) -> Iterator[Chunk]:
    at = 8
    for _ in range(_MAX_PARTS):
        if at + 12 > len(data):
            return
        length, name = struct.unpack_from(">I4s", data, at)
        yield Chunk(name, memoryview(data)[at : at + length + 12])
        if name == b"IEND":
            return
        at += length + 12


def lossy_webp_data(data: bytes) -> bytes:
    """The coded picture of a lossy still WebP. Other WebP files give nothing."""
    at = 12
    for _ in range(_MAX_PARTS):
        if at + 8 > len(data):
            break
        name, length = struct.unpack_from("<4sI", data, at)
        if name == b"VP8 ":
            return data[at + 8 : at + 8 + length]
        at += 8 + length + length % 2
    return b""


def heif_tiles(data: bytes) -> Iterator[bytes]:
    """The coded tiles of an AVIF or HEIC picture, without its thumbnail, gain map or alpha."""
    meta = next(box.body for box in _boxes(memoryview(data)) if box.name == b"meta")
    boxes = {box.name: box.body for box in _boxes(meta[4:])}
    if not {b"pitm", b"iloc"} <= boxes.keys():
        return  # a sequence with no still
    primary = int.from_bytes(boxes[b"pitm"][4 : 8 if boxes[b"pitm"][0] else 6])
    sources = _derivations(boxes[b"iref"]) if b"iref" in boxes else {}
    tiles = set(sources.get(primary, [primary])) - sources.keys()
    for item, extents in _locations(boxes[b"iloc"]):
        if item in tiles:
            yield b"".join(data[extent] for extent in extents)


class _Box(NamedTuple):
    name: bytes
    body: memoryview
    whole: bool


def _boxes(data: memoryview) -> Iterator[_Box]:
    at = 0
    for _ in range(_MAX_PARTS):
        if at + 8 > len(data):
            return
        size, name = struct.unpack_from(">I4s", data, at)
        start = at + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at += size or len(data) - at
        yield _Box(name, data[start:at], at <= len(data))


def _boxes_are_whole(data: bytes) -> bool:
    boxes = list(_boxes(memoryview(data)))
    names = {box.name for box in boxes if box.whole}
    return {b"meta", b"mdat"} <= names and (boxes[-1].whole or boxes[-1].name != b"mdat")


def _derivations(iref: memoryview) -> dict[int, list[int]]:
    """The items that each derived item, such as a grid, is made from."""
    size = 4 if iref[0] else 2
    return {
        int.from_bytes(body[:size]): [
            int.from_bytes(body[at : at + size]) for at in range(size + 2, len(body), size)
        ]
        for name, body, _ in _boxes(iref[4:])
        if name == b"dimg"
    }


def _locations(iloc: memoryview) -> Iterator[tuple[int, list[slice]]]:
    """Each item that is stored at offsets in the file, and its extents (ISO 14496-12, `iloc`)."""
    stream = io.BytesIO(iloc)

    def number(size: int) -> int:
        return int.from_bytes(stream.read(size))

    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, index_size = divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(min(number(id_size), _MAX_PARTS)):
        item, method = number(id_size), number(2 if version else 0) & 15
        number(2)  # the data reference
        base, extents = number(base_size), []
        for _ in range(number(2)):
            number(index_size if version else 0)
            start, length = base + number(offset_size), number(length_size)
            extents.append(slice(start, start + length if length else None))
        if method == 0:
            yield item, extents
