from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import exp, pi, sqrt
from random import Random
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solewatch.clinical.healing import Reading, jumps, repeat_error, shown_pct, trend
from testkit.growth import BEFORE_DOUBLING, catch_rate, false_alert_rate

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
ERROR = 0.08  # two visits differ beyond it at a ratio of 1.25


def at(day):
    return START + timedelta(days=day)


def on(day):
    return None if day is None else at(day).date()


def circle(day, area_cm2):
    return Reading(at(day), area_cm2, 2 * sqrt(pi * area_cm2), ERROR)


def follow(areas, debrided=(), baseline_from=None, today=None):
    """`areas` maps days to cm², or lists one area a week."""
    if not isinstance(areas, dict):
        areas = {7 * week: area for week, area in enumerate(areas)}
    return trend(
        [circle(day, area) for day, area in areas.items()],
        zone=ZoneInfo("UTC"),
        debridements=[at(day) for day in debrided],
        baseline_from=on(baseline_from),
        today=on(today),
    )


def radii(*millimetres):
    return [pi * (radius / 10) ** 2 for radius in millimetres]


@pytest.mark.parametrize(
    ("areas", "status", "reduction"),
    [
        ([], "not_enough_data", None),
        ([4], "not_enough_data", None),
        ({0: 4, 0.1: 2}, "not_enough_data", None),
        ([4, 3.4], "not_enough_data", 15),
        ([4, 4.8], "not_enough_data", -20),
        ([4, 3], "healing", 25),
        ([4, 5.2], "worsening", -30),
        ([4, 2, 3], "worsening", 25),
        ([4, 8, 7], "worsening", -75),
        ([4, 4.2, 4.4, 4.6, 4.9, 5.1, 5.4, 5.7], "worsening", -42.5),  # no one step is beyond error
        ([4, 4, 4, 4], "not_enough_data", 0),
        ([4, 4, 4, 4, 4], "stalled", 0),
        ({0: 4, 90: 3.9}, "stalled", 2.5),
        ({0: 4, 90: 2}, "healing", 50),
        ([4, 3, 2, 1.5, 1, 1, 1, 1], "healing", 75),
        ([4, 3, 2, 1.5, 1, 1, 1, 1, 1], "stalled", 75),
        ([4, 3.6, 3.2, 2.8, 2.4], "stalled", 40),  # smaller, but fails the four-week check
        ([4, 3.6, 3.2, 2.8, 2.1, 1.95], "stalled", 51.2),  # crosses the target by noise
        ([4, 4, 4, 4, 4, 3], "stalled", 25),
        ([4, 4, 4, 4, 4, 3, 1.9], "healing", 52.5),
        ([4, 0], "healing", 100),
        ([4, 0, 0, 0, 0, 0, 0], "healing", 100),
        ([4, 0, 0.05], "worsening", 98.8),
        ([0, 1], "worsening", None),
    ],
)
def test_status_and_reduction(areas, status, reduction):
    result = follow(areas)
    assert (result.status, result.area_reduction_pct) == (status, reduction)


def test_a_visit_is_the_median_of_a_day_in_the_clinics_zone():
    photos = [circle(0, 4), circle(0.02, 40), circle(0.04, 4.2), circle(0.25, 3)]
    visits = trend(photos, zone=ZoneInfo("Pacific/Auckland")).visits
    assert [(visit.day, visit.area_cm2) for visit in visits] == [(on(0), 4.2), (on(1), 3)]
    assert visits[1].area_cm2_range == pytest.approx((2.63, 3.42), abs=0.01)


@pytest.mark.parametrize(
    ("areas", "debrided", "status", "marks"),
    [
        ([4, 3, 6], [10], "not_enough_data", "..d"),
        ([4, 3, 6], [14], "not_enough_data", "..d"),
        ([4, 3, 6, 4.5], [10], "healing", "..d."),
        ([4, 3, 6, 9], [10], "worsening", "..dg"),
        ([4, 3, 6], [14.1], "worsening", "..g"),  # photographed before it, and not since
        ([4, 3, 6], [16], "worsening", "..g"),
        ([4, 3, 6], [10, 2, 9], "not_enough_data", ".dd"),
        ([4, 5, 6, 7, 8], [6, 13, 20, 27], "stalled", ".dddd"),
    ],
)
def test_debridement(areas, debrided, status, marks):
    result = follow(areas, debrided)
    assert result.status == status
    assert "".join("d" * v.debrided + "g" * v.grew or "." for v in result.visits) == marks
    assert result.debrided_on == [on(day) for day in sorted(debrided)]


def test_a_debridement_day_counts_only_the_photos_after_it():
    latest = follow({0: 4, 7: 3, 7.01: 3, 7.2: 6}, debrided=[7.1]).latest
    assert (latest.area_cm2, latest.debrided, latest.grew) == (6, True, False)


