"""Renders rulers of many designs beside a wound, and things that look like rulers but are not."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis import geometry, polygons
from solewatch.analysis.colour import LINEAR_LIGHT
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize, Scale, Shape
from testkit.scenes import SKIN_TONES, TWELVE_MP, WOUND_RGB, blob

Rng = np.random.Generator

PX_PER_MM = 20
INCH = 25.4
# The spacing of the ticks in millimetres, and every how many of them a longer rank comes.
METRIC = {
    "millimetres": (1, (5, 10)),
    "half millimetres": (0.5, (2, 10, 20)),
    "millimetres, no fives": (1, (10,)),
    "millimetres, fives as tens": (1, (5,)),
}
OTHER_UNITS = {
    "eighths": (INCH / 8, (2, 4, 8)),
    "sixteenths": (INCH / 16, (2, 4, 8, 16)),
    "thirty-seconds": (INCH / 32, (2, 4, 8, 16, 32)),
    "tenths": (INCH / 10, (5, 10)),
    "twentieths": (INCH / 20, (2, 10, 20)),
    "twelfths": (INCH / 12, (3, 6, 12)),
    "two millimetres": (2, (5,)),
    "two millimetres, tens marked": (2, (5, 10)),
    "five millimetres": (5, (2,)),
}
# The ground and the ink, in linear light.
_PAINTS = {
    "paper": ((0.85, 0.85, 0.82), (0.03, 0.03, 0.03)),
    "faded": ((0.8, 0.8, 0.8), (0.22, 0.22, 0.24)),
    "blue ink": ((0.85, 0.85, 0.85), (0.03, 0.08, 0.45)),
    "yellow tape": ((0.85, 0.65, 0.04), (0.03, 0.03, 0.03)),
    "steel": ((0.4, 0.41, 0.43), (0.04, 0.04, 0.04)),
    "wood": ((0.6, 0.38, 0.15), (0.04, 0.03, 0.02)),
    "white on black": ((0.03, 0.03, 0.03), (0.8, 0.8, 0.8)),
    "clear": (None, (0.02, 0.02, 0.02)),
}
_WORDS = ("Wound Measuring Guide", "PATIENT:   DATE:", "Discard after single use", "millimillilli")
_COARSE = 8


@dataclass(frozen=True, eq=False)
class Print:
    """A strip whose top edge faces the wound."""

    design: str
    paint: str
    ink: np.ndarray  # 0 to 255, at `PX_PER_MM`

    @property
    def size_mm(self) -> Floats:
        return np.array(self.ink.shape[::-1]) / PX_PER_MM


@dataclass(frozen=True, eq=False)
class RulerScene:
    """Lengths are millimetres from the wound's middle, with x along the strip."""

    wound: Floats
    strip: Print
    corner: tuple[float, float]  # the strip's top left
    backdrop: Print | None  # lies beyond the strip, as a sheet or a sock would
    camera: Floats  # 3×4, to pixels
    bend_mm: float  # the radius with which the strip curves away from the camera
    blur_px: float
    noise: float
    jpeg_quality: int
    light: tuple[float, float, float]  # the exposure, and its slope across and down the frame
    skin: tuple[int, int, int]
    size: ImageSize

    def to_pixels(self, points: Floats, bend_mm: float = math.inf) -> Floats:
        depth = points[:, :1] ** 2 / (2 * bend_mm)
        seen = np.hstack([points, depth, np.ones_like(depth)]) @ self.camera.T
        return seen[:, :2] / seen[:, 2:]

    @property
    def outline(self) -> Shape:
        return Shape(outline=polygons.to_ring(self.to_pixels(self.wound)))

    @property
    def area_cm2(self) -> float:
        return polygons.area(self.wound) / 100

    @property
    def length_cm(self) -> float:
        return float(np.linalg.norm(self.wound[:, None] - self.wound, axis=2).max() / 10)

    def edge(self, mm: float) -> Floats:
        """The ends of so much of the strip's edge, beside the wound, in pixels."""
        return self.to_pixels(np.array([[-mm / 2, self.corner[1]], [mm / 2, self.corner[1]]]))


