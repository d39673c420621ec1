"""Renders what a phone would see of a flat wound and a marker card, with the truth known."""

import io
import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis import polygons
from solewatch.analysis.colour import LINEAR_LIGHT
from solewatch.analysis.markers import CARD_EDGE, DEFAULT_DICTIONARY, aruco_dictionary, cells_of
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize, Shape
from solewatch.analysis.tracing import fill

SIDE_MM = 20
TWELVE_MP = ImageSize(width=4032, height=3024)
SKIN_TONES = ((232, 190, 170), (198, 150, 118), (141, 96, 70), (84, 58, 46))
WOUND_RGB = (170, 25, 35)

_SUPERSAMPLING = 4


@dataclass(frozen=True, eq=False)
class Scene:
    """Lengths are millimetres in the wound's plane, from the wound's middle."""

    wound: Floats
    markers: tuple[tuple[float, float, float], ...]  # the centre and turn (radians) of each
    distance_mm: float = 250
    tilt_degrees: float = 0
    tilt_direction: float = 0
    aim: tuple[float, float] = (0, 0)
    lift_mm: float = 0  # of the markers, towards the camera
    blur_px: float = 1
    noise: float = 2
    jpeg_quality: int = 90
    exposure: float = 1
    skin: tuple[int, int, int] = SKIN_TONES[1]
    first_code: int = 0
    size: ImageSize = TWELVE_MP

    def to_pixels(self, lift_mm: float = 0) -> Floats:
        """A pinhole camera with the view of a phone's main lens (26 mm equivalent)."""
        width, height = self.size.width, self.size.height
        focal_px = 0.75 * max(width, height)
        lens = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
        axis = np.array([math.cos(self.tilt_direction), math.sin(self.tilt_direction), 0])
        turn = cv2.Rodrigues(axis * math.radians(self.tilt_degrees))[0]
        origin = turn @ (-self.aim[0], -self.aim[1], -lift_mm) + (0, 0, self.distance_mm)
        return lens @ np.column_stack([turn[:, :2], origin])

    def marker_to_pixels(self, index: int) -> Floats:
        x, y, turn = self.markers[index]
        cos, sin = SIDE_MM * math.cos(turn), SIDE_MM * math.sin(turn)
        centred = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
        return self.to_pixels(self.lift_mm) @ [[cos, -sin, x], [sin, cos, y], [0, 0, 1]] @ centred

    def square(self, index: int, edge: float = 0) -> Floats:
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (1 + 2 * edge) - edge
        return polygons.project(self.marker_to_pixels(index), corners)

    @property
    def outline(self) -> Shape:
        return Shape(outline=polygons.to_ring(polygons.project(self.to_pixels(), self.wound)))

    @property
    def area_cm2(self) -> float:
        return polygons.area(self.wound) / 100

    def bounds(self) -> tuple[Floats, Floats]:
        cards = [self.square(index, CARD_EDGE) for index in range(len(self.markers))]
        points = np.concatenate([self.outline.outline, *cards])
        return points.min(axis=0), points.max(axis=0)


def blob(area_cm2: float, rng: np.random.Generator) -> Floats:
    angle = np.linspace(0, 2 * math.pi, 240, endpoint=False)
    radius = 1 + sum(
        rng.uniform(0, 0.4 / k) * np.cos(k * angle + rng.uniform(0, 7)) for k in range(2, 6)
    )
    ring = (radius * np.array([np.cos(angle), np.sin(angle)])).T
    return ring * math.sqrt(100 * area_cm2 / polygons.area(ring))


def beside(wound: Floats, direction: float, turn: float, gap_mm: float = 10) -> tuple[float, float]:
    """The centre of a marker whose black square is `gap_mm` from the wound's edge."""
    square = np.exp(1j * (turn + math.pi / 4 + np.arange(4) * math.pi / 2)) * SIDE_MM / math.sqrt(2)
    reach = 2 * float(np.abs(wound).max()) + SIDE_MM + gap_mm
    for _ in range(8):
        corners = square + reach * np.exp(1j * direction)
        reach -= polygons.gap(np.stack([corners.real, corners.imag], axis=1), wound) - gap_mm
    return reach * math.cos(direction), reach * math.sin(direction)


