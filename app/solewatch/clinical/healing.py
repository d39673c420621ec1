"""Whether a wound is healing, from its area over time.

Measurement error is a factor, not an amount, so every error here is a standard deviation of the
log area, and areas are compared by ratio.
"""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby, takewhile
from math import exp, hypot, sqrt
from statistics import NormalDist, fmean, median
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from solewatch.clinical.frozen import Frozen

Status = Literal["not_enough_data", "healing", "stalled", "worsening"]
Method = Literal["photo", "hand"]

# Light and angle move any outline this much between photos of one wound.
REPEAT_ERROR_FLOOR = 0.07
# The rest of an outline's error is a bias that the same wound repeats, and so cancels.
REPEAT_SHARE_OF_OUTLINE_ERROR = 0.25
# How often noise alone may pass for a change in one direction.
FALSE_CHANGE_RATE = 0.025

# A wound that keeps growing is news again once it is this much larger than when it last was.
GROWN_FURTHER = 1.5

STALL_DAYS = 28
FOUR_WEEK_DAY, EIGHT_WEEK_DAY = 28, 56
CHECK_WINDOW_DAYS = 7
TARGET_SHARE_OF_BASELINE = 0.5

PROJECTION_MIN_VISITS = 3
PROJECTION_MIN_SPAN_DAYS = 14
PROJECTION_LOOKBACK_DAYS = 56
PROJECTION_HORIZON_DAYS = 365

# One ulcer may double or halve at once, and again every two weeks, up to eightfold in all.
JUMP_DOUBLING_DAYS = 14
JUMP_MAX_DOUBLINGS = 3
# A closing wound loses most of its area in days, which is no sign of another ulcer.
JUMP_MIN_CM2 = 0.25

BADNESS: dict[Status, int] = {"stalled": 1, "worsening": 2}
_z = NormalDist().inv_cdf
_Z_90 = _z(0.95)


@dataclass(frozen=True)
class Reading:
    """One area of one wound. An area of 0 means that a clinician found the wound closed."""

    captured_at: datetime
    area_cm2: float
    perimeter_cm: float | None
    error: float
    area_cm2_range: tuple[float, float] | None = None
    assumed: bool = False
    """Nobody has said that the photo shows this wound."""
    method: Method = "photo"


class Visit(Frozen):
    day: date = Field(description="In the clinic's time zone")
    area_cm2: float = Field(description="The median of the day's photos")
    area_cm2_range: tuple[float, float] = Field(description="A 90% interval, as its photos give")
    perimeter_cm: float | None
    error: float = Field(description="Standard deviation of the log area between repeat photos")
    debrided: bool = Field(description="The first visit after a debridement")
    grew: bool = Field(
        description="Larger, beyond error, than the smallest visit since the last debridement, "
        "and not yet smaller, beyond error, than its peak"
    )
    assumed: bool = Field(
        default=False, description="Its photos are only assumed to show this wound"
    )
    method: Method = Field(default="photo", description="Traced on a photo, or measured by hand")


class Check(Frozen):
    day: int = Field(description="Days from the baseline to the visit used")
    on: date
    reduction_pct: float
    passed: bool


class Closure(Frozen):
    on: date = Field(description="If the edge keeps advancing at its recent pace")
    earliest: date
    latest: date


class Trend(Frozen):
    status: Status = Field(description="As of the latest visit")
    method: Method = Field(
        default="photo", description="The visits that the status and every comparison come from"
    )
    area_reduction_pct: float | None = Field(
        default=None, description="From the baseline to the latest visit; negative when it grew"
    )
    baseline: Visit | None = None
    latest: Visit | None = None
    visits: list[Visit] = Field(description="Oldest first, those before the baseline included")
    debrided_on: list[date] = Field(description="The day of each debridement")
    four_week: Check | None = Field(default=None, description="Passes at 50% or more")
    eight_week: Check | None = Field(default=None, description="Passes at more than 50%")
    four_week_target_cm2: float | None = Field(default=None, description="Half the baseline")
    behind_target: bool = Field(
        default=False, description="The four-week check failed, and the wound has not caught up"
    )
    grown_on: date | None = Field(
        default=None, description="While it is worsening, the last visit with marked growth"
    )
    edge_advance_mm_per_week: float | None = Field(
        default=None, description="Since the baseline or the last debridement; positive inwards"
    )
    projected_closure: Closure | None = None