def ruler(rng: Rng, design: str, far_edge: str | None = None, shortest_mm: float = 1.8) -> Print:
    """Ticks are as long and as thick in any unit, as on real rulers."""
    ink = _blank(rng.choice([50, 60, 80, 100, 150, 200]), rng.uniform(18, 32))
    _graduate(ink, rng, design, shortest_mm)
    if far_edge:
        turned = np.ascontiguousarray(ink[::-1, ::-1])
        _graduate(turned, rng, far_edge, shortest_mm)
        ink = np.ascontiguousarray(turned[::-1, ::-1])
    else:
        _write(ink, rng, str(rng.choice(_WORDS)), 3, len(ink) / PX_PER_MM - 2, rng.uniform(2, 4))
    return Print(design, str(rng.choice(list(_PAINTS))), ink)


def metric_ruler(rng: Rng) -> Print:
    design = str(rng.choice(list(METRIC), p=[0.75, 0.1, 0.1, 0.05]))
    far_edges = [None, None, None, "sixteenths", "eighths", "tenths", "millimetres"]
    return ruler(rng, design, far_edges[rng.integers(len(far_edges))])


def _blank(length_mm: float, height_mm: float) -> np.ndarray:
    return np.zeros((round(height_mm * PX_PER_MM), round(length_mm * PX_PER_MM)), np.uint8)


def _bars(count: int, centres_mm: Floats, widths_mm: Floats | float) -> np.ndarray:
    """One row of upright lines, with each pixel as dark as the share of it that they cover."""
    half = np.broadcast_to(widths_mm, len(centres_mm)) / 2
    edges = np.column_stack([centres_mm - half, centres_mm + half]).ravel() * PX_PER_MM
    before = np.cumsum(np.diff(edges, prepend=0) * (np.arange(len(edges)) % 2))
    return (255 * np.diff(np.interp(np.arange(count + 1), edges, before))).round().astype(np.uint8)


def _graduate(ink: np.ndarray, rng: Rng, design: str, shortest_mm: float) -> None:
    step, ranks = (METRIC | OTHER_UNITS)[design]
    shortest = rng.uniform(shortest_mm, 4) * (0.65 if step < 0.9 else 1)
    longest = min(9, max(shortest * rng.uniform(1.6, 2.6), 4))
    shares = np.linspace(0, 1, len(ranks) + 1) ** rng.uniform(0.7, 1.4)
    width = min(rng.uniform(0.12, 0.32), 0.4 * step)
    bold, inset, margin = rng.choice([1, 1, 1.4]), rng.choice([0, 0, 1.5]), rng.uniform(0.5, 5)
    places = np.arange(margin, ink.shape[1] / PX_PER_MM - 0.5, step)
    top = round(inset * PX_PER_MM)
    for every, share in zip((1, *ranks), shares, strict=True):
        rows = ink[top : top + round((shortest + share * (longest - shortest)) * PX_PER_MM)]
        thickness = width * (bold if every == ranks[-1] else 1)
        np.maximum(rows, _bars(ink.shape[1], places[::every], thickness), out=rows)
    if inset and rng.random() < 0.7:
        ink[top - 4 : top] = 255
    height, beside = rng.uniform(2, 3.5), rng.random() < 0.4
    for number, x in enumerate(places[:: ranks[-1]]):
        left = x + 0.6 if beside else x - 0.4 * height * len(str(number))
        below = inset + longest + (0.6 * height if beside else height + 0.5)
        _write(ink, rng, str(number), left, below, height)


def _write(ink: np.ndarray, rng: Rng, text: str, x: float, y: float, height_mm: float) -> None:
    place = (round(x * PX_PER_MM), round(y * PX_PER_MM))
    size = height_mm * PX_PER_MM / 22
    cv2.putText(ink, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, 255, 5, cv2.LINE_AA)


