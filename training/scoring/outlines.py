"""How well outlines and areas match the labelled ones."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis import geometry
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.result import Analysis, Scale
from training import dataset, photos
from training.photos import LabelledPhoto, Pool, Split
from training.scoring.figures import Figure, dice, figure, overlap

# Ten pixels to the centimetre, with no error of its own, so a range shows the outline's alone.
_EXACT_SCALE = Scale(method="marker", to_mm=np.eye(3).tolist(), area_error=0)
_PX_PER_CM2 = 100
_SIZES = {"under 0.5%": (0, 0.005), "0.5% to 2%": (0.005, 0.02), "over 2%": (0.02, math.inf)}
_TONES = {"lighter": (41, math.inf), "middle": (10, 41), "darker": (-math.inf, 10)}


@dataclass(frozen=True)
class Outlined:
    photo: LabelledPhoto
    analysis: Analysis
    overlap: tuple[int, int, int]

    @property
    def stretch_needed(self) -> float | None:
        """How many times wider, on a log scale, the area's range must be to hold the label's."""
        if not (self.analysis.area_cm2_range and self.analysis.area_cm2):
            return None
        if not self.overlap[2]:
            return math.inf
        low, high = self.analysis.area_cm2_range
        miss = math.log(self.overlap[2] / _PX_PER_CM2 / self.analysis.area_cm2)
        return abs(miss) / max(math.log(high / low) / 2, 1e-9)


def outline(analyzer: Analyzer, data: Path, names: Sequence[str], split: Split) -> list[Outlined]:
    results = []
    for photo in (photo for name in names for photo in photos.load(data, name, split)):
        analysis = geometry.rescaled(analyzer.analyze(photo.path.read_bytes()), _EXACT_SCALE)
        found = geometry.fill(analysis.regions, analysis.image)
        results.append(Outlined(photo, analysis, overlap(found > 0, photo.mask > 0)))
    return results


def score(analyzer: Analyzer, data: Path, split: Split) -> Iterator[Figure]:
    name = "Wounds" if dataset.is_imported(data) else "FUSeg"
    feet = outline(analyzer, data, [Pool.WOUNDS], split)
    yield from _summary(name, feet)
    if close_ups := outline(analyzer, data, [Pool.FOOT_CLOSE_UPS, Pool.PRESSURE_SORES], split):
        yield from _summary("Medetec", close_ups)
    if elsewhere := outline(analyzer, data, [photos.OTHER_CLINIC], split):
        yield from _summary("WSNet", elsewhere)
    wounded = {each.photo: each for each in feet if each.overlap[2]}
    for band, members in bands(list(wounded)).items():
        results = [wounded[photo] for photo in members]
        yield _figure(f"{name} Dice, {band}", results, lambda it: dice(it.overlap))


def bands(wounded: Sequence[LabelledPhoto]) -> dict[str, list[LabelledPhoto]]:
    """The photos by the size of their wounds, and again by the tone of their skin."""
    return {
        f"{label} {band}": [it for it, x in zip(wounded, measures, strict=True) if low <= x < high]
        for label, limits, measures in (
            ("share of frame", _SIZES, [np.mean(photo.mask > 0) for photo in wounded]),
            ("skin", _TONES, [_skin_angle(photo) for photo in wounded]),
        )
        for band, (low, high) in limits.items()
    }


def write_worst(results: list[Outlined], path: Path, count: int = 20) -> None:
    """A contact sheet of the lowest scores: labels in blue, the analysis in green."""
    sheet = Image.new("RGB", (5 * 384, math.ceil(count / 5) * 384))
    for place, each in enumerate(sorted(results, key=lambda each: dice(each.overlap))[:count]):
        zoom = 384 / max(each.photo.mask.shape)
        tile = cv2.resize(each.photo.rgb, None, fx=zoom, fy=zoom)
        found = geometry.fill(each.analysis.regions, each.analysis.image)
        for mask, colour in ((each.photo.mask, (0, 80, 255)), (found, (0, 255, 0))):
            shrunk = (cv2.resize(mask, tile.shape[1::-1]) > 127).astype(np.uint8)
            rings, _ = cv2.findContours(shrunk, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
            cv2.drawContours(tile, rings, -1, colour)
        caption = f"{each.photo.path.stem} {dice(each.overlap):.2f} {each.analysis.outcome}"
        cv2.putText(tile, caption, (4, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 0))
        sheet.paste(Image.fromarray(tile), (place % 5 * 384, place // 5 * 384))
    sheet.save(path)


def _summary(name: str, results: list[Outlined]) -> Iterator[Figure]:
    wounded = [each for each in results if each.overlap[2]]
    ranged = [each for each in results if each.stretch_needed is not None]
    for label, members, row, statistic in (
        ("Dice, per image", results, lambda it: dice(it.overlap), np.mean),
        ("Dice, pooled", results, lambda it: it.overlap, dice),
        ("median area error", wounded, _area_error, np.median),
        ("photos with every wound missed", wounded, lambda it: not it.overlap[0], np.sum),
        ("labelled areas in range", ranged, lambda it: it.stretch_needed <= 1, np.mean),
        ("median range, as a factor either way", ranged, _range_factor, np.median),
    ):
        yield _figure(f"{name} {label}", members, row, statistic)


def _figure(
    name: str,
    results: list[Outlined],
    row: Callable[[Outlined], Any],
    statistic: Callable[..., Any] = np.mean,
) -> Figure:
    groups = photos.groups_of(each.photo for each in results)
    return figure(name, list(map(row, results)), statistic, groups)


def _area_error(result: Outlined) -> float:
    _, found, truth = result.overlap
    return abs(found / truth - 1)


def _range_factor(result: Outlined) -> float:
    assert result.analysis.area_cm2_range
    low, high = result.analysis.area_cm2_range
    return math.sqrt(high / low)


def _skin_angle(photo: LabelledPhoto) -> float:
    """The individual typology angle of a band around the wounds. Lighting sways it a great deal."""
    distance = cv2.distanceTransform((photo.mask == 0).astype(np.uint8), cv2.DIST_L2, 3)
    band = photo.rgb[(distance > 15) & (distance < 35)]
    if not band.size:
        return math.nan
    lightness, _, yellow = np.median(
        cv2.cvtColor(band[None] / np.float32(255), cv2.COLOR_RGB2Lab)[0], axis=0
    )
    return math.degrees(math.atan2(lightness - 50, abs(yellow)))
