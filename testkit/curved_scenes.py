"""Renders a wound and a card on curved skin, with the truth known.

Nothing here uses the product's model of a surface. Skin is a cylinder, a sphere or the inside of a
ring (a saddle, and no quadric), and paper is laid on it by walking along it in small steps.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from solewatch.analysis import card, polygons
from solewatch.analysis.markers import CARD_EDGE, DEFAULT_DICTIONARY, aruco_dictionary, cells_of
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import Shape
from testkit import scenes
from testkit.scenes import SIDE_MM, Scene

Form = Literal["cylinder", "sphere", "saddle"]
Kind = Literal["card", "bent", "stiff"]
FORMS: tuple[Form, ...] = ("cylinder", "sphere", "saddle")

_FINE = 8
_STEPS = 16
_CLEARANCE_MM = 3


@dataclass(frozen=True)
class Skin:
    """It touches z = 0 at the origin, z points into the foot, and it bulges along x."""

    form: Form
    radius_mm: float
    hollow_mm: float  # the radius of a saddle's other curve

    def nearest(self, points: Floats) -> tuple[Floats, Floats]:
        """The nearest points of the skin, and its outward normals there."""
        if self.form == "saddle":
            axis = np.array([0, 0, -self.hollow_mm])
            core = axis + _unit((points - axis) * (0, 1, 1)) * (self.hollow_mm + self.radius_mm)
        else:
            core = points * (0, self.form == "cylinder", 0) + (0, 0, self.radius_mm)
        normals = _unit(points - core)
        return core + self.radius_mm * normals, normals

    def walk(
        self, start: Floats, ways: Floats, carried: Floats | None = None
    ) -> tuple[Floats, ...]:
        """The ends of straight walks along the skin, the normals there, and a carried direction."""
        stride = np.linalg.norm(ways, axis=-1, keepdims=True) / _STEPS
        points, headings = start + 0 * ways, _unit(ways)
        carried = headings if carried is None else carried
        for _ in range(_STEPS):
            halfway = self.nearest(points + headings * stride / 2)[1]
            points, normals = self.nearest(points + _along(headings, halfway) * stride)
            headings, carried = (_along(_along(it, halfway), normals) for it in (headings, carried))
        return points, normals, carried


@dataclass(frozen=True, eq=False)
class CurvedScene:
    """`flat` gives the camera, and the wound and the squares as walks from the wound's middle."""

    flat: Scene
    skin: Skin
    kind: Kind

    @cached_property
    def _wound(self) -> tuple[Floats, ...]:
        """Rings from the middle of the wound out to its edge."""
        rings = np.linspace(0, 1, 13)[:, None, None] * self.flat.wound
        return self.skin.walk(np.zeros(3), _lifted(rings))

    @property
    def outline(self) -> Shape:
        return Shape(outline=polygons.to_ring(self.pixels(self._wound[0][-1])))

    @property
    def area_cm2(self) -> float:
        mesh = self._wound[0]
        turned = np.roll(mesh, 1, axis=1)
        facets = np.cross(turned[1:] - mesh[:-1], mesh[1:] - turned[:-1])
        return float(np.linalg.norm(facets, axis=-1).sum() / 200)

    def pixels(self, points: Floats) -> Floats:
        seen = _lifted(points, 1) @ self.flat.camera().T
        return seen[..., :2] / seen[..., 2:]

    def facing(self, points: Floats, normals: Floats) -> Floats:
        """The cosine of the angle between each normal and the way to the camera."""
        camera = self.flat.camera()
        eye = -np.linalg.solve(camera[:, :3], camera[:, 3])
        return (_unit(eye - points) * normals).sum(axis=-1)

    @cached_property
    def squares(self) -> tuple[Floats, Floats]:
        """A mesh of half cells over each square and its white edge, and the mesh's normals."""
        cells, side_mm, edge = len(self._pattern(0)), SIDE_MM, CARD_EDGE
        if self.kind == "card":
            side_mm, edge = SIDE_MM * card.TILE_SIDE, card.TILE_EDGE / card.TILE_SIDE
        lines = np.array([-edge, *np.linspace(0, 1, 2 * cells + 1), 1 + edge]) - 0.5
        x, y, turn = np.array(self.flat.markers).T
        headings = _lifted(np.stack([np.cos(turn), np.sin(turn)], axis=1))
        placed = self.skin.walk(np.zeros(3), _lifted(np.stack([x, y], axis=1)), headings)
        centre, normal, right = (it[:, None, None] for it in placed)
        ways = side_mm * (right * lines[:, None] + np.cross(right, normal) * lines[:, None, None])
        if self.kind == "stiff":
            return centre + ways, normal + 0 * ways
        return self.skin.walk(centre, ways)[:2]

    def _pattern(self, index: int) -> np.ndarray:
        if self.kind == "card":
            return card.TILE
        return cells_of(aruco_dictionary(DEFAULT_DICTIONARY), (self.flat.first_code + index) % 50)

    def bounds(self) -> tuple[Floats, Floats]:
        points = np.vstack([self.outline.outline, self.pixels(self.squares[0]).reshape(-1, 2)])
        return points.min(axis=0), points.max(axis=0)

    def in_view(self) -> bool:
        """Whether the wound, and a plain marker's black square, are short of the skyline."""
        wound = self.facing(*self._wound[:2]).min() > math.cos(math.radians(70))
        black = self.facing(*self.squares)[:, 1:-1, 1:-1].min() > math.cos(math.radians(80))
        return (
            wound and (black or self.kind == "card") and scenes.in_frame(self.flat, *self.bounds())
        )

    def render(self) -> bytes:
        light, origin = scenes.bare_skin(self.flat, self.outline, *self.bounds())
        meshes, facings = self.pixels(self.squares[0]) - origin, self.facing(*self.squares)
        for shade in (scenes.PAPER, scenes.INK):  # neighbours' white edges may overlap
            for index, (mesh, facing) in enumerate(zip(meshes, facings, strict=True)):
                black = np.pad(~self._pattern(index).repeat(2, axis=0).repeat(2, axis=1), 1)
                shown = (facing[1:, 1:] > 0) & (facing[:-1, :-1] > 0)
                _paint(light, mesh, shown & (black | (shade == scenes.PAPER)), shade)
        return scenes.photographed(self.flat, light, origin)


