"""How much the area of one wound changes when only its photo does."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from solewatch.analysis.analyzer import Analyzer
from training import photos
from training.photos import Pixels, Split
from training.scoring.figures import Figure, figure

_GREY = (128, 128, 128)


def score(analyzer: Analyzer, data: Path, split: Split) -> Iterator[Figure]:
    areas: dict[str, list[float]] = {}
    for photo in photos.load(data, "fuseg", split):
        if photo.mask.any():
            for name, (encoded, zoom) in _variants(photo.rgb).items():
                area_px = analyzer.analyze(encoded).area_px or 0
                areas.setdefault(name, []).append(area_px / zoom**2)
    table = np.array(list(areas.values())).T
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
        "dim and warm": (rgb * np.array([0.8, 0.75, 0.68]), 1),
        "bright and cool": ((rgb * np.array([1.08, 1.12, 1.2])).clip(max=255), 1),
    }
    encoded = {name: (photos.as_jpeg(picture), zoom) for name, (picture, zoom) in changed.items()}
    return encoded | {"JPEG quality 50": (photos.as_jpeg(rgb, 50), 1)}