def repeat_error(outline_error: float, scale_error: float) -> float:
    """A photo's error against other photos of the same wound, from its error against the truth."""
    return hypot(REPEAT_ERROR_FLOOR, REPEAT_SHARE_OF_OUTLINE_ERROR * outline_error, scale_error)


def jumps(previous: Reading, new: Reading) -> bool:
    """Whether the areas differ so much, for the time between them, that these may be two ulcers."""
    if new.area_cm2 == 0:
        return False
    if previous.area_cm2 == 0:
        return True
    small, large = sorted((previous.area_cm2, new.area_cm2))
    days = abs(new.captured_at - previous.captured_at) / timedelta(days=1)
    doublings = min(1 + days / JUMP_DOUBLING_DAYS, JUMP_MAX_DOUBLINGS)
    limit = small * 2**doublings * _margin(previous.error, new.error)
    return large - small > JUMP_MIN_CM2 and large > limit


def trend(
    readings: Sequence[Reading],
    *,
    zone: ZoneInfo,
    debridements: Sequence[datetime] = (),
    baseline_from: date | None = None,
    today: date | None = None,
    closed: bool = False,
) -> Trend:
    """The baseline is the first visit on or after `baseline_from`.

    `today`, by default the latest visit's day, says whether an early check can still be bettered
    and whether a projection has run out. Assumed readings can bring bad news, and never good.
    """
    debridements = sorted(debridements, key=datetime.timestamp)
    setting = zone, debridements, baseline_from or date.min, today
    known = [reading for reading in readings if not reading.assumed]
    found = _trend(known, *setting)
    if len(known) < len(readings):
        found = _with_bad_news(found, _trend(readings, *setting))
    return found.model_copy(update={"projected_closure": None}) if closed else found


def shown_pct(reduction_pct: float, digits: int) -> float:
    """Rounded, but never up to the four-week target or to a closed wound."""
    rounded = round(reduction_pct, digits)
    short = round(reduction_pct, 6) < rounded and rounded in (100 * TARGET_SHARE_OF_BASELINE, 100)
    return round(rounded - 10**-digits, digits) if short else rounded


def _with_bad_news(known: Trend, whole: Trend) -> Trend:
    """The trend of the known photos, made worse wherever the assumed ones show it to be."""
    changes: dict[str, object] = {"visits": whole.visits, "latest": whole.latest}
    if BADNESS.get(whole.status, 0) >= BADNESS.get(known.status, 1):
        reductions = whole.area_reduction_pct or 0, known.area_reduction_pct
        grown = reductions[0] < (reductions[1] or 0)
        changes |= {"status": whole.status, "grown_on": whole.grown_on, "projected_closure": None}
        changes |= {"edge_advance_mm_per_week": None}
        if grown and (reductions[0] < 0 or known.baseline == whole.baseline):
            changes |= {"area_reduction_pct": reductions[0], "baseline": whole.baseline}
    for name in ("four_week", "eight_week"):
        check: Check | None = getattr(whole, name)
        if check and not check.passed and getattr(known, name) is None:
            changes[name] = check
    if "four_week" in changes:
        changes["behind_target"] = whole.behind_target
    if known.baseline is None:
        changes |= {"baseline": whole.baseline, "four_week_target_cm2": whole.four_week_target_cm2}
    return known.model_copy(update=changes)


def _trend(
    readings: Sequence[Reading],
    zone: ZoneInfo,
    debridements: list[datetime],
    baseline_from: date,
    today: date | None,
) -> Trend:
    debrided_on = [moment.astimezone(zone).date() for moment in debridements]
    visits = _visits(readings, zone, debridements, baseline_from)
    course = [visit for visit in visits if visit.day >= baseline_from]
    if not course:
        return Trend(
            status="not_enough_data",
            latest=visits[-1] if visits else None,
            visits=visits,
            debrided_on=debrided_on,
        )

    baseline, latest = course[0], course[-1]
    today = today or latest.day
    undisturbed = course[max((i for i, v in enumerate(course) if v.debrided), default=0) :]
    four_week = _check(course, FOUR_WEEK_DAY, today, half_passes=True)
    behind_target = _behind_target(course, four_week)
    status = _status(course, undisturbed, behind_target)
    measurable = baseline.area_cm2 > 0
    return Trend(
        status=status,
        area_reduction_pct=_reduction_pct(baseline, latest) if measurable and course[1:] else None,
        baseline=baseline,
        latest=latest,
        visits=visits,
        debrided_on=debrided_on,
        four_week=four_week,
        eight_week=_check(course, EIGHT_WEEK_DAY, today, half_passes=False),
        four_week_target_cm2=_target_cm2(baseline) if measurable else None,
        behind_target=behind_target,
        grown_on=_grown_on(course) if status == "worsening" else None,
        edge_advance_mm_per_week=_edge_advance_mm_per_week(undisturbed),
        projected_closure=_closure(undisturbed, today) if status == "healing" else None,
    )


