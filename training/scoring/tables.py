"""Scores as tables for the terminal."""

from collections.abc import Iterable, Iterator

from rich.table import Table

from training.scoring.figures import Figure
from training.scoring.grades import Confusion


def tables(scores: Iterable[Figure | Confusion]) -> Iterator[Table]:
    figures, matrices = Table("Figure", "Value", "95% interval", "Of", box=None), []
    for score in scores:
        if isinstance(score, Confusion):
            matrices.append(_matrix(score))
        elif score.count:
            low, high = score.interval
            # With one patient, or no errors, every resample agrees, and that proves nothing.
            interval = f"{low:.3f} to {high:.3f}" if low < high else "unknown"
            figures.add_row(score.name, f"{score.value:.3f}", interval, str(score.count))
        else:
            figures.add_row(score.name, "unknown", "", "0")
    yield figures
    yield from matrices


def _matrix(confusion: Confusion) -> Table:
    estimates = (f"Called {grade}" for grade in confusion.grades)
    title = f"\n{confusion.name}: confusion matrix"
    table = Table("Truth", *estimates, "Retake", title=title, title_justify="left", box=None)
    for grade, counts in zip(confusion.grades, confusion.counts, strict=True):
        table.add_row(f"Grade {grade}", *map(str, counts))
    return table
