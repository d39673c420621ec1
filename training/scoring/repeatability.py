"""How much the area of one wound changes when only its photo does."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import fmean
from zoneinfo import ZoneInfo

import numpy as np
from PIL import Image, ImageOps

from solewatch.analysis.analyzer import Analyzer
from solewatch.clinical.healing import Reading, repeat_error, trend
from solewatch.errors import SetupError
from training import photos
from training.photos import Pixels, Pool, Split
from training.scoring.figures import Figure, figure

_GREY = (128, 128, 128)
_START = datetime(2026, 1, 5, 12, tzinfo=UTC)
_ORDERS = 50


def score(analyzer: Analyzer, data: Path, split: Split) -> Iterator[Figure]:
    areas: dict[str, list[float]] = {}
    errors: dict[str, list[float]] = {}
    for photo in photos.load(data, Pool.WOUNDS, split):
        if photo.mask.any():
            for name, (encoded, zoom) in _variants(photo.rgb).items():
                regions = analyzer.analyze(encoded).regions
                sizes = [region.area_px / zoom**2 for region in regions]
                stated = [repeat_error(region.outline_error, 0) for region in regions]
                areas.setdefault(name, []).append(sum(sizes))
                errors.setdefault(name, []).append(fmean(stated, sizes) if any(sizes) else 0)
    if not areas:
        raise SetupError(f"The {split} split of {data} has no photo with a wound's mask.")
    table, stated_errors = (np.array(list(by_name.values())).T for by_name in (areas, errors))
    rates = [
        _alert_rates(*wound) for wound in zip(table, stated_errors, strict=True) if wound[0].all()
    ]
    table = table[table[:, 0] > 0]
    changes = np.abs(table[:, 1:] / table[:, :1] - 1)
    for name, change in zip(list(areas)[1:], changes.T, strict=True):
        yield figure(f"Median area change, {name}", change, np.median)
    yield figure("Median area change, all", changes, np.median)
    yield figure("Wound lost in a changed photo", table[:, 1:] == 0)
    deviations = np.log(table[table.all(axis=1)]).std(axis=1, ddof=1)
    yield figure("Deviation of log area, median wound", deviations, np.median)
    yield figure("Deviation of log area, 90th centile", deviations, lambda d: np.quantile(d, 0.9))
    yield figure("Deviation of log area, pooled", deviations, lambda d: np.sqrt(np.mean(d**2)))
    yield figure("False growth alerts, a visit", [false for false, _ in rates])
    yield figure("Doublings caught at once", [caught for _, caught in rates])


def _alert_rates(areas: Sequence[float], errors: Sequence[float]) -> tuple[float, float]:
    """One wound's photos as weekly visits in any order: as they are, and the last doubled."""

    def grew(order: Sequence[int], last_times: int) -> list[bool]:
        factors = [1] * (len(order) - 1) + [last_times]
        readings = [
            Reading(_START + timedelta(weeks=week), areas[n] * factors[week], None, errors[n])
            for week, n in enumerate(order)
        ]
        return [visit.grew for visit in trend(readings, zone=ZoneInfo("UTC")).visits[1:]]

    rng = Random(0)
    orders = [rng.sample(range(len(areas)), len(areas)) for _ in range(_ORDERS)]
    return fmean(fmean(grew(it, 1)) for it in orders), fmean(grew(it, 2)[-1] for it in orders)


def _variants(rgb: Pixels) -> dict[str, tuple[bytes, float]]:
    """Each changed photo, with how many times larger its lengths are. The first is unchanged."""
    image = Image.fromarray(rgb)
    changed = {
        "unchanged": (rgb, 1),
        "turned 90°": (np.rot90(rgb), 1),
        "turned 30°": (image.rotate(30, Image.Resampling.BICUBIC, True, fillcolor=_GREY), 1),
        "mirrored": (rgb[:, ::-1], 1),
        "half size": (ImageOps.scale(image, 0.5), 0.5),
        "double size": (ImageOps.scale(image, 2), 2),
        "further off": (ImageOps.expand(image, max(image.size) // 2, _GREY), 1),
        "dim and warm": (rgb * np.array([0.8, 0.75, 0.68]), 1),
        "bright and cool": ((rgb * np.array([1.08, 1.12, 1.2])).clip(max=255), 1),
    }
    encoded = {name: (photos.as_jpeg(picture), zoom) for name, (picture, zoom) in changed.items()}
    return encoded | {"JPEG quality 50": (photos.as_jpeg(rgb, 50), 1)}
