"""Twelve weeks of three patients, through the API. Expected values are worked out by hand."""

import math
import random
from datetime import UTC, date, datetime, timedelta

import pytest

from testkit.harness import CALM, days_ago, ok

WEEKS = range(13)
START = datetime.now(UTC).date() - timedelta(days=85)


def day(week):
    return 85 - 7 * week


def wound_of(nurse, patient):
    (wound,) = nurse.read(f"{patient.path}/history")["wounds"]
    return wound


def test_a_healing_a_stalled_and_a_deteriorating_patient(site, nurse):
    hana, sam, dov = (site.patient(nurse, name=name) for name in ("Hana", "Sam", "Dov"))
    wounds = {person.id: nurse.wound(person) for person in (hana, sam, dov)}

    def photo(person, week, area_cm2, **more):
        return person.scan(area_cm2, day(week), wound_id=wounds[person.id], **CALM | more)

    # Hana's round wound starts at a radius of 20 mm, and its edge advances 1.5 mm a week.
    # Her phone was offline, so her earlier photos arrive in any order.
    for week in [*random.Random(1).sample(WEEKS[:-1], len(WEEKS) - 1), WEEKS[-1]]:
        photo(hana, week, math.pi * (20 - 1.5 * week) ** 2 / 100)
    # Sam's hovers about 4 cm², and is debrided to 7 cm² in week 6.
    nurse.submit(f"/wounds/{wounds[sam.id]}/events", kind="debridement", at=days_ago(day(6), 9))
    for week, area in enumerate([4, 4.2, 3.9, 4.1, 3.6, 3.8, 7, 6.8, 7.1, 6.9, 6.7, 7, 6.8]):
        photo(sam, week, area)
    # Dov's shrinks for a month, then grows and deepens.
    dovs = [3, 2.4, 1.9, 1.45, 1.2, 1.25, 1.3, 2.4, 2.9, 3.3, 4.5, 5.2, 6]
    grades = [1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3]
    nurse.review(photo(dov, 0, dovs[0]))
    scans = [photo(dov, week, dovs[week], grade=grades[week]) for week in WEEKS[1:]]

    trend = wound_of(nurse, hana)["trend"]
    assert trend["status"] == "healing"
    assert trend["area_reduction_pct"] == pytest.approx(99, abs=0.1)  # 1 − (2 / 20)²
    four, eight = trend["four_week"], trend["eight_week"]
    assert (four["day"], four["passed"], eight["day"], eight["passed"]) == (28, True, 56, True)
    assert four["reduction_pct"] == pytest.approx(51, abs=0.1)  # 1 − (14 / 20)²
    assert eight["reduction_pct"] == pytest.approx(84, abs=0.1)  # 1 − (8 / 20)²
    assert trend["edge_advance_mm_per_week"] == pytest.approx(1.5, abs=0.02)
    closure = {end: date.fromisoformat(on) for end, on in trend["projected_closure"].items()}
    assert (closure["on"] - START).days == 93  # 20 / 1.5 weeks
    assert closure["earliest"] < closure["on"] < closure["latest"]

    trend = wound_of(nurse, sam)["trend"]
    assert (trend["status"], trend["projected_closure"]) == ("stalled", None)
    assert (trend["four_week"]["reduction_pct"], trend["four_week"]["passed"]) == (10, False)
    assert trend["area_reduction_pct"] == -70
    assert not any(visit["grew"] for visit in trend["visits"])

    trend = wound_of(nurse, dov)["trend"]
    assert (trend["status"], trend["area_reduction_pct"]) == ("worsening", -100)
    assert (trend["four_week"]["reduction_pct"], trend["four_week"]["passed"]) == (60, True)
    levels = [scan["risk"]["level"] for scan in scans]
    assert levels == [*["monitor"] * 6, *["prompt"] * 5, "immediate"]
    assert [week for week, it in enumerate(scans, 1) if "higher_grade" in it["findings"]] == [9, 12]

    assert [
        (row["name"], row["level"], row["reasons"]) for row in nurse.read("/worklist")["items"]
    ] == [
        ("Dov", "immediate", ["deep_ulcer_estimate", "higher_grade", "worsening"]),
        ("Hana", "prompt", ["new_ulcer"]),
        ("Sam", "prompt", ["new_ulcer", "four_week_check_failed"]),
    ]

    # The nurse's morning: she reviews each latest photo, and closes Hana's wound.
    for person in (hana, sam, dov):
        nurse.review(wound_of(nurse, person)["scans"][-1])
    ok(nurse.patch(f"/wounds/{wounds[hana.id]}", json={"status": "healed"}))
    assert [(row["name"], row["reasons"]) for row in nurse.read("/worklist")["items"]] == [
        ("Dov", ["deep_ulcer_estimate", "worsening"]),
        ("Sam", ["four_week_check_failed"]),
    ]
    assert nurse.read("/review-queue")["items"] == []
    assert hana.read(f"{hana.path}/dashboard")["risk"]["level"] == "routine"

    # A page or a span of dates narrows the scans, and never the trend.
    whole = wound_of(nurse, dov)
    assert [scan["area_cm2"] for scan in whole["scans"]] == dovs
    span = {"from": START + timedelta(weeks=2), "to": START + timedelta(weeks=4)}
    for query, shown, next_offset in [
        (span, dovs[2:5], None),
        ({"limit": 5}, dovs[8:], 5),
        ({"limit": 5, "offset": 10}, dovs[:3], None),
    ]:
        history = nurse.read(f"{dov.path}/history", **query)
        (wound,) = history["wounds"]
        assert [scan["area_cm2"] for scan in wound["scans"]] == shown
        assert (wound["trend"], history["next_offset"]) == (whole["trend"], next_offset)
