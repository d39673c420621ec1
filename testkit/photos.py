"""Makes test photos: with a marker in them, turned, or with EXIF tags."""

import io

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

import solewatch.analysis.photo  # noqa: F401 (lets Pillow write HEIF)

_AS_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def marker_card(px_per_mm, side_mm=20, dictionary="DICT_4X4_50", code=7):
    """A marker with its white edge, as a greyscale picture."""
    codes = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, dictionary))
    side = round(side_mm * px_per_mm)
    square = np.where(codes.generateImageMarker(code, side), 235, 25).astype(np.uint8)
    return Image.fromarray(np.pad(square, side // 4, constant_values=235))


def with_marker(
    photo_path, px_per_mm=4, *, zoom=1, side_mm=20, dictionary="DICT_4X4_50", format="JPEG", **save
):
    """The photo with a marker on a strip added to its right, so that nothing is covered.

    The photo keeps its coordinates, times `zoom`. A region of N pixels in the result is
    N / px_per_mm² mm², so a larger `px_per_mm` makes the same wound smaller.
    `side_mm * px_per_mm` should be whole. `save` goes to Pillow, for example `exif=`.
    """
    photo = ImageOps.scale(Image.open(photo_path).convert("RGB"), zoom)
    card = marker_card(px_per_mm, side_mm, dictionary)
    size = (photo.width + card.width + 16, max(photo.height, card.height + 16))
    scene = Image.new("RGB", size, (120, 130, 140))
    scene.paste(photo)
    scene.paste(card, (photo.width + 8, (scene.height - card.height) // 2))
    return encode(scene, format, **save)


def encode(picture, format="JPEG", **save):
    encoded = io.BytesIO()
    picture.save(encoded, format, **{"quality": 92} | save)
    return encoded.getvalue()


def exif(orientation=1, **camera):
    """EXIF bytes with tags by name, such as `DateTimeOriginal="2024:05:06 07:08:09"`."""
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in camera.items()}
    return tags.tobytes()


def turned(picture, orientation, format="JPEG", **save):
    """A file that shows `picture` once its EXIF orientation is applied."""
    stored = picture.transpose(_AS_STORED[orientation]) if orientation > 1 else picture
    return encode(stored, format, exif=exif(orientation), **save)
