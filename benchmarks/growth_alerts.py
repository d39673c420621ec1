"""How often the growth rule cries wolf on a stable wound, and how often it catches a doubling.

python -m benchmarks.growth_alerts [--noise 0.08 --noise 0.12] [--assumed 0.08]
"""

from typing import Annotated

import typer
from rich import print
from rich.table import Table

from testkit.growth import BEFORE_DOUBLING, catch_rate, false_alert_rate

STABLE_VISITS = (2, 12, 52, 365)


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
