"""Simulated series of noisy areas, and the growth alerts that they raise."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import exp
from random import Random
from statistics import fmean
from zoneinfo import ZoneInfo

from solewatch.clinical.healing import Reading, trend

START = datetime(2026, 1, 5, 12, tzinfo=UTC)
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
