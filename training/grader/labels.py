"""The graded wound crops, and their folds."""

import csv
from dataclasses import dataclass
from pathlib import Path

from sklearn.model_selection import StratifiedGroupKFold

from solewatch.analysis.grading import WORST_GRADE
from solewatch.errors import SetupError
from training.photos import LabelledPhoto

FOLDS = 5


@dataclass(frozen=True)
class GradedCrop:
    photo: LabelledPhoto
    grade: int
    group: str
    """Crops of one patient or one photo share a group, and never sit on both sides of a split."""


def load(data: Path) -> list[GradedCrop]:
    table = data / "wagner" / "labels.csv"
    try:
        header, *rows = csv.reader(table.read_text("utf-8-sig").splitlines() or [""])
    except UnicodeDecodeError as error:
        raise SetupError(f"{table} must be saved as UTF-8.") from error
    crops = []
    for number, row in enumerate(rows, start=2):
        cells = {key.strip().lower(): cell.strip() for key, cell in zip(header, row, strict=False)}
        file, grade, group = (cells.get(key, "") for key in ("file", "grade", "group"))
        if file and group and grade in map(str, range(WORST_GRADE + 1)):
            crops.append(GradedCrop(LabelledPhoto(table.parent / file), int(grade), group))
        elif "".join(row).strip():
            raise SetupError(
                f"{table}, row {number}: the comma-separated columns must be "
                f"file, grade (0 to {WORST_GRADE}) and group."
            )
    if len({crop.grade for crop in crops}) < 2:
        raise SetupError(f"{table} must hold at least two different grades.")
    return crops


def grades_of(crops: list[GradedCrop]) -> list[int]:
    """What a grader of these crops answers. It can learn grade 0 from intact feet alone."""
    return sorted({0, *(crop.grade for crop in crops)})


def folds(crops: list[GradedCrop]) -> list[tuple[list[GradedCrop], list[GradedCrop]]]:
    """Each fold's training crops and held-out crops."""
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    splits = splitter.split(crops, [c.grade for c in crops], [c.group for c in crops])
    return [([crops[i] for i in kept], [crops[i] for i in held]) for kept, held in splits]


def fold_checkpoint(runs: Path, fold: int) -> Path:
    return runs / f"grader-fold-{fold + 1}.pt"