def random_curved_scene(
    rng: np.random.Generator, kind: Kind, form: Form, least_radius_mm: float, **fixed: object
) -> CurvedScene:
    """The camera is up to 30° from the wound's normal, and the wound no wider than the radius."""
    radius_mm, hollow_mm = np.exp(rng.uniform(math.log(least_radius_mm), math.log(150), 2))
    skin = Skin(form, radius_mm, hollow_mm)
    tightest_mm = min(radius_mm, hollow_mm) if form == "saddle" else radius_mm
    largest_cm2 = min(30, math.pi * tightest_mm**2 / 400)
    while True:
        wound = scenes.blob(math.exp(rng.uniform(math.log(0.3), math.log(largest_cm2))), rng)
        direction, turn = rng.uniform(0, 2 * math.pi, 2)
        markers = ((*scenes.beside(wound, direction, turn), turn),)
        if kind == "card":
            markers = _around(wound, turn, rng)
        camera = {
            "distance_mm": rng.uniform(150, 350),
            "tilt_degrees": rng.uniform(0, 30),
            "aim": tuple(rng.normal(0, 10, 2)),
        }
        flat = replace(Scene(wound, markers, **scenes.random_photography(rng, (0, 0))), **camera)
        scene = CurvedScene(replace(flat, **fixed), skin, kind)
        if scene.in_view():
            return scene


def _around(
    wound: Floats, turn: float, rng: np.random.Generator
) -> tuple[tuple[float, float, float], ...]:
    """The smallest card that clears the wound. For a larger wound it is cut in two."""
    needed_mm = 2 * (np.linalg.norm(wound, axis=1).max() + _CLEARANCE_MM)
    size = card.SMALL if needed_mm <= card.opening(card.SMALL) * SIDE_MM else card.LARGE
    centres = card.tile_centres(size) * SIDE_MM
    apart_mm = max(0, needed_mm - card.opening(size) * SIDE_MM) / 2
    centres += apart_mm * np.where(centres[:, 1:] > 0, (0, 1), (-1, -1))
    placed = (centres + rng.normal(0, 1, 2)) @ (1, 1j) * np.exp(1j * turn)
    return tuple((it.real, it.imag, turn) for it in placed)


def _paint(light: np.ndarray, mesh: Floats, facets: np.ndarray, shade: float) -> None:
    left, top = np.floor(mesh.min(axis=(0, 1))).astype(int) - 1
    right, bottom = np.ceil(mesh.max(axis=(0, 1))).astype(int) + 1
    fine = np.zeros(((bottom - top) * _FINE, (right - left) * _FINE), np.uint8)
    at = (((mesh - (left, top)) * _FINE - 0.5) * 16).round().astype(np.int32)
    for quad in np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=2)[facets]:
        cv2.fillConvexPoly(fine, quad, 255, shift=4)
    cover = cv2.resize(fine, (right - left, bottom - top), interpolation=cv2.INTER_AREA) / 255
    under = light[top:bottom, left:right]
    under += cover[..., None] * (shade - under)


def _lifted(points: Floats, value: float = 0) -> Floats:
    return np.concatenate([points, np.full_like(points[..., :1], value)], axis=-1)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def _along(directions: Floats, normals: Floats) -> Floats:
    return _unit(directions - normals * (directions * normals).sum(axis=-1, keepdims=True))
