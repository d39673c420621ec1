"""Wagner grades over time."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Literal, TypeVar

from solewatch.clinical.frozen import Frozen

Source = Literal["clinician", "examination", "model"]
DEEP, GANGRENE = 3, 4

Label = TypeVar("Label")


class Grade(Frozen):
    grade: int
    or_worse: bool
    confident: bool
    source: Source


class DatedGrade(Grade):
    at: datetime


def worst_of(grades: Iterable[int | None]) -> int | None:
    return max((grade for grade in grades if grade is not None), default=None)


def rises(series: Iterable[tuple[Label, date, Grade]]) -> Iterator[Label]:
    """The entries of one wound's series, oldest first, at which its grade has risen.

    A photo hardly shows depth, so the model's step from 1 to 2 counts only on the second day
    running. So does any step down of the model's, or one stray photo would fake the next rise.
    """
    standing: int | None = None
    doubted: tuple[int, date] | None = None
    for label, day, seen in series:
        if standing is not None and seen.source == "model":
            unsure = seen.grade < standing or (standing, seen.grade) == (1, 2)
            if unsure and not (doubted and doubted[0] == seen.grade and doubted[1] < day):
                doubted = seen.grade, day
                continue
        if standing is not None and seen.grade > standing:
            yield label
        standing, doubted = seen.grade, None
