"""How often intact feet and other things raise an alarm, and how often blackened feet do not."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.result import Analysis
from training import augment, dataset, photos
from training.photos import Pixels, Split
from training.pools import one_of
from training.scoring.figures import Figure, figure

_SCENES = 60


def score(analyzer: Analyzer, data: Path, split: Split) -> Iterator[Figure]:
    """On real photos alone: a stand-in would flatter the network that was trained on its like."""
    feet, skin, objects = (photos.load(data, name, split) for name in photos.NO_WOUND_SETS)
    things = "Other things" if dataset.is_imported(data) else "Produce"
    for name, pool in {"Intact feet": feet, "Intact skin": skin, things: objects}.items():
        yield from _alarms(analyzer, name, (photo.rgb for photo in pool), photos.groups_of(pool))
    if not feet:
        return
    rng = np.random.default_rng(0)
    posed = [feet[index % len(feet)] for index in range(_SCENES)]
    if objects:
        beside = (_beside(rng, photo.rgb, one_of(rng, objects).rgb) for photo in posed)
        yield from _alarms(analyzer, f"{things} by feet", beside, photos.groups_of(posed))
    blackened = (augment.blacken(rng, photo.rgb, photo.mask) for photo in posed)
    analyses = [analyzer.analyze(photos.as_jpeg(rgb)) for rgb, dead in blackened if dead.any()]
    healthy = [passed_as_healthy(each) for each in analyses]
    yield figure("Blackened feet: passed as healthy", healthy)


def _alarms(
    analyzer: Analyzer, name: str, pictures: Iterable[Pixels], groups: list[str]
) -> Iterator[Figure]:
    analyses = [analyzer.analyze(photos.as_jpeg(rgb)) for rgb in pictures]
    for label, hits in {
        "wound reported": [each.outcome == "wound" for each in analyses],
        "graded 3 or worse": [bool(each.wagner and each.wagner.grade >= 3) for each in analyses],
        "retake asked for": [each.outcome == "retake" for each in analyses],
    }.items():
        yield figure(f"{name}: {label}", hits, groups=groups)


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