def _lines(rng: Rng, count: int, step: float, cover: float, jitter: float = 0) -> np.ndarray:
    places = np.arange(step, count / PX_PER_MM, step)
    return _bars(count, places + rng.uniform(-jitter, jitter, len(places)) * step, cover * step)


def _text(rng: Rng, ink: np.ndarray) -> None:
    height = rng.uniform(1.5, 4)
    for y in np.arange(height + 1, len(ink) / PX_PER_MM, 1.7 * height):
        _write(ink, rng, " ".join(rng.choice([*_WORDS, "1111I1111l", "IIIII"], 12)), 0, y, height)


def _barcode(rng: Rng, ink: np.ndarray) -> None:
    widths = rng.integers(1, rng.integers(3, 6), 1000) * rng.uniform(0.25, 0.6)
    centres = np.cumsum(widths) - widths / 2
    rows = round(rng.uniform(3, 14) * PX_PER_MM)
    ink[:rows] = _bars(ink.shape[1], centres[::2], widths[::2])
    ink[: rows + 30] |= _bars(ink.shape[1], centres[::20], widths[::20])


def _postal_code(rng: Rng, ink: np.ndarray) -> None:
    places = np.arange(1, ink.shape[1] / PX_PER_MM, rng.uniform(1, 1.3))
    ink[20:70] = _bars(ink.shape[1], places, 0.45)
    ink[70:120] = _bars(ink.shape[1], places[rng.random(len(places)) < rng.uniform(0.2, 0.4)], 0.45)


def _stripes(rng: Rng, ink: np.ndarray) -> None:
    ink[:] = _lines(rng, ink.shape[1], rng.uniform(0.8, 4), rng.uniform(0.15, 0.5))


def _hem(rng: Rng, ink: np.ndarray) -> None:
    _stripes(rng, ink[: round(rng.uniform(2, 7) * PX_PER_MM)])


def _ribs(rng: Rng, ink: np.ndarray) -> None:
    stitches = _lines(rng, len(ink), rng.uniform(0.6, 1.2), 0.4, 0.1)[:, None] // 4
    ink[:] = np.maximum(_lines(rng, ink.shape[1], rng.uniform(1.2, 4), 0.4, 0.06), stitches)


def _grid(step: tuple[float, float], cover: float, jitter: float) -> Callable[..., None]:
    def draw(rng: Rng, ink: np.ndarray) -> None:
        size = rng.uniform(*step)
        rows, columns = (_lines(rng, count, size, cover, jitter) for count in ink.shape)
        ink[:] = np.maximum(rows[:, None], columns)

    return draw


def _graph_paper(rng: Rng, ink: np.ndarray) -> None:
    step = rng.choice([1, 2, INCH / 10])
    for every, width in ((1, 0.1), (5, 0.2), (10, 0.35)):
        rows, columns = (_lines(rng, n, step * every, width / step / every) for n in ink.shape)
        np.maximum(ink, np.maximum(rows[:, None], columns), out=ink)


PATTERNS = {
    "text": _text,
    "barcode": _barcode,
    "postal code": _postal_code,
    "stripes": _stripes,
    "hem": _hem,
    "ribbed sock": _ribs,
    "gauze": _grid((0.7, 1.8), 0.3, 0.15),
    "tiles": _grid((3, 12), 0.1, 0),
    "graph paper": _graph_paper,
}
DECOYS = (*OTHER_UNITS, *PATTERNS)


def decoy(rng: Rng, design: str, size_mm: tuple[float, float] = (110, 35)) -> Print:
    if design in OTHER_UNITS:
        return ruler(rng, design)
    ink = _blank(*size_mm)
    PATTERNS[design](rng, ink)
    return Print(design, str(rng.choice(["paper", "faded", "blue ink", "white on black"])), ink)


