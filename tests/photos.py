"""Test photos with a marker in them."""

import io

import cv2
import numpy as np
from PIL import Image, ImageOps


def marker_card(px_per_mm, side_mm=20, dictionary="DICT_4X4_50", code=7):
    """A marker with its white edge, as a greyscale picture."""
    codes = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, dictionary))
    side = round(side_mm * px_per_mm)
    square = codes.generateImageMarker(code, side)
    return Image.fromarray(
        np.pad(np.where(square, 235, 25), side // 4, constant_values=235).astype(np.uint8)
    )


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
