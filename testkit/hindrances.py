"""Flat scenes whose marker is under a shadow's edge, in glare, under a fingertip or trimmed."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from solewatch.analysis import polygons
from solewatch.analysis.colour import LINEAR_LIGHT
from solewatch.analysis.polygons import Floats
from testkit import scenes
from testkit.scenes import SIDE_MM, Scene

Hindrance = Literal["shadow", "glare", "fingertip", "trimmed"]
HINDRANCES: tuple[Hindrance, ...] = ("shadow", "glare", "fingertip", "trimmed")


def hindered(scene: Scene, hindrance: Hindrance, rng: np.random.Generator) -> bytes:
    if hindrance == "trimmed":
        return scenes.render(replace(scene, edges=tuple(rng.uniform(0.5, 2, 4) / SIDE_MM)))

    def spoil(light: np.ndarray, origin: Floats) -> None:
        pixels = np.moveaxis(np.indices(light.shape[:2])[::-1], 0, -1) + origin + 0.5
        on_card = polygons.project(np.linalg.inv(scene.marker_to_pixels(0)), pixels) - 0.5
        at_mm = (on_card @ (SIDE_MM, 1j * SIDE_MM)).astype(np.complex64)[..., None]
        {"shadow": _shadow, "glare": _glare, "fingertip": _fingertip}[hindrance](
            light, at_mm, scene, rng
        )

    return scenes.render(scene, spoil)


def _shadow(light: np.ndarray, at_mm: np.ndarray, _: Scene, rng: np.random.Generator) -> None:
    """Its edge crosses the black square, is 0.4 to 4 mm wide, and leaves 10-50% of the light."""
    beyond_mm = (at_mm * np.exp(1j * rng.uniform(0, 2 * math.pi))).real - rng.uniform(-8, 8)
    shade = (1 + np.tanh(beyond_mm / rng.uniform(0.2, 2))) / 2
    light *= 1 - shade * rng.uniform(0.5, 0.9)


def _glare(light: np.ndarray, at_mm: np.ndarray, _: Scene, rng: np.random.Generator) -> None:
    """A spot 4 to 12 mm wide at half height, from 40% to 150% as bright as the paper."""
    from_spot_mm = np.abs(at_mm - complex(*rng.uniform(-10, 10, 2)))
    light += scenes.PAPER * rng.uniform(0.4, 1.5) * 0.5 ** ((from_spot_mm / rng.uniform(2, 6)) ** 2)


def _fingertip(
    light: np.ndarray, at_mm: np.ndarray, scene: Scene, rng: np.random.Generator
) -> None:
    """A finger 14 mm wide, of the foot's colour, reaches 1.5 to 6 mm in over a corner."""
    outward = np.exp(1j * math.pi * (0.25 + rng.integers(4) / 2))
    centre = outward * (SIDE_MM / math.sqrt(2) + 7 - rng.uniform(1.5, 6))
    along = (at_mm - centre) / outward * np.exp(1j * rng.uniform(-0.6, 0.6))
    cover = ((7 - np.abs(along - along.real.clip(0))) / 0.2).clip(0, 1)
    light += cover * (LINEAR_LIGHT[list(scene.skin)] * rng.uniform(0.7, 1.2) - light)