def random_scene(
    rng: Rng, strip: Print, size: ImageSize = TWELVE_MP, bend_mm: float = math.inf, **fixed: float
) -> RulerScene:
    """The wound and 30 mm of the strip are in view. Blur is given for a 12 MP photo."""
    wound = blob(math.exp(rng.uniform(math.log(0.3), math.log(30))), rng)
    length = strip.size_mm[0]
    corner = (-rng.uniform(20, length - 20), wound[:, 1].max() + rng.uniform(2, 20))
    backdrop = None
    if rng.random() < 0.4:
        backdrop = decoy(rng, str(rng.choice(["text", "ribbed sock", "gauze", "tiles"])), (120, 60))
    frame = np.array([size.width, size.height])
    while True:
        drawn = {
            "distance_mm": rng.uniform(120, 450),
            "tilt_degrees": rng.uniform(0, 40),
            "focal": rng.uniform(0.68, 0.85),  # of the long side: lenses of 24 to 30 mm
            "blur_px": rng.uniform(0.7, 2.2),
        } | fixed
        direction, roll = rng.uniform(0, 2 * math.pi, 2)
        axis = np.array([math.cos(direction), math.sin(direction), 0])
        turn = cv2.Rodrigues(np.array([0, 0, roll]))[0]
        turn = turn @ cv2.Rodrigues(axis * math.radians(drawn["tilt_degrees"]))[0]
        aim = (*rng.normal((0, corner[1] / 2), 12), 0)
        lens = np.diag([drawn["focal"] * frame.max()] * 2 + [1])
        lens[:2, 2] = frame / 2
        scene = RulerScene(
            wound,
            strip,
            corner,
            backdrop,
            lens @ np.column_stack([turn, (0, 0, drawn["distance_mm"]) - turn @ aim]),
            bend_mm,
            drawn["blur_px"] * frame.max() / TWELVE_MP.width,
            rng.uniform(1, 5),
            int(rng.integers(75, 96)),
            (rng.uniform(0.4, 1.1), *rng.uniform(-0.5, 0.5, 2)),
            SKIN_TONES[rng.integers(len(SKIN_TONES))],
            size,
        )
        ticks = np.array([[-15, corner[1] + 10], [15, corner[1] + 10]])
        needed = scene.to_pixels(np.vstack([wound, ticks]))
        if (needed > 20).all() and (needed < frame - 20).all():
            return scene


def errors_pct(scene: RulerScene, scale: Scale) -> tuple[float, float, float]:
    """Of 20 mm along the ruler, of the wound's length whichever way it lies, and of its area."""
    wound = geometry.measure(scene.outline, id=1, image=scene.size, scale=scale, outline_error=0)
    along_mm = math.dist(*polygons.project(scale.to_mm, scene.edge(20)))
    ratios = along_mm / 20, wound.length_cm / scene.length_cm, wound.area_cm2 / scene.area_cm2
    return tuple(100 * (ratio - 1) for ratio in ratios)


def render(scene: RulerScene) -> bytes:
    """Blur in linear light, then uneven light, the sRGB curve, noise and JPEG."""
    width, height = scene.size.width, scene.size.height
    wound = np.zeros((height, width), np.uint8)
    cv2.fillPoly(wound, [np.array(scene.outline.outline).round().astype(np.int32)], 1)
    colours = np.zeros((256, 1, 3), np.float32)
    colours[:2, 0] = LINEAR_LIGHT[np.array([scene.skin, WOUND_RGB])]
    light = cv2.LUT(cv2.merge([wound] * 3), colours)
    if scene.backdrop:
        _lay(light, scene, scene.backdrop, (-60, scene.corner[1] + 12), math.inf)
    _lay(light, scene, scene.strip, scene.corner, scene.bend_mm)
    light = cv2.GaussianBlur(light, (0, 0), scene.blur_px)
    exposure, across, down = scene.light
    light *= (1 + down * np.linspace(-0.5, 0.5, height, dtype=np.float32))[:, None, None]
    columns = exposure * (1 + across * np.linspace(-0.5, 0.5, width, dtype=np.float32))
    light.reshape(height, -1)[:] *= columns.repeat(3)

    # A square root first, so that a table of 256 entries is fine enough in the shadows.
    roots = cv2.convertScaleAbs(cv2.sqrt(light, light), alpha=255)
    curve = np.interp((np.arange(256) / 255) ** 2, LINEAR_LIGHT, np.arange(256))
    pixels = cv2.LUT(roots, curve.round().astype(np.uint8))
    grain = np.random.default_rng(0).normal(128, 32, (509, 509)).clip(0, 255).astype(np.uint8)
    grain = np.pad(grain, ((0, height), (0, width)), "wrap")[:height, :width]
    pixels = cv2.addWeighted(pixels, 1, cv2.merge([grain] * 3), scene.noise / 32, -4 * scene.noise)
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=scene.jpeg_quality)
    return jpeg.getvalue()


