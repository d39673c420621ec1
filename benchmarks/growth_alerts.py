"""How often the growth rule cries wolf on a stable wound, and how often it catches a doubling.

python -m benchmarks.growth_alerts [--noise 0.08 --noise 0.12] [--assumed 0.08]
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import exp
from random import Random
from statistics import fmean
from typing import Annotated
from zoneinfo import ZoneInfo

import typer
from rich import print
from rich.table import Table

from solewatch.clinical.healing import Reading, trend

START = datetime(2026, 1, 5, 12, tzinfo=UTC)
STABLE_VISITS = (2, 12, 52, 365)
BEFORE_DOUBLING = {
    "1 visit": [4.0],
    "12 stable": [4.0] * 12,
    "12 healing": [4 * 0.85**week for week in range(12)],
}


def _alerts(areas: Sequence[float], noise: float, assumed: float, rng: Random) -> list[bool]:
    readings = [
        Reading(START + timedelta(weeks=week), area * exp(rng.gauss(0, noise)), None, assumed)
        for week, area in enumerate(areas)
    ]
    return [visit.grew for visit in trend(readings, zone=ZoneInfo("UTC")).visits[1:]]


def false_alert_rate(visits: int, noise: float, assumed: float, wounds: int) -> float:
    """The share of a stable wound's follow-up visits that raise an alert."""
    rng = Random(1)
    return fmean(fmean(_alerts([4.0] * visits, noise, assumed, rng)) for _ in range(wounds))


def catch_rate(before: Sequence[float], noise: float, assumed: float, wounds: int) -> float:
    """The share of wounds that raise an alert at the very visit where they have doubled."""
    rng = Random(2)
    return fmean(_alerts([*before, 2 * before[-1]], noise, assumed, rng)[-1] for _ in range(wounds))


def main(
    noise: Annotated[
        list[float] | None, typer.Option(help="Standard deviation of the log area")
    ] = None,
    assumed: Annotated[
        float | None, typer.Option(help="The error that the rule is told, if not the true one")
    ] = None,
    wounds: int = 2000,
) -> None:
    table = Table(
        "Noise",
        *(f"False, {visits} visits" for visits in STABLE_VISITS),
        *(f"Caught after {name}" for name in BEFORE_DOUBLING),
    )
    for level in noise or (0.05, 0.08, 0.10, 0.12, 0.15, 0.20):
        told = assumed or level
        rates = [
            *(
                false_alert_rate(n, level, told, min(wounds, 50 * wounds // n))
                for n in STABLE_VISITS
            ),
            *(catch_rate(before, level, told, wounds) for before in BEFORE_DOUBLING.values()),
        ]
        table.add_row(f"{level:.2f}", *(f"{rate:.1%}" for rate in rates))
    print(table)


if __name__ == "__main__":
    typer.run(main)
