"""Finds lost picture data, which most decoders fill in without a word."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops
from simplejpeg import decode_jpeg  # type: ignore[import-untyped]

from solewatch.analysis import containers
from solewatch.analysis.containers import JPEG_END, JPEG_SCAN, Segment
from solewatch.errors import Problem

_SEQUENTIAL_FRAMES = {0xC0, 0xC1, 0xC9}
_PROGRESSIVE_FRAMES = {0xC2, 0xCA}
_JFIF, _ADOBE, _COMMENT = 0xE0, 0xEE, 0xFE
_COLOUR_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_MAX_STRAY_BYTES = 16
_MAX_STRAY_BYTES_AT_END = 1024
# The coded data of a plain last row may itself end in so many zeros.
_PLAIN_END_BYTES = 256
_SEAM_LEVELS = 3

# HEVC forbids three zero bytes in a row, and AV1 encoders write few.
_ZEROED_TILE = bytes(64)
# Lossy WebP may store a plain area as zeros, at up to about two bytes for 256 pixels.
_WEBP_ZEROS = 256
_PLAIN_PX_PER_WEBP_ZERO = 64

# What JPEG and HEVC decoders leave where they had no data.
_FILLS = ((128, 128, 128), (0, 135, 0))
_MIN_LOST_SHARE = 0.05
_RESAVING_LEVELS = 3
# A fill begins within a row of blocks, and saving it again blurs that edge.
_FILL_EDGE_PX = 32
_MIN_JUDGED_PX = 64


def refusal() -> Problem:
    message = "The photo is damaged. Send the camera's original again, or take a new photo."
    return Problem("damaged_image", message)


def strict_jpeg(
    data: bytes, size: tuple[int, int], mode: str
) -> NDArray[np.uint8] | Image.Image | None:
    """Decodes to a size that `Image.draft` chose. None for a rare kind that TurboJPEG lacks."""
    segments = list(containers.jpeg_segments(data))
    frames = [it for it in segments if it.marker in _SEQUENTIAL_FRAMES | _PROGRESSIVE_FRAMES]
    if not frames:
        return None  # lossless
    sequential = frames[0].marker in _SEQUENTIAL_FRAMES
    scans = [segment for segment in segments if segment.marker == JPEG_SCAN]
    if not _scans_are_complete(scans, len(mode), sequential):
        raise refusal()
    width, height = size
    pixels = np.zeros((height, width, len(mode)), np.uint8)
    picture = b"".join(_picture_parts(segments, sequential))
    try:
        decode_jpeg(
            picture, _COLOUR_SPACES[mode], min_height=height, min_width=width, buffer=pixels
        )
    except ValueError as warning:  # libjpeg fills the buffer in spite of a warning
        if "subsampling level" in str(warning):
            return None
        if not _is_harmless(str(warning), frames[0], scans[-1], pixels):
            raise refusal() from warning
    if mode == "RGB":
        return pixels
    flat = Image.frombuffer(mode, size, pixels, "raw", mode, 0, 1)
    return ImageChops.invert(flat) if mode == "CMYK" else flat  # Adobe stores ink inverted


def check(data: bytes, rgb: NDArray[np.uint8], photo_px: int) -> None:
    """Refuses a file that decoded without an error, but whose data or pixels show a loss."""
    if _has_lost_data(data, rgb, photo_px) or _was_filled_in(rgb):
        raise refusal()


def _scans_are_complete(scans: list[Segment], components: int, sequential: bool) -> bool:
    """libjpeg gives no warning when a file lacks whole scans."""
    finished: set[tuple[int, int]] = set()
    for scan in scans:
        first, last, bits = (0, 63, 0) if sequential else scan.body[-3:]
        if bits & 15 == 0:
            finished |= {(name, k) for name in scan.body[1:-3:2] for k in range(first, last + 1)}
    # Some encoders give every component the same name.
    interleaved = sequential and any(len(scan.body[1:-3:2]) == components for scan in scans)
    return interleaved or len(finished) >= 64 * components


def _picture_parts(segments: list[Segment], sequential: bool) -> Iterator[bytes | memoryview]:
    """The JPEG without its harmless faults, since libjpeg reports only the first fault it meets."""
    yield b"\xff\xd8"
    for marker, view, following in segments[:-1]:
        body = bytes(view)
        if marker == _JFIF and body.startswith(b"JFIF\0"):
            body = b"JFIF\0\1" + body[6:]  # libjpeg warns of any other version
        elif marker == _ADOBE and body.startswith(b"Adobe"):
            pass  # it names the colour space
        elif _JFIF <= marker <= _COMMENT:
            continue
        elif marker == JPEG_SCAN and sequential:
            body = body[:-3] + bytes([0, 63, 0])  # unused, and some phones write zeros
        yield bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body
        if marker == JPEG_SCAN:
            yield following
    yield bytes([0xFF, JPEG_END])


def _is_harmless(
    warning: str, frame: Segment, last_scan: Segment, pixels: NDArray[np.uint8]
) -> bool:
    """Bytes are left over after a scan if a camera pads it, but also if the decoder lost step."""
    left_over = _LEFT_OVER.search(warning)
    if not left_over:
        return False
    count, limit = int(left_over[1]), _MAX_STRAY_BYTES
    if int(left_over[2], 16) == JPEG_END:
        coded = bytes(last_scan.following)
        padding = len(coded) - len(coded.rstrip(coded[-1:]))
        if padding > _MAX_STRAY_BYTES:
            # Padding that the decoder took for picture data stands in for a lost end.
            return count <= _MAX_STRAY_BYTES or abs(padding - count) <= _PLAIN_END_BYTES
        if count <= padding:
            return True
        limit = _MAX_STRAY_BYTES_AT_END
    return count <= limit and not _has_seam(pixels, frame)


def _has_seam(pixels: NDArray[np.uint8], frame: Segment) -> bool:
    """A decoder that lost step shifts the colour of all that follows, from a row of blocks on."""
    height, width = pixels.shape[:2]
    if min(height, width) < _MIN_JUDGED_PX:
        return False
    shrunk = round(int.from_bytes(frame.body[1:3]) / height)
    block_px = 8 * max(sampling & 15 for sampling in frame.body[7::3]) // shrunk
    # The outer rows are left out, since a thin border looks like a seam.
    seams = np.arange(3 * block_px, height - 16, block_px) - 1
    sample = pixels[:, np.linspace(0, width - 1, 128, dtype=int)].astype(np.int16)
    # The shift begins within a row, so it spans at least one half of it.
    halves = np.array(np.split(np.diff(sample, axis=0), 2, axis=1))
    low, high = np.percentile(halves, [30, 70], axis=2)
    shared, usual = np.maximum(low, -high), np.abs(low + high) / 2
    sudden = shared[:, seams] - np.maximum(usual[:, seams - 2], usual[:, seams + 2])
    return bool((sudden > _SEAM_LEVELS).any())


def _has_lost_data(data: bytes, rgb: NDArray[np.uint8], photo_px: int) -> bool:
    match containers.format_of(data):
        case "PNG":  # Pillow skips the checksums of the pixels
            return not all(
                it.is_intact() for it in containers.png_chunks(data) if it.name == b"IDAT"
            )
        case "WEBP":
            zeros = _WEBP_ZEROS + int(photo_px * _plain_share(rgb) / _PLAIN_PX_PER_WEBP_ZERO)
            return bytes(zeros) in containers.lossy_webp_data(data)
        case "AVIF":
            return any(_ZEROED_TILE in tile for tile in containers.heif_tiles(data))
        case "HEIF":
            tiles = containers.heif_tiles(data)
            return any(_ZEROED_TILE in tile or not _nal_units_fit(tile) for tile in tiles)
    return False


def _nal_units_fit(tile: bytes) -> bool:
    """An HEVC tile is a row of units, each after its length, so shifted data does not add up."""
    at = 0
    while at < len(tile):
        at += 4 + int.from_bytes(tile[at : at + 4])
    return at == len(tile)


def _plain_share(rgb: NDArray[np.uint8]) -> float:
    """The share of the picture that has its commonest colour."""
    colours = rgb[::4, ::4] @ np.array([1 << 16, 1 << 8, 1])
    return float(np.unique(colours, return_counts=True)[1].max() / colours.size)


def _was_filled_in(rgb: NDArray[np.uint8]) -> bool:
    """The file was cut short, and then saved again by a program that made up the missing rows."""
    # The photo may have been turned since, and the same band on opposite sides is padding.
    return any(
        _starts_with_fill(rows) != _starts_with_fill(rows[::-1])
        for rows in (rgb, rgb.swapaxes(0, 1))
    )


def _starts_with_fill(rows: NDArray[np.uint8]) -> bool:
    """The first rows all repeat one row, which has a decoder's fill colour or a photo's detail."""
    if min(rows.shape[:2]) < _MIN_JUDGED_PX:
        return False
    sample = rows[:, :: 1 + rows.shape[1] // 128]
    edge, least = sample[0].astype(np.int16), int(len(rows) * _MIN_LOST_SHARE)
    if np.abs(sample[least] - edge).mean() > _RESAVING_LEVELS:
        return False
    change = np.abs(sample - edge).mean(axis=(1, 2))
    if any(np.abs(edge - fill).max() <= _RESAVING_LEVELS for fill in _FILLS):
        depth = int(np.argmax(change > _RESAVING_LEVELS / 2))
        # A grey backdrop shows around the foot, whereas a fill ends across the whole picture.
        beyond = np.abs(sample[min(depth + _FILL_EDGE_PX, len(rows) - 1)] - edge).max(axis=1)
        return depth >= least and bool(np.mean(beyond > _RESAVING_LEVELS) > 0.8)
    steps = np.abs(np.diff(edge, axis=0)).max(axis=1)
    detailed = np.mean(steps > 0) > 0.5 and np.mean(steps > 1) > 0.3
    return bool(detailed and change[:least].max() < steps.mean() / 8 and change.max() > 8)