def _lay(
    light: np.ndarray, scene: RulerScene, strip: Print, corner: tuple[float, float], bend_mm: float
) -> None:
    along = np.linspace(0, strip.size_mm[0], 30)
    rim = np.array([(x, y) for x in along for y in (0, strip.size_mm[1])]) + corner
    seen = scene.to_pixels(rim, bend_mm)
    left, top = np.clip(seen.min(axis=0) - 4, 0, light.shape[1::-1]).astype(int)
    right, bottom = np.clip(seen.max(axis=0) + 4, 0, light.shape[1::-1]).astype(int)
    under = light[top:bottom, left:right]
    if not under.size:
        return
    # Rays are cast on a coarse grid that overhangs by a cell, and interpolated between.
    rows, columns = np.indices(np.array(under.shape[:2]) // _COARSE + 3) * _COARSE - _COARSE / 2
    maps = (_hit(scene, columns + left, rows + top, bend_mm) - corner) * PX_PER_MM - 0.5
    maps = cv2.resize(maps.astype(np.float32), None, fx=_COARSE, fy=_COARSE)
    maps = maps[_COARSE : _COARSE + under.shape[0], _COARSE : _COARSE + under.shape[1]]
    footprint = PX_PER_MM * 10 / math.dist(*scene.edge(10))
    ink = cv2.GaussianBlur(strip.ink, (0, 0), 0.35 * footprint)
    ink, cover = (
        cv2.remap(layer, maps, None, cv2.INTER_LINEAR).astype(np.float32) / 255
        for layer in (ink, np.full_like(ink, 255))
    )
    ground, colour = _PAINTS[strip.paint]
    if ground is None:
        ground, cover = (0.7, 0.7, 0.7), np.maximum(0.2 * cover, ink)
    paint = np.column_stack([ground, np.subtract(colour, ground)])
    under[:] = under * cv2.merge([1 - cover] * 3) + cv2.transform(cv2.merge([cover, ink]), paint)


def _hit(scene: RulerScene, x: Floats, y: Floats, bend_mm: float) -> Floats:
    """Where each pixel's ray meets the bent strip, in millimetres along it and across."""
    back = np.linalg.inv(scene.camera[:, :3])
    eye, rays = -back @ scene.camera[:, 3], np.dstack([x, y, np.ones_like(x)]) @ back.T
    curvature = 1 / bend_mm
    a = curvature * rays[..., 0] ** 2 / 2
    b = rays[..., 2] - curvature * eye[0] * rays[..., 0]
    c = curvature * eye[0] ** 2 / 2 - eye[2]
    reach = 2 * c / np.maximum(b + np.sqrt((b**2 - 4 * a * c).clip(0)), 1e-9)
    points = eye[:2] + reach[..., None] * rays[..., :2]
    if curvature:
        slope = points[..., 0] * curvature
        points[..., 0] = (slope * np.hypot(1, slope) + np.arcsinh(slope)) * bend_mm / 2
    return points.clip(-1000, 1000)
