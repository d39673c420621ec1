"""Random views of the photos, with what each pixel shows.

Grounds are swapped and skin is darkened under every label, so that neither can stand for one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from solewatch.analysis.networks import resized
from solewatch.analysis.second_look import CLOSE_PX, FRAME_PX, view
from training import augment
from training.photos import Pixels
from training.pools import drawn_scene, one_of
from training.second_look import limbs
from training.second_look.labels import Case, Label

_WORKING_PX = 640
_DARK = 105
_CRUST_LEVEL = 40
_PAINTED = {Label.INTACT: 0.25, Label.NO_GANGRENE: 0.08}
_ODDS = {
    Label.GANGRENE: 4.5,
    Label.UNSURE: 0.3,
    Label.ESCHAR: 0.8,
    Label.INTACT: 1.5,
    Label.VARNISH: 3.5,
    Label.NO_FOOT: 0.5,
}


@dataclass(frozen=True)
class Sample:
    case: Case
    rgb: Pixels
    planes: Pixels
    """Limb, wound, black tissue and nail varnish, as the four channels of a picture."""
    painted: bool
    """Its black tissue is painted on."""


class Samples:
    def __init__(self, cases: Sequence[Case], limb_masks: Path) -> None:
        self.cases, self.limb_masks = cases, limb_masks
        self.objects = [case for case in cases if case.label == Label.NO_FOOT]
        self.eschars = [case for case in cases if case.label == Label.ESCHAR]
        sizes = Counter((case.source, case.label) for case in cases)
        own = Counter(case.person for case in cases if case.label == Label.GANGRENE)
        odds = np.array(
            [
                _ODDS.get(case.label, 1)
                / np.sqrt(sizes[case.source, case.label])
                / np.sqrt(own.get(case.person, 1))
                for case in cases
            ]
        )
        self.chances = odds / odds.sum()

    def draw(self, rng: Generator) -> Sample:
        case = self.cases[rng.choice(len(self.cases), p=self.chances)]
        rgb, planes = self.read(case)
        limb = planes[..., 0]
        whole_limb = case.label != Label.UNSURE and 0.04 < np.mean(limb > 127) < 0.75
        if limb.any() and rng.random() < 0.25:
            rgb = darken_skin(rgb, cv2.subtract(limb, planes[..., 1]), rng.uniform(0.3, 1))
        if planes[..., 3].any() and rng.random() < 0.6:
            rgb = _revarnish(rng, rgb, planes[..., 3])
        painted = bool(whole_limb and rng.random() < _PAINTED.get(case.label, 0))
        if painted:
            rgb, dead = self._blacken_toes(rng, rgb, limb)
            planes = np.dstack([limb, np.maximum(planes[..., 1], dead), dead, planes[..., 3]])
        if whole_limb and rng.random() < 0.35:
            rgb = swap_ground(rgb, limb, self.ground(rng))
        if whole_limb and rng.random() < 0.25:
            rgb = self._litter(rng, rgb, limb)
        if whole_limb and not planes[..., 2].any() and rng.random() < 0.2:
            rgb, planes = _cross_with_dark_band(rng, rgb, planes)
        if case.label == Label.NO_FOOT:
            rgb = augment.recolour(rng, rgb)
        if rng.random() < (0.25 if case.label == Label.NO_FOOT else 0.1 * (not self.objects)):
            rgb = drawn_scene(rng)
            planes = np.zeros((*rgb.shape[:2], 4), np.uint8)
        rgb, planes = (_close_view if rng.random() < 0.7 else _frame_view)(rng, rgb, planes)
        return Sample(case, augment.degrade(rng, augment.relight(rng, rgb)), planes, painted)

    def plain(self, case: Case) -> Sample:
        rgb = view(case.photo.rgb, FRAME_PX)
        return Sample(case, rgb, resized(self.read(case)[1], *rgb.shape[1::-1]), painted=False)

    def read(self, case: Case) -> tuple[Pixels, Pixels]:
        rgb = case.photo.rgb
        zoom = min(1, _WORKING_PX / max(rgb.shape))
        size = round(zoom * rgb.shape[1]), round(zoom * rgb.shape[0])
        rgb, wound = resized(rgb, *size), cv2.resize(case.photo.mask, size)
        limb = limbs.read(self.limb_masks, case, size)
        dead = _black_tissue(case, rgb, wound if case.photo.mask_path else limb)
        wound = np.maximum(wound, dead)
        varnish = _varnish(rgb, limb) if case.label == Label.VARNISH else np.zeros_like(limb)
        return rgb, np.dstack([np.maximum.reduce([limb, wound, varnish]), wound, dead, varnish])

    def ground(self, rng: Generator) -> Pixels:
        kind = rng.random()
        if kind < 0.25 and self.objects:
            return augment.recolour(rng, one_of(rng, self.objects).photo.rgb)
        if kind < 0.45:
            return np.full((8, 8, 3), rng.uniform(190, 245) + rng.uniform(-8, 8, 3), np.uint8)
        return cv2.convertScaleAbs(drawn_scene(rng), alpha=0.15 if kind < 0.7 else 1)

    def _blacken_toes(self, rng: Generator, rgb: Pixels, limb: Pixels) -> tuple[Pixels, Pixels]:
        """Toes are where the limb is both narrow and creased."""
        depth = cv2.distanceTransform(limb // 128, cv2.DIST_L2, 3)
        half_width = min(depth.max(), 0.25 * max(limb.shape))
        reach = (int(half_width) + 1,) * 2
        grey = np.log1p(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32))
        creases = np.abs(cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3))
        inside = cv2.blur(np.float32(depth > 0), reach)
        toes = cv2.blur(creases * (depth > 5), reach) / (inside + 0.1) * (1.01 - inside)
        site = _pick(rng, (toes * (depth > 2)).astype(float) ** 6)
        skin = cv2.dilate(limb, np.ones((3, 3), np.uint8)) > 127
        rgb, dead = augment.blacken_at(rng, rgb, skin, site, half_width * rng.uniform(0.4, 1.2))
        if self.eschars and rng.random() < 0.7:
            donor, planes = self.read(one_of(rng, self.eschars))
            left, top, width, height = cv2.boundingRect(planes[..., 2])
            if min(width, height) > 16:
                core = donor[top : top + height, left : left + width]
                core = core[height // 4 : -height // 4, width // 4 : -width // 4]
                core = cv2.convertScaleAbs(core, alpha=min(1, _CRUST_LEVEL / (1 + core.mean())))
                crust = cv2.copyMakeBorder(core, 0, len(rgb), 0, rgb.shape[1], cv2.BORDER_REFLECT)
                share = np.float32(dead / 255 * rng.uniform(0.3, 0.7))
                rgb = cv2.blendLinear(
                    crust[: len(rgb), : rgb.shape[1]].copy(), rgb, share, 1 - share
                )
        return rgb, dead

    def _litter(self, rng: Generator, rgb: Pixels, limb: Pixels) -> Pixels:
        """Blood, a knot in the floor or a marker, beside the limb."""
        for _ in range(rng.integers(1, 4)):
            size = int(min(limb.shape) * augment.log_uniform(rng, 0.05, 0.25)) + 4
            piece, alpha = augment.cut_out(rng, self.ground(rng), size)
            if rng.random() < 0.6:
                stain = np.float32([rng.uniform(50, 190), rng.uniform(10, 50), rng.uniform(10, 45)])
                blots = cv2.resize(rng.uniform(0, 1, (6, 6)), (size, size))
                piece = np.uint8(stain * (0.6 + 0.6 * blots[..., None]))
                alpha = np.uint8(alpha * np.clip(6 * blots - 2, 0, 1))
            elif rng.random() < 0.3:
                piece, alpha = augment.marker_card(rng, size)
            rgb = augment.paste(rng, rgb, limb, piece, alpha)
        return rgb


def swap_ground(rgb: Pixels, limb: Pixels, ground: Pixels) -> Pixels:
    alpha = cv2.GaussianBlur(np.float32(limb > 127), (0, 0), 1)
    return cv2.blendLinear(rgb, cv2.resize(ground, limb.shape[::-1]), alpha, 1 - alpha)


def darken_skin(rgb: Pixels, skin: Pixels, depth: float) -> Pixels:
    melanin = depth * cv2.GaussianBlur(np.float32(skin / 255), (0, 0), 2)
    return np.uint8(rgb * np.exp(-melanin[..., None] * np.float32([0.9, 1.05, 1.15])))


def _cross_with_dark_band(rng: Generator, rgb: Pixels, planes: Pixels) -> tuple[Pixels, Pixels]:
    """A shadow, strap or cuff. Unlike dead tissue, it runs past the limb."""
    y, x = _pick(rng, planes[..., 0])
    angle, span = rng.uniform(0, np.pi), max(rgb.shape)
    along = span * np.array([np.cos(angle), np.sin(angle)])
    start, end = (tuple(map(int, (x, y) + side * along)) for side in (-1, 1))
    width = int(span * augment.log_uniform(rng, 0.04, 0.25)) + 1
    band = cv2.line(np.zeros(rgb.shape[:2], np.float32), start, end, (1,), width)
    if rng.random() < 0.5:
        shadow = rng.uniform(0.4, 0.75) * cv2.GaussianBlur(band, (0, 0), rng.uniform(1, 6))
        return np.uint8(rgb * (1 - shadow[..., None])), planes
    cloth = cv2.convertScaleAbs(drawn_scene(rng), alpha=augment.log_uniform(rng, 0.1, 0.5))
    bare = np.uint8(255 * (1 - band))
    return swap_ground(rgb, bare, cloth), np.minimum(planes, bare[..., None])


def _varnish(rgb: Pixels, limb: Pixels) -> Pixels:
    """Spots on the limb whose colour is far from that of the skin around them."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    lightness, red, _ = cv2.split(np.float32(lab) - cv2.medianBlur(lab, 51))
    skin = np.median(lab[limb > 127], axis=0)
    odd = (lab[..., 0] < 0.45 * skin[0]) & (lightness < -25) | (red > 16) | (lab[..., 1] < 118)
    near = cv2.dilate(limb, np.ones((5, 5), np.uint8)) > 127
    return cv2.morphologyEx(255 * np.uint8(odd & near), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))