def _visits(
    readings: Sequence[Reading], zone: ZoneInfo, debridements: list[datetime], baseline_from: date
) -> list[Visit]:
    def day_of(reading: Reading) -> date:
        return reading.captured_at.astimezone(zone).date()

    def debridements_before(reading: Reading) -> int:
        return bisect_right(debridements, reading.captured_at.timestamp(), key=datetime.timestamp)

    visits: list[Visit] = []
    earlier: list[tuple[float, float]] = []  # (area, error) to judge growth by, smallest first
    peak: Visit | None = None  # the largest visit of the present run of growth
    debridements_seen = 0
    for day, group in groupby(sorted(readings, key=day_of), key=day_of):
        photos = list(group)
        debridements_done = max(map(debridements_before, photos))
        photos = [photo for photo in photos if debridements_before(photo) == debridements_done]
        photos = [photo for photo in photos if not photo.assumed] or photos
        debrided = debridements_done > debridements_seen
        debridements_seen = debridements_done
        if debrided or (visits and visits[-1].day < baseline_from <= day):
            earlier.clear()

        area = round(median(photo.area_cm2 for photo in photos), 4)
        # One day's photos share their light and marker, so more of them earn no smaller error.
        error = median(photo.error for photo in photos)
        perimeters = [photo.perimeter_cm for photo in photos if photo.perimeter_cm is not None]
        ranges = [photo.area_cm2_range or range_of(photo.area_cm2, photo.error) for photo in photos]
        low, high = (round(median(ends), 4) for ends in zip(*ranges, strict=True))
        grew = bool(earlier) and _grew(area, error, earlier)
        if grew and peak and peak.area_cm2 > area * _margin(peak.error, error):
            grew = False
            earlier.clear()  # it has turned, so later growth counts from its new low
        visits.append(
            Visit(
                day=day,
                area_cm2=area,
                area_cm2_range=(low, high),
                perimeter_cm=0 if area == 0 else median(perimeters) if perimeters else None,
                error=error,
                debrided=debrided,
                grew=grew,
                assumed=photos[0].assumed,
                method=photos[0].method,
            )
        )
        insort(earlier, (area, error))
        peak = None if not grew else peak if peak and peak.area_cm2 > area else visits[-1]
    return visits


def range_of(area_cm2: float, error: float) -> tuple[float, float]:
    """A 90% interval."""
    spread = exp(_Z_90 * error)
    return round(area_cm2 / spread, 4), round(area_cm2 * spread, 4)


def _grown_on(course: list[Visit]) -> date:
    first, *later = reversed(list(takewhile(lambda visit: visit.grew, reversed(course))))
    for visit in later:
        if visit.area_cm2 >= GROWN_FURTHER * first.area_cm2:
            first = visit
    return first.day


def _margin(error: float, other_error: float, comparisons: int = 1) -> float:
    """The ratio of two areas that noise alone rarely reaches in so many comparisons."""
    return exp(_z(1 - FALSE_CHANGE_RATE / comparisons) * hypot(error, other_error))


def _grew(area: float, error: float, earlier: list[tuple[float, float]]) -> bool:
    # The smallest of many like visits is small by luck, so the margin widens with the number of
    # visits that noise could have made the smallest. Plainly larger ones cost no sensitivity.
    smallest, its_error = earlier[0]
    alike = smallest * _margin(its_error, its_error)
    rivals = bisect_right(earlier, alike, key=lambda visit: visit[0])
    return area > smallest * _margin(error, its_error, rivals)


def shrank(before: Visit, after: Visit) -> bool:
    return before.area_cm2 > after.area_cm2 * _margin(before.error, after.error)


def _status(course: list[Visit], undisturbed: list[Visit], behind_target: bool) -> Status:
    latest = course[-1]
    if len(course) < 2:
        return "not_enough_data"
    if latest.grew:
        return "worsening"
    if latest.area_cm2 == 0:
        return "healing"
    if behind_target:
        return "stalled"
    old_enough = [visit for visit in course if (latest.day - visit.day).days >= STALL_DAYS]
    reference = old_enough[-1] if old_enough else course[0]
    debrided_since = undisturbed[0].day > reference.day
    if shrank(reference, latest) or (debrided_since and shrank(undisturbed[0], latest)):
        return "healing"
    return "stalled" if old_enough else "not_enough_data"


