"""How often intact feet and produce raise an alarm, and how often blackened feet do not."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.result import Analysis
from training import augment, photos
from training.photos import Pixels, Split
from training.scoring.figures import Figure, figure

_SCENES = 60


def score(analyzer: Analyzer, data: Path, split: Split) -> Iterator[Figure]:
    feet, skin, objects = (
        [photo.rgb for photo in photos.load(data, name, split)] for name in photos.NO_WOUND_SETS
    )
    rng = np.random.default_rng(0)
    beside = [
        _beside(rng, feet[index % len(feet)], objects[rng.integers(len(objects))])
        for index in range(_SCENES)
    ]
    sets = {"Intact feet": feet, "Intact skin": skin, "Produce": objects, "Produce by feet": beside}
    for name, pictures in sets.items():
        analyses = [analyzer.analyze(photos.as_jpeg(rgb)) for rgb in pictures]
        yield figure(f"{name}: wound reported", [each.outcome == "wound" for each in analyses])
        severe = [bool(each.wagner and each.wagner.grade >= 3) for each in analyses]
        yield figure(f"{name}: graded 3 or worse", severe)
        yield figure(f"{name}: retake asked for", [each.outcome == "retake" for each in analyses])
    unmarked = np.zeros(feet[0].shape[:2], np.uint8)
    blackened = (augment.blacken(rng, feet[i % len(feet)], unmarked) for i in range(_SCENES))
    analyses = [analyzer.analyze(photos.as_jpeg(rgb)) for rgb, dead in blackened if dead.any()]
    healthy = [passed_as_healthy(each) for each in analyses]
    yield figure("Blackened feet: passed as healthy", healthy)


def passed_as_healthy(analysis: Analysis) -> bool:
    return analysis.outcome == "no_wound" and not (analysis.wagner and analysis.wagner.grade)


def _beside(rng: np.random.Generator, feet: Pixels, produce: Pixels) -> Pixels:
    """The feet are in the middle of their photos, so the piece goes to the left or the right."""
    taken = np.zeros(feet.shape[:2], np.uint8)
    taken[:, feet.shape[1] // 4 : -feet.shape[1] // 4] = 255
    piece = augment.cut_out(rng, produce, int(rng.uniform(0.07, 0.16) * feet.shape[1]))
    while (scene := augment.paste(rng, feet, taken, *piece)) is feet:
        pass
    return scene
