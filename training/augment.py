"""Random changes that a different phone, room or patient would make to a photo."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.photos import Pixels

_MARKERS = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def view(
    rng: Generator, rgb: Pixels, mask: Pixels, centre: tuple[float, float], span: float, size: int
) -> tuple[Pixels, Pixels]:
    """A turned, mirrored and slightly stretched square, `span` source pixels wide."""
    zoom = size / span
    if zoom < 0.7:  # warpAffine does not filter, so a strong reduction would alias
        shrink = zoom / 0.9
        rgb, mask = (
            cv2.resize(plane, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            for plane in (rgb, mask)
        )
        centre, zoom = (centre[0] * shrink, centre[1] * shrink), 0.9
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = log_uniform(rng, 0.88, 1.14)
    linear = zoom * turn @ np.diag([stretch * rng.choice([-1, 1]), 1 / stretch])
    matrix = np.column_stack([linear, size / 2 - linear @ centre])
    border = cv2.BORDER_REFLECT if rng.random() < 0.6 else cv2.BORDER_CONSTANT
    return (
        cv2.warpAffine(rgb, matrix, (size, size), borderMode=border),
        cv2.warpAffine(mask, matrix, (size, size), borderMode=border),
    )


def relight(rng: Generator, rgb: Pixels, wound: Pixels | None = None) -> Pixels:
    """Exposure, white balance, saturation, shadows and, outside `wound`, skin tone."""
    height, width = rgb.shape[:2]
    light = rgb.astype(np.float32) / 255
    if wound is not None and rng.random() < 0.2:
        # Melanin absorbs blue most, and a wound bed has none. The wide blur keeps the label's
        # edge from showing in the picture.
        skin = 1 - 0.6 * cv2.GaussianBlur(wound.astype(np.float32) / 255, (0, 0), 5)
        light *= np.exp(-rng.uniform(-0.15, 0.8) * skin[..., None] * np.float32([0.85, 1.05, 1.2]))
    if rng.random() < 0.3:
        shade = rng.uniform(0.55, 1.2, (3, 3)).astype(np.float32)
        light *= cv2.resize(shade, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]
    if rng.random() < 0.8:
        saturation = 0 if rng.random() < 0.015 else log_uniform(rng, 0.7, 1.3)
        gains = log_uniform(rng, 0.72, 1.25) * np.exp(rng.normal(0, 0.05 * saturation, 3))
        mix = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
        light = cv2.pow(cv2.transform(light, mix).clip(0, 1), log_uniform(rng, 0.78, 1.28))
    return cv2.convertScaleAbs(light, alpha=255)


def relight_gently(rng: Generator, rgb: Pixels, wound: Pixels | None = None) -> Pixels:
    """Half the change, for labels that colour largely decides."""
    return cv2.addWeighted(rgb, 0.5, relight(rng, rgb, wound), 0.5, 0)


def recolour(rng: Generator, rgb: Pixels) -> Pixels:
    """Half the time, another hue and shade: a few kinds of object must stand for all."""
    if rng.random() < 0.5:
        return rgb
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    shifted = ((hue.astype(int) + round(rng.normal(-5, 14))) % 180).astype(np.uint8)
    duller = cv2.convertScaleAbs(saturation, alpha=rng.uniform(0.3, 1))
    darker = cv2.convertScaleAbs(value, alpha=rng.uniform(0.5, 1.15))
    return cv2.cvtColor(cv2.merge([shifted, duller, darker]), cv2.COLOR_HSV2RGB)


def degrade(rng: Generator, rgb: Pixels) -> Pixels:
    """Focus, sharpening, sensor noise and compression."""
    focus = rng.random()
    if focus < 0.3:
        soft = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 1.5))
        rgb = soft if focus < 0.15 else cv2.addWeighted(rgb, 1.8, soft, -0.8, 0)
    if rng.random() < 0.2:
        noise = rng.standard_normal(rgb.shape, np.float32) * rng.uniform(2, 7)
        rgb = (rgb + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))]
        rgb = cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], quality)[1], cv2.IMREAD_COLOR_RGB)
    return rgb


def skin_coloured(rgb: Pixels) -> NDArray[np.bool_]:
    red, green, blue = cv2.split(cv2.blur(rgb, (5, 5)))
    return (red > 75) & (red > green) & (green > 0.85 * blue)


def blacken(rng: Generator, rgb: Pixels, wound: Pixels) -> tuple[Pixels, Pixels]:
    """Turns a patch of skin dry and black, and gives its mask: the photos have few black toes.

    The patch starts at a wound if there is one, and ends at the foot's edge.
    """
    red, _, blue = rgb.astype(np.float32).transpose(2, 0, 1)
    skin = skin_coloured(rgb) | (wound > 127)
    surely_skin = cv2.erode((skin & (red > 1.25 * blue)).astype(np.uint8), np.ones((9, 9)))
    margin = len(wound) // 6
    sites = wound > 127 if wound.max() > 127 else surely_skin
    starts = margin + np.argwhere(sites[margin:-margin, margin:-margin])
    if not len(starts):
        return rgb, np.zeros_like(wound)
    # Toes have little skin around them, and gangrene starts there.
    odds = (1.2 - cv2.blur(skin.astype(float), (41, 41))[tuple(starts.T)]) ** 2
    site = rng.choice(starts, p=odds / odds.sum())
    return blacken_at(rng, rgb, skin, site, log_uniform(rng, 0.045, 0.22) * max(wound.shape))


def blacken_at(
    rng: Generator, rgb: Pixels, skin: NDArray[np.bool_], site: tuple[int, int], radius: float
) -> tuple[Pixels, Pixels]:
    """Blackens the `skin` around a row and column, and gives the patch's mask."""

    def mottle(cells: int) -> np.ndarray:
        noise = rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(noise, skin.shape[::-1], interpolation=cv2.INTER_CUBIC)

    y, x = site
    red, green, _ = rgb.astype(np.float32).transpose(2, 0, 1)
    rows, columns = np.indices(skin.shape, np.float32)
    reach = np.hypot(rows - y, (columns - x) * log_uniform(rng, 0.7, 1.4)) / radius
    patch = skin & (reach + rng.uniform(0, 0.2) * mottle(10) < 1)
    alpha = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), 0.6 + radius * rng.uniform(0, 0.1))
    relief = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) / np.float32(np.median(green[skin]) + 1)
    texture = np.exp(rng.uniform(0, 0.3) * mottle(24) + rng.uniform(0, 0.25) * mottle(80))
    tint = np.array([rng.uniform(1, 1.4), 1, rng.uniform(0.85, 1.2)])
    level = min(rng.uniform(12, 48), 0.3 * red[y, x])
    dead = cv2.convertScaleAbs((level * relief * texture)[..., None] * tint)
    return cv2.blendLinear(dead, rgb, alpha, 1 - alpha), cv2.convertScaleAbs(alpha, alpha=255)