def _reduction_pct(baseline: Visit, visit: Visit) -> float:
    return shown_pct(100 * (baseline.area_cm2 - visit.area_cm2) / baseline.area_cm2, 1)


def _target_cm2(baseline: Visit) -> float:
    return baseline.area_cm2 * TARGET_SHARE_OF_BASELINE


def _check(course: list[Visit], due_day: int, today: date, *, half_passes: bool) -> Check | None:
    baseline = course[0]
    due = baseline.day + timedelta(days=due_day)
    # Reversed, so that of two visits equally near, the later one is used.
    visit = min(reversed(course), key=lambda visit: abs(visit.day - due))
    if abs(visit.day - due).days > CHECK_WINDOW_DAYS or baseline.area_cm2 == 0:
        return None
    target = _target_cm2(baseline)
    passed = visit.area_cm2 <= target if half_passes else visit.area_cm2 < target
    if not passed and visit.day < due and today <= due:
        return None  # the wound still has time
    return Check(
        day=(visit.day - baseline.day).days,
        on=visit.day,
        reduction_pct=_reduction_pct(baseline, visit),
        passed=passed,
    )


def _behind_target(course: list[Visit], four_week: Check | None) -> bool:
    """A failed check stands until the wound has reached its target by a change beyond error."""
    if four_week is None or four_week.passed:
        return False
    checked, *since = (visit for visit in course if visit.day >= four_week.on)
    target = _target_cm2(course[0])
    return not (since and since[-1].area_cm2 <= target and shrank(checked, since[-1]))


def _edge_advance_mm_per_week(visits: list[Visit]) -> float | None:
    """Gilman's measure: the area lost, over the mean perimeter."""
    first, last = visits[0], visits[-1]
    if last.area_cm2 == 0:  # the edge stopped when the wound closed
        last = next(visit for visit in visits if visit.area_cm2 == 0)
    if first is last or not first.perimeter_cm or last.perimeter_cm is None:
        return None
    advance_cm = (first.area_cm2 - last.area_cm2) / fmean((first.perimeter_cm, last.perimeter_cm))
    return round(10 * advance_cm / ((last.day - first.day).days / 7), 2)


def _closure(visits: list[Visit], today: date) -> Closure | None:
    """A steady edge makes √area fall in a line. Fit that line, and find where it reaches 0."""
    last_day = visits[-1].day
    recent = [visit for visit in visits if (last_day - visit.day).days <= PROJECTION_LOOKBACK_DAYS]
    if (
        len(recent) < PROJECTION_MIN_VISITS
        or (last_day - recent[0].day).days < PROJECTION_MIN_SPAN_DAYS
        or (today - last_day).days > STALL_DAYS
        or any(visit.area_cm2 * visit.error == 0 for visit in recent)
    ):
        return None

    days = [(visit.day - last_day).days for visit in recent]
    sizes = [sqrt(visit.area_cm2) for visit in recent]
    weights = [4 / (visit.area_cm2 * visit.error**2) for visit in recent]  # 1 / variance of √area
    mid_day, mid_size = fmean(days, weights), fmean(sizes, weights)
    points = [(d - mid_day, s - mid_size, w) for d, s, w in zip(days, sizes, weights, strict=True)]
    leverage = sum(w * d * d for d, _, w in points)
    pace = -sum(w * d * s for d, s, w in points) / leverage
    # Visits that stray from the line by more than their error widen the range.
    misfit = sum(w * (s + pace * d) ** 2 for d, s, w in points) / (len(points) - 2)
    reach = _Z_90 * sqrt(max(misfit, 1))
    size_doubt, pace_doubt = reach / sqrt(sum(weights)), reach / sqrt(leverage)
    if pace <= pace_doubt:
        return None

    earliest, on, latest = (
        round(mid_day + (mid_size + side * size_doubt) / (pace - side * pace_doubt))
        for side in (-1, 0, 1)
    )
    soonest = max((today - last_day).days, 1)
    if on < soonest or latest > PROJECTION_HORIZON_DAYS:
        return None
    return Closure(
        on=last_day + timedelta(days=on),
        earliest=last_day + timedelta(days=max(earliest, soonest)),
        latest=last_day + timedelta(days=latest),
    )