def test_a_new_baseline_starts_every_comparison_afresh():
    result = follow([2, 0, 8, 6], baseline_from=10)
    assert (result.status, result.area_reduction_pct) == ("healing", 25)
    assert (result.baseline.day, result.four_week_target_cm2, len(result.visits)) == (on(14), 4, 4)


def test_a_baseline_still_to_be_measured():
    result = follow([4, 2], baseline_from=10)
    assert (result.status, result.baseline, result.latest.area_cm2) == ("not_enough_data", None, 2)


@pytest.mark.parametrize(
    ("areas", "today", "expected"),
    [
        ({28: 2}, None, (28, 50, True)),
        ({28: 2.04}, None, (28, 49, False)),
        ({21: 3, 30: 2.4, 35: 1}, None, (30, 40, False)),
        ({26: 2.2, 30: 1.8}, None, (30, 55, True)),
        ({35: 1}, None, (35, 75, True)),
        ({20: 1, 36: 1}, None, None),
        ({21: 1}, None, (21, 75, True)),
        ({21: 2.4}, None, None),
        ({21: 2.4}, 28, None),
        ({21: 2.4}, 29, (21, 40, False)),
        ({21: 2.4, 42: 2.4}, None, (21, 40, False)),
    ],
)
def test_four_week_check(areas, today, expected):
    result = follow({0: 4} | areas, today=today)
    check = result.four_week
    assert (check and (check.day, check.reduction_pct, check.passed)) == expected
    assert check is None or check.on == on(check.day)


def test_a_failed_check_stays_on_record_after_the_wound_catches_up():
    behind, caught_up = follow({0: 4, 28: 3}), follow({0: 4, 28: 3, 42: 1})
    assert (behind.behind_target, caught_up.behind_target) == (True, False)
    assert caught_up.four_week == behind.four_week


@pytest.mark.parametrize(("area", "passed"), [(2, False), (1.9, True)])
def test_eight_weeks_need_more_than_half(area, passed):
    check = follow({0: 4, 58: area}).eight_week
    assert (check.day, check.passed) == (58, passed)


@pytest.mark.parametrize(
    ("areas", "debrided", "advance"),
    [
        (radii(10, 8), [], 2),
        (radii(10, 9, 8), [], 1),
        (radii(8, 10), [], -2),
        (radii(10, 5, 0, 0), [], 5),
        (radii(10, 9, 14, 11), [10], 3),
        (radii(10, 14), [3], None),
        (radii(10), [], None),
    ],
)
def test_edge_advance(areas, debrided, advance):
    assert follow(areas, debrided).edge_advance_mm_per_week == advance


def test_no_edge_advance_without_a_perimeter():
    readings = [circle(0, 4), Reading(at(7), 2, None, ERROR)]
    assert trend(readings, zone=ZoneInfo("UTC")).edge_advance_mm_per_week is None


def test_a_steady_edge_projects_to_the_day_it_meets_itself():
    closure = follow(radii(10, 9, 8, 7, 6)).projected_closure
    assert closure.on == on(70)
    assert on(56) < closure.earliest < closure.on < closure.latest < on(91)


@pytest.mark.parametrize(
    ("areas", "options"),
    [
        (radii(10, 8), {}),
        ({0: 4, 3: 3, 6: 2}, {}),
        ([4, 4, 4, 4, 4], {}),
        (radii(10, 5, 0), {}),
        (radii(10, 9, 8, 7, 6), {"debrided": [20]}),
        (radii(10, 9, 8, 7, 6), {"today": 60}),
        (radii(10, 7, 4), {"today": 30}),
    ],
)
def test_no_projection_that_the_data_does_not_support(areas, options):
    assert follow(areas, **options).projected_closure is None


def test_the_projected_range_holds_a_steady_wounds_closure():
    rng = Random(0)
    noisy = ([a * exp(rng.gauss(0, ERROR)) for a in radii(10, 9, 8, 7, 6)] for _ in range(300))
    closures = [follow(areas).projected_closure for areas in noisy]
    assert sum(bool(c) and c.earliest <= on(70) <= c.latest for c in closures) >= 0.9 * 300


@pytest.mark.parametrize(
    ("before", "after", "days", "expected"),
    [
        (4, 8, 0, False),
        (4, 12, 0, True),
        (4, 12, 7, False),
        (4, 1, 7, True),
        (4, 1, 28, False),
        (1, 20, 365, True),
        (0.2, 0.02, 3, False),
        (4, 0, 1, False),
        (0, 0.1, 30, True),
        (4, 12, -7, False),
    ],
)
def test_jumps(before, after, days, expected):
    assert jumps(circle(0, before), circle(days, after)) is expected