def random_scene(rng: np.random.Generator, markers: int = 1, **fixed: float) -> Scene:
    """A scene that fits in the frame. A second marker is the first one's neighbour on a card."""
    wound = blob(math.exp(rng.uniform(math.log(0.3), math.log(30))), rng)
    while True:
        direction, turn = rng.uniform(0, 2 * math.pi, 2)
        x, y = beside(wound, direction, turn)
        along = turn + round((direction - turn) / (math.pi / 2) + 1) * math.pi / 2
        step = SIDE_MM * (1 + 2 * CARD_EDGE) * np.array([math.cos(along), math.sin(along)])
        drawn = {
            "distance_mm": rng.uniform(150, 500),
            "tilt_degrees": rng.uniform(0, 45),
            "tilt_direction": rng.uniform(0, 2 * math.pi),
            "aim": tuple(rng.normal((x / 2, y / 2), 15)),
            "blur_px": rng.uniform(0.7, 2.5),
            "noise": rng.uniform(1, 5),
            "jpeg_quality": int(rng.integers(75, 96)),
            "exposure": rng.uniform(0.4, 1.3),
            "skin": SKIN_TONES[rng.integers(len(SKIN_TONES))],
            "first_code": int(rng.integers(50)),
        }
        card = tuple((x + n * step[0], y + n * step[1], turn) for n in range(markers))
        scene = Scene(wound, card, **drawn | fixed)
        low, high = scene.bounds()
        if (low > 20).all() and (high < (scene.size.width - 20, scene.size.height - 20)).all():
            return scene


def render(scene: Scene) -> bytes:
    """Blur in linear light, then the sRGB curve, noise and JPEG. Only the subject is drawn."""
    full = (scene.size.width, scene.size.height)
    low, high = scene.bounds()
    left, top = np.clip(low - 16, 0, full).astype(int)
    right, bottom = np.clip(high + 16, 0, full).astype(int)
    patch = ImageSize(width=right - left, height=bottom - top)
    outline = polygons.to_ring(np.array(scene.outline.outline) - (left, top))
    palette = np.repeat(LINEAR_LIGHT[np.array([scene.skin])], 256, axis=0)
    palette[255] = LINEAR_LIGHT[list(WOUND_RGB)]
    light = np.take(palette, fill([Shape(outline=outline)], patch), axis=0)
    for index in range(len(scene.markers)):
        _draw_card(light, scene, index, (left, top))
    light = cv2.GaussianBlur(light, (0, 0), scene.blur_px)

    pixels = np.tile(_encoded(np.tile(palette[:1], (full[0], 1)), scene.exposure), (full[1], 1, 1))
    pixels[top:bottom, left:right] = _encoded(light, scene.exposure)
    grain = _grain(pixels.shape)
    pixels = cv2.addWeighted(pixels, 1, grain, scene.noise / 32, -4 * scene.noise)
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=scene.jpeg_quality)
    return jpeg.getvalue()


def _draw_card(light: np.ndarray, scene: Scene, index: int, origin: tuple[int, int]) -> None:
    card = scene.square(index, CARD_EDGE) - origin
    left, top = np.clip(card.min(axis=0) - 1, 0, None).astype(int)
    right, bottom = (card.max(axis=0) + 2).astype(int)
    under = light[top:bottom, left:right]
    size = under.shape[1::-1]
    cells = cells_of(aruco_dictionary(DEFAULT_DICTIONARY), (scene.first_code + index) % 50)
    side = 2 * len(cells)
    edge = round(CARD_EDGE * side)
    white = np.pad(cells.repeat(2, axis=0).repeat(2, axis=1), edge, constant_values=True)
    printed = np.dstack([np.where(white, 0.8, 0.04), np.ones(white.shape)]).astype(np.float32)

    # OpenCV puts a pixel's centre at whole numbers, half a pixel from ours.
    from_print = np.array([[1, 0, 0.5 - edge], [0, 1, 0.5 - edge], [0, 0, side]])
    to_fine = np.diag([_SUPERSAMPLING, _SUPERSAMPLING, 1.0])
    to_fine[:2, 2] = -_SUPERSAMPLING * np.add(origin, (left, top)) - 0.5
    warp = to_fine @ scene.marker_to_pixels(index) @ from_print
    fine_size = (size[0] * _SUPERSAMPLING, size[1] * _SUPERSAMPLING)
    fine = cv2.warpPerspective(printed, warp, fine_size, flags=cv2.INTER_NEAREST)
    drawn = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    under[:] = under * (1 - drawn[..., 1:]) + drawn[..., :1]


def _encoded(light: np.ndarray, exposure: float) -> np.ndarray:
    curve = np.interp(np.arange(8192) / 8191 * exposure, LINEAR_LIGHT, np.arange(256))
    return curve.round().astype(np.uint8)[(light * 8191 + 0.5).astype(np.uint16)]


@cache
def _grain(shape: tuple[int, ...]) -> np.ndarray:
    """Noise about 128 with a deviation of 32, the same in each channel so that JPEG keeps it."""
    grain = np.random.default_rng(0).standard_normal(shape[:2], np.float32) * 32 + 128
    return cv2.merge([grain.round().clip(0, 255).astype(np.uint8)] * 3)