def _revarnish(rng: Generator, rgb: Pixels, varnish: Pixels) -> Pixels:
    """Few people in the photos wear it, so theirs takes the colours of blood and dead tissue."""
    colour = augment.log_uniform(rng, 25, 200) * np.float32([1, *rng.uniform(0.1, 0.7, 2)])
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    gloss = grey[..., None] - np.median(grey[varnish > 127])
    return swap_ground(rgb, 255 - varnish, np.uint8((colour + gloss).clip(0, 255)))


def _black_tissue(case: Case, rgb: Pixels, within: Pixels) -> Pixels:
    if case.label not in (Label.GANGRENE, Label.ESCHAR):
        return np.zeros_like(within)
    if not case.ovals:
        return within * (cv2.blur(rgb[..., 0], (9, 9)) < _DARK)
    dead = np.zeros_like(within)
    for oval in case.ovals:
        start, end = np.reshape(oval, (2, 2)) * dead.shape[::-1] / 100
        cv2.ellipse(dead, (tuple((start + end) / 2), tuple(end - start), 0), (255,), -1)
    return dead


def _frame_view(rng: Generator, rgb: Pixels, planes: Pixels) -> tuple[Pixels, Pixels]:
    if rng.random() < 0.4:
        turns = rng.integers(4)
        return tuple(view(np.rot90(each, turns).copy(), FRAME_PX) for each in (rgb, planes))
    height, width = rgb.shape[:2]
    centre = (width * rng.uniform(0.4, 0.6), height * rng.uniform(0.4, 0.6))
    span = np.sqrt(width * height) * augment.log_uniform(rng, 0.7, 1.5)
    return augment.view(rng, rgb, planes, centre, span, FRAME_PX)


def _close_view(rng: Generator, rgb: Pixels, planes: Pixels) -> tuple[Pixels, Pixels]:
    """Of the wound, or of a dark or red spot that the segmenter might take for one."""
    focus = next((planes[..., each] for each in (2, 3) if planes[..., each].any()), planes[..., 1])
    span = max(rgb.shape) * augment.log_uniform(rng, 0.13, 0.4)
    if focus.any() and rng.random() < 0.8:
        y, x = _pick(rng, focus)
        span = max(span, np.sqrt(np.count_nonzero(focus)) * rng.uniform(1, 3))
    else:
        green = np.float32(rgb[..., 1])
        spots = cv2.blur(green, (31, 31)) - cv2.blur(green, (7, 7))
        on_limb = cv2.blur(planes[..., 0], (15, 15)) / 255
        y, x = _pick(rng, spots.clip(0) ** 3 * (0.15 + on_limb**2))
    return augment.view(rng, rgb, planes, (x, y), span, CLOSE_PX)


def _pick(rng: Generator, odds: NDArray[np.generic]) -> tuple[int, int]:
    running = np.cumsum(odds, dtype=float)
    return divmod(int(np.searchsorted(running, rng.random() * running[-1])), odds.shape[1])