def paste(rng: Generator, rgb: Pixels, wound: Pixels, patch: Pixels, alpha: Pixels) -> Pixels:
    """Lays `patch` somewhere that it hides no wound, if a few tries find such a place."""
    height, width = alpha.shape
    for _ in range(6):
        top = rng.integers(rgb.shape[0] - height + 1)
        left = rng.integers(rgb.shape[1] - width + 1)
        place = np.s_[top : top + height, left : left + width]
        if not wound[place].any():
            weight = alpha.astype(np.float32) / 255
            rgb = rgb.copy()
            rgb[place] = cv2.blendLinear(patch, rgb[place].copy(), weight, 1 - weight)
            break
    return rgb


def cut_out(rng: Generator, source: Pixels, size: int) -> tuple[Pixels, Pixels]:
    """An oval piece of `source`, and its alpha."""
    height, width = source.shape[:2]
    centre = (width * rng.uniform(0.25, 0.75), height * rng.uniform(0.25, 0.75))
    patch, _ = view(rng, source, source[..., 0], centre, log_uniform(rng, 25, 160), size)
    patch, alpha = recolour(rng, patch), np.zeros((size, size), np.uint8)
    axes = (size * 0.92, size * rng.uniform(0.55, 0.92))
    cv2.ellipse(alpha, ((size / 2, size / 2), axes, rng.uniform(0, 180)), (255,), -1, cv2.LINE_AA)
    return patch, cv2.GaussianBlur(alpha, (0, 0), rng.uniform(0.5, 1.5))


