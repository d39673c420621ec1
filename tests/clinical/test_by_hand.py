from datetime import UTC, datetime, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solewatch.clinical import by_hand, healing

START = datetime(2026, 1, 5, 12, tzinfo=UTC)
SERIES = st.lists(st.sampled_from(["photo", "hand"]), min_size=2, max_size=12)


def current(methods, area_of):
    readings = [
        healing.Reading(START + timedelta(weeks=n), area_of(n, way), None, 0.1, method=way)
        for n, way in enumerate(methods)
    ]
    return by_hand.current(
        {
            way: healing.trend([it for it in readings if it.method == way], zone=ZoneInfo("UTC"))
            for way in ("photo", "hand")
        }
    )


@given(SERIES, st.floats(0.3, 3))
def test_no_bias_makes_an_unchanged_wound_heal_or_grow(methods, bias):
    trends = current(methods, lambda _, way: 4 * (bias if way == "hand" else 1))
    assert {it.status for it in trends} <= {"not_enough_data", "stalled"}


@given(SERIES, st.floats(0.3, 3))
def test_a_wound_that_keeps_doubling_is_worsening_once_one_method_has_two_visits(methods, bias):
    leading, *_ = current(methods, lambda n, way: 2**n * (bias if way == "hand" else 1))
    assert (leading.status == "worsening") == (len(set(methods)) < len(methods))


@pytest.mark.parametrize(
    ("depths", "debrided_week", "found"),
    [
        ([0.2, 0.6], None, None),
        ([0.2, 0.7], None, 1),
        ([0.2, 0.5, 0.8], None, 2),
        ([0.2, 0.8, 0.9], None, 1),
        ([0.2, 0.8, 1.3], None, 2),
        ([0.2, 0.8, 0.4], None, None),
        ([1.0, 0.2, 0.8], None, 2),
        ([0.2, 1.0], 0.5, None),
        ([0.2, 1.0], 1.5, 1),
    ],
)
def test_deepening(depths, debrided_week, found):
    series = [by_hand.Depth(START + timedelta(weeks=n), cm, uuid4()) for n, cm in enumerate(depths)]
    debridements = [START + timedelta(weeks=debrided_week)] if debrided_week else []
    assert by_hand.deepened(series, debridements) == (found and series[found])
