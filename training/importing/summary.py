"""What an imported data set holds, and what it lacks."""

from collections.abc import Iterator, Sequence
from typing import get_args

from rich.table import Table

from solewatch.clinical.grades import DEEP
from training.dataset import Entry, Shows, Split
from training.pools import ENOUGH


def counts(entries: Sequence[Entry]) -> Table:
    rows = {"All": list(entries)} | {
        shows.capitalize(): [entry for entry in entries if entry.shows == shows]
        for shows in get_args(Shows)
    }
    for grade in _grades(entries):
        rows[f"Grade {grade}"] = [entry for entry in entries if entry.grade == grade]
    table = Table("Photos (groups)", *get_args(Split), box=None)
    for name, members in rows.items():
        parts = ([it for it in members if it.split == split] for split in get_args(Split))
        table.add_row(name, *(f"{len(part)} ({len({it.group for it in part})})" for part in parts))
    return table


def gaps(entries: Sequence[Entry]) -> Iterator[str]:
    grades = _grades(entries)
    trained = [entry.shows for entry in entries if entry.split == "train"]
    if "wound" not in trained:
        yield "With no masks, only a grader can be trained. Give --models to borrow a segmenter."
    else:
        for shows, folder in (("no wound", "no-wound"), ("no skin", "no-skin")):
            if (count := trained.count(shows)) < ENOUGH:
                yield (
                    f"Training photos that show {shows}: {count}. Made-up ones will stand in. "
                    f'Real ones, in a folder named "{folder}", teach better.'
                )
    if len(grades) < 2 or grades[-1] < DEEP:
        yield (
            f"A grader needs two grades, one of them {DEEP} or worse, so none can be trained. "
            "Give export --models to borrow one."
        )
        return
    if 0 not in grades:
        yield "With no grade 0, the grader needs intact feet, or masks to paint wounds out by."
    tested = _grades([entry for entry in entries if entry.split == "test"])
    if untested := [str(grade) for grade in grades if grade not in tested]:
        yield f"Too few patients have grade {', '.join(untested)} for it to be tested."


def _grades(entries: Sequence[Entry]) -> list[int]:
    return sorted({entry.grade for entry in entries if entry.grade is not None})
