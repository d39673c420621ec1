"""Scores the grader's recipe: each crop is graded by the fold that never saw its group."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from solewatch.analysis import networks
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.grading import Grader
from solewatch.analysis.result import Wagner
from solewatch.errors import SetupError
from training.grader import labels
from training.photos import Pixels
from training.scoring.false_alarms import passed_as_healthy
from training.scoring.figures import Figure, figure

Rows = NDArray[np.float64]

_NO_GRADE = -1


def score(analyzer: Analyzer, data: Path, runs: Path) -> Iterator[Figure]:
    crops = labels.load(data)
    truth, groups, alone, analysed, steady = [], [], [], [], []
    for fold, (_, held_out) in enumerate(labels.folds(crops)):
        path = labels.fold_checkpoint(runs, fold).with_suffix(".onnx")
        if not path.exists():
            raise SetupError(f"{path} is missing. Train the grader with its folds, and export it.")
        grader = Grader(networks.load(path), labels.grades_of(crops))
        for crop in held_out:
            rgb = crop.photo.rgb
            truth.append(crop.grade)
            groups.append(crop.group)
            alone.append(grader.grade(rgb))
            analysed.append(replace(analyzer, grader=grader).analyze(crop.photo.path.read_bytes()))
            views = (rgb[:, ::-1], _middle(rgb))
            steady.append([grader.grade(view).grade == alone[-1].grade for view in views])
    yield from _summary("Crop", truth, alone, groups)
    yield from _summary("Analysis", truth, [each.wagner for each in analysed], groups)
    yield figure("Grade kept when mirrored", [row[0] for row in steady], groups=groups)
    yield figure("Grade kept in a crop 25% looser", [row[1] for row in steady], groups=groups)
    severe = [each for each, grade in zip(analysed, truth, strict=True) if grade >= 3]
    yield figure("3 or worse passed as healthy", list(map(passed_as_healthy, severe)), np.sum)


def macro_f1(rows: Rows) -> float:
    """Each row starts with the true grade and the estimate."""
    truth, found = rows[:, :1] == np.unique(rows[:, 0]), rows[:, 1:2] == np.unique(rows[:, 0])
    return float(np.mean(2 * (truth & found).sum(0) / (truth.sum(0) + found.sum(0))))


def calibration_error(rows: Rows) -> float:
    """Over ten equal bins. Each row is the true grade, the estimate and its probability."""
    gaps = (rows[:, 0] == rows[:, 1]) - rows[:, 2]
    bins = (rows[:, 2] * 10).astype(int).clip(max=9)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(rows))


def _summary(
    name: str, truth: list[int], estimates: list[Wagner | None], groups: list[str]
) -> Iterator[Figure]:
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

    yield figure(f"{name}: macro-F1", rows, macro_f1, groups)
    yield figure(f"{name}: calibration error", rows, calibration_error, groups)
    for grade in sorted(set(truth)):
        yield share(f"recall of grade {grade}", right, rows[:, 0] == grade)
    yield share("lower grades called 3 or worse", rows[:, 1] >= 3, rows[:, 0] < 3)
    yield share("right when confident", right, confident)
    yield share("right when not confident", right, ~confident)


def _middle(rgb: Pixels) -> Pixels:
    """Nothing is known outside a crop, so it stands as the looser view of its own middle."""
    height, width = rgb.shape[:2]
    return rgb[height // 10 : height - height // 10, width // 10 : width - width // 10]
