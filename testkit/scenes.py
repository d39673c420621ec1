"""Renders what a phone would see of a flat wound and a marker card, with the truth known."""

import io
import math
from collections.abc import Callable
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
PAPER, INK = 0.8, 0.04

_SUPERSAMPLING = 4
_DOTS_PER_CELL = 20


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
    focal: float = 0.75  # in long sides: a phone's main lens (26 mm equivalent)
    edges: tuple[float, ...] = (CARD_EDGE,) * 4  # the white edge on each side, in marker sides

    def camera(self) -> Floats:
        """The 3×4 matrix of a pinhole camera. The wound's plane is z = 0, and z points away."""
        width, height = self.size.width, self.size.height
        focal_px = self.focal * max(width, height)
        lens = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
        axis = np.array([math.cos(self.tilt_direction), math.sin(self.tilt_direction), 0])
        turn = cv2.Rodrigues(axis * math.radians(self.tilt_degrees))[0]
        origin = turn @ (-self.aim[0], -self.aim[1], 0) + (0, 0, self.distance_mm)
        return lens @ np.column_stack([turn, origin])

    def to_pixels(self, lift_mm: float = 0) -> Floats:
        return self.camera() @ [[1, 0, 0], [0, 1, 0], [0, 0, -lift_mm], [0, 0, 1]]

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
        card = tuple((x + n * step[0], y + n * step[1], turn) for n in range(markers))
        scene = Scene(wound, card, **random_photography(rng, (x / 2, y / 2)) | fixed)
        if in_frame(scene, *scene.bounds()):
            return scene


def random_photography(rng: np.random.Generator, middle: tuple[float, float]) -> dict:
    return {
        "distance_mm": rng.uniform(150, 500),
        "tilt_degrees": rng.uniform(0, 45),
        "tilt_direction": rng.uniform(0, 2 * math.pi),
        "aim": tuple(rng.normal(middle, 15)),
        "blur_px": rng.uniform(0.7, 2.5),
        "noise": rng.uniform(1, 5),
        "jpeg_quality": int(rng.integers(75, 96)),
        "exposure": rng.uniform(0.4, 1.3),
        "skin": SKIN_TONES[rng.integers(len(SKIN_TONES))],
        "first_code": int(rng.integers(50)),
    }


def in_frame(scene: Scene, low: Floats, high: Floats) -> bool:
    return (low > 20).all() and (high < (scene.size.width - 20, scene.size.height - 20)).all()


def render(scene: Scene, spoil: Callable[[np.ndarray, Floats], None] | None = None) -> bytes:
    """`spoil` may change the light, and is given the pixel of its top-left corner."""
    light, origin = bare_skin(scene, scene.outline, *scene.bounds(), margin_px=160 if spoil else 16)
    for index in range(len(scene.markers)):
        _draw_card(light, scene, index, origin)
    if spoil:
        spoil(light, origin)
    return photographed(scene, light, origin)


def bare_skin(
    scene: Scene, wound: Shape, low: Floats, high: Floats, margin_px: int = 16
) -> tuple[np.ndarray, np.ndarray]:
    """The wound in linear light, and where that patch starts. Only the subject is drawn."""
    full = (scene.size.width, scene.size.height)
    origin = np.clip(low - margin_px, 0, full).astype(int)
    width, height = np.clip(high + margin_px, 0, full).astype(int) - origin
    inside = Shape(outline=polygons.to_ring(np.array(wound.outline) - origin))
    palette = np.repeat(LINEAR_LIGHT[np.array([scene.skin])], 256, axis=0)
    palette[255] = LINEAR_LIGHT[list(WOUND_RGB)]
    return np.take(palette, fill([inside], ImageSize(width=width, height=height)), axis=0), origin


def photographed(scene: Scene, light: np.ndarray, origin: np.ndarray) -> bytes:
    """Blur in linear light, then the sRGB curve, noise and JPEG."""
    light = cv2.GaussianBlur(light, (0, 0), scene.blur_px)
    row = np.tile(LINEAR_LIGHT[np.array([scene.skin])], (scene.size.width, 1))
    pixels = np.tile(_encoded(row, scene.exposure), (scene.size.height, 1, 1))
    (left, top), (height, width) = origin, light.shape[:2]
    pixels[top : top + height, left : left + width] = _encoded(light, scene.exposure)
    grain = _grain(pixels.shape)
    pixels = cv2.addWeighted(pixels, 1, grain, scene.noise / 32, -4 * scene.noise)
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=scene.jpeg_quality)
    return jpeg.getvalue()


def _draw_card(light: np.ndarray, scene: Scene, index: int, origin: np.ndarray) -> None:
    card = scene.square(index, CARD_EDGE) - origin
    left, top = np.clip(card.min(axis=0) - 1, 0, None).astype(int)
    right, bottom = (card.max(axis=0) + 2).astype(int)
    under = light[top:bottom, left:right]
    size = under.shape[1::-1]
    cells = cells_of(aruco_dictionary(DEFAULT_DICTIONARY), (scene.first_code + index) % 50)
    side = _DOTS_PER_CELL * len(cells)
    edges = np.multiply(scene.edges, side).round().astype(int).reshape(2, 2)
    dots = cells.repeat(_DOTS_PER_CELL, axis=0).repeat(_DOTS_PER_CELL, axis=1)
    white = np.pad(dots, edges, constant_values=True)
    printed = np.dstack([np.where(white, PAPER, INK), np.ones(white.shape)]).astype(np.float32)

    # OpenCV puts a pixel's centre at whole numbers, half a pixel from ours.
    from_print = np.array([[1, 0, 0.5 - edges[1, 0]], [0, 1, 0.5 - edges[0, 0]], [0, 0, side]])
    to_fine = np.diag([_SUPERSAMPLING, _SUPERSAMPLING, 1.0])
    to_fine[:2, 2] = -_SUPERSAMPLING * np.add(origin, (left, top)) - 0.5
    warp = to_fine @ scene.marker_to_pixels(index) @ from_print
    fine_size = (size[0] * _SUPERSAMPLING, size[1] * _SUPERSAMPLING)
    fine = cv2.warpPerspective(printed, warp, fine_size, flags=cv2.INTER_NEAREST)
    drawn = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    under[:] = under * (1 - drawn[..., 1:]) + drawn[..., :1]


def _encoded(light: np.ndarray, exposure: float) -> np.ndarray:
    """Glare may be up to eight times as bright as white."""
    curve = np.interp(np.arange(2**16) / 8191 * exposure, LINEAR_LIGHT, np.arange(256))
    return curve.round().astype(np.uint8)[(light * 8191 + 0.5).astype(np.uint16)]


@cache
def _grain(shape: tuple[int, ...]) -> np.ndarray:
    """Noise about 128 with a deviation of 32, the same in each channel so that JPEG keeps it."""
    grain = np.random.default_rng(0).standard_normal(shape[:2], np.float32) * 32 + 128
    return cv2.merge([grain.round().clip(0, 255).astype(np.uint8)] * 3)