def transplant(
    rng: Generator, rgb: Pixels, mask: Pixels, donor: Pixels, donor_mask: Pixels
) -> tuple[Pixels, Pixels]:
    """Moves another photo's largest wound onto skin, with little or none of its surroundings.

    If only produce were pasted, a network would learn that whatever has a clean edge is no wound.
    """
    _, _, boxes, centres = cv2.connectedComponentsWithStats(donor_mask)
    largest = 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()
    span = 1.5 * boxes[largest, 2:4].max()
    size = 2 * int(log_uniform(rng, 8, 0.35 * len(rgb)))
    patch, wound = view(rng, donor, donor_mask, tuple(centres[largest]), span, size)
    margin = 1 + 2 * int(size * rng.uniform(0, 0.06))
    alpha = cv2.dilate(wound, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (margin, margin)))
    alpha = cv2.GaussianBlur(alpha, (0, 0), rng.uniform(0.5, 1.5))[..., None] / 255

    half = size // 2
    bare_skin = (skin_coloured(rgb) & (mask == 0)).astype(np.uint8)
    inland = cv2.erode(bare_skin, np.ones((size * 3 // 4,) * 2, np.uint8))
    sites = np.argwhere(inland[half:-half, half:-half])
    if not len(sites):
        return rgb, mask
    top, left = sites[rng.integers(len(sites))]
    place = np.s_[top : top + size, left : left + size]
    rgb, mask = rgb.copy(), mask.copy()
    rgb[place] = alpha * patch + (1 - alpha) * rgb[place]
    mask[place] = np.maximum(wound, (1 - alpha[..., 0]) * mask[place])
    return rgb, mask


def marker_card(rng: Generator, size: int) -> tuple[Pixels, Pixels]:
    """A printed marker on its white border, and its alpha."""
    card = np.pad(_MARKERS.generateImageMarker(int(rng.integers(50)), 60), 12, constant_values=255)
    ink, paper = rng.uniform(5, 50), rng.uniform(170, 255)
    printed = (ink + card / 255 * (paper - ink)).astype(np.uint8)
    matrix = cv2.getRotationMatrix2D((42, 42), rng.uniform(0, 360), 0.72)
    patch, alpha = (
        cv2.resize(plane, (size, size), interpolation=cv2.INTER_AREA)
        for plane in (
            cv2.warpAffine(printed, matrix, (84, 84), borderValue=(paper,)),
            cv2.warpAffine(np.full_like(card, 255), matrix, (84, 84)),
        )
    )
    return cv2.cvtColor(patch, cv2.COLOR_GRAY2RGB), alpha


def from_further_off(rng: Generator, rgb: Pixels, mask: Pixels) -> tuple[Pixels, Pixels]:
    """The crop made smaller, on a plain floor or sheet.

    The wound photos have few plain grounds, so a network would take one to mean "no foot here".
    """
    size = len(rgb)
    side = int(size * rng.uniform(0.4, 0.9))
    top, left = rng.integers(size - side + 1, size=2)
    shown = np.ones((side, side), np.uint8)
    if rng.random() < 0.5:
        shown = cv2.circle(0 * shown, (side // 2, side // 2), int(0.56 * side), 1, -1)
    scene, wound = clutter(rng, size, most_shapes=3), np.zeros_like(mask)
    for whole, part in ((scene, rgb), (wound, mask)):
        small = cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA)
        whole[top : top + side, left : left + side][shown > 0] = small[shown > 0]
    return scene, wound


def clutter(rng: Generator, size: int, most_shapes: int = 11) -> Pixels:
    """Flat shapes on a plain ground: a wall, a floor or a page, with no skin in it."""

    def colour() -> list[float]:
        return [float(level) for level in rng.uniform(20, 240) + rng.normal(0, 35, 3)]

    rgb = np.full((size, size, 3), np.clip(colour(), 0, 255), np.uint8)
    for _ in range(rng.integers(most_shapes + 1)):
        corners = rng.integers(-size // 2, size * 3 // 2, (rng.integers(2, 5), 2), np.int32)
        cv2.fillPoly(rgb, [corners], colour(), cv2.LINE_AA)
    return rgb


def dress(rng: Generator, rgb: Pixels) -> Pixels:
    """Other clothes and furniture, mostly dark, behind the skin: neither is necrosis."""
    backdrop = clutter(rng, len(rgb)) * np.float32(log_uniform(rng, 0.08, 1))
    backdrop *= cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None] / np.float32(255) + 0.6
    skin = cv2.morphologyEx(skin_coloured(rgb).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5)))
    alpha = cv2.GaussianBlur(skin.astype(np.float32), (0, 0), 0.8)
    return cv2.blendLinear(rgb, cv2.convertScaleAbs(backdrop), alpha, 1 - alpha)