def test_repeat_error_drops_the_outlines_bias_and_keeps_the_scales_error():
    assert 0.05 < repeat_error(0.08, 0) < repeat_error(0.35, 0) < 0.15
    assert repeat_error(0.08, 0.3) > 0.3


@pytest.mark.parametrize("noise", [repeat_error(0.1, 0.02), repeat_error(0.35, 0.02)])
class TestSimulatedWounds:
    @pytest.mark.parametrize(("visits", "wounds"), [(2, 1000), (12, 300), (100, 100)])
    def test_a_stable_wound_rarely_alerts(self, noise, visits, wounds):
        assert false_alert_rate(visits, noise, noise, wounds) <= 0.05

    @pytest.mark.parametrize("history", BEFORE_DOUBLING)
    def test_a_doubling_is_caught_at_once(self, noise, history):
        assert catch_rate(BEFORE_DOUBLING[history], noise, noise, 300) >= 0.95


moments = st.floats(0, 120).map(at)
series = st.lists(
    st.builds(
        Reading,
        moments,
        st.just(0.0) | st.floats(0.001, 200),
        st.none() | st.floats(0.1, 80),
        st.floats(0.03, 0.4),
    ),
    max_size=25,
)


@given(series, st.lists(moments, max_size=3), st.randoms(use_true_random=False))
def test_the_order_of_arrival_does_not_matter(readings, debridements, rng):
    zone = ZoneInfo("America/Santiago")
    expected = trend(readings, zone=zone, debridements=debridements)
    rng.shuffle(readings)
    assert trend(readings, zone=zone, debridements=debridements[::-1]) == expected


@given(series, st.lists(moments, max_size=3), st.integers(0, 120))
def test_later_visits_do_not_rewrite_earlier_ones(readings, debridements, cut):
    options = {"zone": ZoneInfo("UTC"), "debridements": debridements}
    early = trend([r for r in readings if r.captured_at.date() < on(cut)], **options).visits
    assert trend(readings, **options).visits[: len(early)] == early


@given(st.lists(st.floats(0, 200), min_size=2, max_size=20))
def test_a_wound_that_only_shrinks_never_grew(areas):
    result = follow(sorted(areas, reverse=True))
    assert not any(visit.grew for visit in result.visits)
    if closure := result.projected_closure:
        assert result.latest.day < closure.earliest <= closure.on <= closure.latest


@pytest.mark.parametrize(
    ("areas", "grew"),
    [
        ([1, 6, 5, 4, 3, 2.2, 1.5], [1, 2]),  # 5 is within error of the peak
        ([1, 6, 4, 6], [1, 3]),
        ([1, 6, 4, 3, 3.5], [1]),
        ([1, 6, 6, 6], [1, 2, 3]),
    ],
)
def test_growth_ends_below_the_peak_and_then_counts_from_the_new_low(areas, grew):
    found = follow(areas)
    assert [week for week, visit in enumerate(found.visits) if visit.grew] == grew
    assert (found.status == "worsening") == (len(areas) - 1 in grew)


def test_a_closed_wound_has_no_projected_closure():
    readings = [circle(7 * week, area) for week, area in enumerate(radii(20, 17, 14, 11))]
    assert trend(readings, zone=ZoneInfo("UTC")).projected_closure
    assert trend(readings, zone=ZoneInfo("UTC"), closed=True).projected_closure is None


@pytest.mark.parametrize(
    ("pct", "digits", "shown"),
    [
        (49.97, 1, 49.9),
        (49.9, 0, 49),
        (50, 0, 50),
        (99.6, 0, 99),
        (66.66, 1, 66.7),
        (-49.97, 0, -50),
    ],
)
def test_a_reduction_is_never_rounded_up_to_the_target(pct, digits, shown):
    assert shown_pct(pct, digits) == shown


@given(st.lists(st.tuples(st.floats(0.2, 9), st.booleans()), min_size=1, max_size=12))
def test_assumed_photos_never_make_a_trend_look_better(series):
    readings = [replace(circle(7 * n, area), assumed=it) for n, (area, it) in enumerate(series)]
    zone, today = ZoneInfo("UTC"), on(7 * len(series))
    known = trend([it for it in readings if not it.assumed], zone=zone, today=today)
    found = trend(readings, zone=zone, today=today)

    good_first = ["healing", "not_enough_data", "stalled", "worsening"]
    assert good_first.index(found.status) >= good_first.index(known.status)
    assert (found.area_reduction_pct or 0) <= (known.area_reduction_pct or 0)
    assert found.behind_target >= known.behind_target
    assert found.projected_closure in (None, known.projected_closure)
    for check, known_check in [
        (found.four_week, known.four_week),
        (found.eight_week, known.eight_week),
    ]:
        assert check == known_check or not (known_check or check.passed)
    assert [visit.assumed for visit in found.visits] == [it for _, it in series]
