"""Scores Wagner grades, always on patients whom the grader never saw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix

from solewatch.analysis import networks
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.grading import Grader
from solewatch.analysis.result import Analysis, Wagner
from solewatch.clinical.grades import DEEP
from solewatch.errors import SetupError
from training import dataset, photos
from training.grader import crops, labels
from training.photos import Pixels, Split
from training.scoring.false_alarms import passed_as_healthy
from training.scoring.figures import Figure, figure

Rows = NDArray[np.float64]

_NO_GRADE = -1


@dataclass(frozen=True)
class Confusion:
    name: str
    grades: list[int]
    counts: list[list[int]]
    """A row for each true grade, with a column for each estimate and a last one for retakes."""


def score(analyzer: Analyzer, data: Path, split: Split, runs: Path) -> Iterator[Figure | Confusion]:
    """A clinic's photos are scored by split. The few public crops are scored by fold."""
    if not dataset.is_imported(data):
        yield from _score_folds(analyzer, data, runs)
        return
    graded = [photos.of_entry(data, entry) for entry in crops.graded(data, split)]
    if not graded:
        raise SetupError(f"The {split} split of {data} has no graded photos.")
    known = analyzer.manifest.grades
    truth = [min(photo.grade or 0, max(known)) for photo in graded]  # the highest means "or worse"
    analysed = [analyzer.analyze(photo.path.read_bytes()) for photo in graded]
    estimates = [each.wagner for each in analysed]
    yield from summary("Analysis", truth, estimates, photos.groups_of(graded))
    yield _severe_passed([photo.grade or 0 for photo in graded], analysed)


def _score_folds(analyzer: Analyzer, data: Path, runs: Path) -> Iterator[Figure | Confusion]:
    """Scores the recipe: each crop is graded by the fold that never saw its group."""
    graded = labels.load(data)
    truth, groups, alone, analysed, steady = [], [], [], [], []
    for fold, (_, held_out) in enumerate(labels.folds(graded)):
        path = labels.fold_checkpoint(runs, fold).with_suffix(".onnx")
        if not path.exists():
            raise SetupError(f"{path} is missing. Train the grader with its folds, and export it.")
        grader = Grader(networks.load(path), labels.grades_of(graded))
        for crop in held_out:
            rgb = crop.photo.rgb
            truth.append(crop.grade)
            groups.append(crop.group)
            alone.append(grader.grade(rgb))
            analysed.append(replace(analyzer, grader=grader).analyze(crop.photo.path.read_bytes()))
            views = (rgb[:, ::-1], _middle(rgb))
            steady.append([grader.grade(view).grade == alone[-1].grade for view in views])
    yield from summary("Crop", truth, alone, groups)
    yield from summary("Analysis", truth, [each.wagner for each in analysed], groups)
    yield figure("Grade kept when mirrored", [row[0] for row in steady], groups=groups)
    yield figure("Grade kept in a crop 25% looser", [row[1] for row in steady], groups=groups)
    yield _severe_passed(truth, analysed)


def _severe_passed(truth: list[int], analysed: list[Analysis]) -> Figure:
    severe = [each for each, grade in zip(analysed, truth, strict=True) if grade >= DEEP]
    return figure("3 or worse passed as healthy", list(map(passed_as_healthy, severe)), np.sum)


def f1(grade: int, rows: Rows) -> float:
    """Each row starts with the true grade and the estimate."""
    truth, found = rows[:, 0] == grade, rows[:, 1] == grade
    return float(2 * (truth & found).sum() / (truth.sum() + found.sum()) if truth.any() else np.nan)


def macro_f1(rows: Rows) -> float:
    return float(np.mean([f1(grade, rows) for grade in np.unique(rows[:, 0])]))


def calibration_error(rows: Rows) -> float:
    """Over ten equal bins. Each row is the true grade, the estimate and its probability."""
    gaps = (rows[:, 0] == rows[:, 1]) - rows[:, 2]
    bins = (rows[:, 2] * 10).astype(int).clip(max=9)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(rows))


def summary(
    name: str, truth: list[int], estimates: list[Wagner | None], groups: list[str]
) -> Iterator[Figure | Confusion]:
    """A photo that must be retaken has no grade, and counts as wrong."""
    rows = np.array(
        [
            (grade, e.grade, e.probabilities[str(e.grade)], e.confident)
            if e
            else (grade, _NO_GRADE, 0, 0)
            for grade, e in zip(truth, estimates, strict=True)
        ]
    )
    right, confident = rows[:, 0] == rows[:, 1], rows[:, 3] > 0

    def share(label: str, hits: NDArray[np.bool_], among: NDArray[np.bool_]) -> Figure:
        return figure(f"{name}: {label}", hits[among], groups=np.array(groups)[among].tolist())

    yield figure(f"{name}: accuracy", right, groups=groups)
    yield figure(f"{name}: macro-F1", rows, macro_f1, groups)
    yield figure(f"{name}: calibration error", rows, calibration_error, groups)
    for grade in sorted(set(truth)):
        has, called = rows[:, 0] == grade, rows[:, 1] == grade
        yield share(f"grade {grade} sensitivity", called, has)
        yield share(f"grade {grade} specificity", ~called, ~has)
        yield figure(f"{name}: grade {grade} F1", rows, partial(f1, grade), groups)
        yield share(f"grade {grade} false-positive rate", called, ~has)
        yield share(f"grade {grade} false-negative rate", ~called, has)
    yield share("3 or worse called so", rows[:, 1] >= DEEP, rows[:, 0] >= DEEP)
    yield share("lower grades called 3 or worse", rows[:, 1] >= DEEP, rows[:, 0] < DEEP)
    yield share("right when confident", right, confident)
    yield share("right when not confident", right, ~confident)
    grades = sorted({*truth, *(each.grade for each in estimates if each)})
    counts = confusion_matrix(*rows[:, :2].T, labels=[*grades, _NO_GRADE])
    yield Confusion(name, grades, counts[:-1].tolist())


def _middle(rgb: Pixels) -> Pixels:
    """Nothing is known outside a crop, so it stands as the looser view of its own middle."""
    height, width = rgb.shape[:2]
    return rgb[height // 10 : height - height // 10, width // 10 : width - width // 10]
