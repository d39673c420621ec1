"""Brings every pixel format and colour space to 8-bit sRGB."""

import io
import struct
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_ENCODED = np.arange(256) / 255
LINEAR_LIGHT = np.where(
    _ENCODED <= 0.04045, _ENCODED / 12.92, ((_ENCODED + 0.055) / 1.055) ** 2.4
).astype(np.float32)

_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
# The XYZ (D50) of red, green and blue, by the number that ITU-T H.273 gives the primaries.
_WIDE_PRIMARIES = {
    9: ((0.6735, 0.2790, -0.0019), (0.1657, 0.6753, 0.0300), (0.1250, 0.0456, 0.7969)),  # BT.2020
    12: ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)),  # P3
}


def flattened(image: Image.Image) -> Image.Image:
    """An opaque 8-bit picture in L, RGB or CMYK, still in the file's own colour space."""
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        clear = image if image.mode in ("RGBA", "LA") else image.convert("RGBA")
        paper = Image.new(clear.mode[:-1], image.size, "white")
        paper.paste(clear, mask=clear)
        return paper
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def to_srgb(picture: Image.Image, icc_profile: bytes | None, primaries: int | None) -> Image.Image:
    if not icc_profile and primaries in _WIDE_PRIMARIES:
        icc_profile = _profile_with(_WIDE_PRIMARIES[primaries])
    if icc_profile and (transform := _transform(icc_profile, picture.mode)):
        return transform.apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


@lru_cache(maxsize=2)  # nearly every phone's is Display P3, or sRGB
def _transform(icc_profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    with suppress(OSError, ImageCms.PyCMSError):  # viewers ignore a broken profile too
        profile = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile))
        if not ImageCms.getProfileDescription(profile).startswith("sRGB IEC"):
            return ImageCms.buildTransform(profile, _SRGB, mode, "RGB")
    return None


def _profile_with(primaries: tuple[tuple[float, ...], ...]) -> bytes:
    """sRGB's ICC profile with other primaries, since Pillow can create no wide one."""
    profile = bytearray(_SRGB.tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 2**16) for value in xyz))
    return bytes(profile)
