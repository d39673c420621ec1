"""Measurements with a ruler and a probe, and one trend from them and the photos.

An area by hand differs from a traced one by a bias that depends on the wound's shape. So each
method has its own trend, and no area is compared with one of the other method.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from math import hypot, pi
from typing import NamedTuple
from uuid import UUID

from solewatch.clinical import healing
from solewatch.clinical.healing import BADNESS, STALL_DAYS, Method, Reading, Trend, Visit
from solewatch.clinical.record import Examination, HandMeasurement

# Standard deviations of the log area, between two people and against the truth. Both are assumed.
REPEAT_ERROR = 0.15
TRUE_ERROR = 0.25
_RULER_READS_TO_CM = 0.05
LEAST_CM2 = 0.005

# No bias of a method explains an area this many times the other method's.
_BEYOND_ANY_BIAS = 4
_TOO_LARGE_FOR_GOOD_NEWS = 2
DEEPER_BY_CM = 0.5


class Depth(NamedTuple):
    at: datetime
    depth_cm: float
    id: UUID
    """The measurement's or the scan's."""


def ellipse_cm2(length_cm: float, width_cm: float) -> float:
    return round(pi / 4 * length_cm * width_cm, 4)


def of_examination(it: Examination) -> HandMeasurement | None:
    if (
        not (it.wound_id and it.area_cm2)
        or it.area_cm2 < LEAST_CM2
        or it.findings.get("depth") == "intact"
    ):
        return None
    return HandMeasurement(it.id, it.wound_id, it.examined_at, it.area_cm2, examination_id=it.id)


def reading(it: HandMeasurement) -> Reading:
    rounding = [_RULER_READS_TO_CM / side for side in (it.length_cm, it.width_cm) if side]
    return Reading(
        captured_at=it.measured_at,
        area_cm2=it.area_cm2,
        perimeter_cm=None,
        error=hypot(REPEAT_ERROR, *rounding),
        area_cm2_range=healing.range_of(it.area_cm2, hypot(TRUE_ERROR, *rounding)),
        method="hand",
    )


def current(trends: Mapping[Method, Trend]) -> list[Trend]:
    """Those that still describe the wound. The first speaks for it."""
    named = [trend.model_copy(update={"method": method}) for method, trend in trends.items()]
    measured = sorted((it for it in named if it.visits), key=lambda it: it.visits[-1].day)
    if len(measured) < 2:
        return measured or named[:1]
    older, newer = measured
    then, now = older.visits[-1], newer.visits[-1]
    since = [visit for visit in newer.visits if visit.day >= then.day and not visit.assumed]
    if since and healing.shrank(since[0], since[-1]):
        halved = since[-1].area_cm2 <= since[0].area_cm2 * healing.TARGET_SHARE_OF_BASELINE
        if halved or not older.behind_target:
            return [newer]
    if BADNESS.get(older.status, 0) > BADNESS.get(newer.status, 0):
        return [older, newer]
    says_more = newer.status == "not_enough_data" and len(older.visits) > len(newer.visits)
    recent = (now.day - then.day).days <= STALL_DAYS
    if says_more and recent and now.area_cm2 <= _TOO_LARGE_FOR_GOOD_NEWS * then.area_cm2:
        return [older, newer]
    return [newer, older]


def merged(leading: Trend, trends: Iterable[Trend]) -> Trend:
    """The leading method's verdict, with the visits of both."""
    visits = sorted(
        (visit for trend in trends for visit in trend.visits),
        key=lambda visit: (visit.day, visit.method == leading.method),
    )
    return leading.model_copy(update={"visits": visits, "latest": visits[-1] if visits else None})


def far_larger(visits: Sequence[Visit]) -> Visit | None:
    """The last change of method that no bias explains, while that method still reads so large."""
    latest_cm2 = {visit.method: visit.area_cm2 for visit in visits}
    for before, after in reversed(list(pairwise(visits))):
        if before.day == after.day and before.area_cm2 > after.area_cm2:
            before, after = after, before
        still_cm2 = min(after.area_cm2, latest_cm2[after.method])
        changed = before.method != after.method and not after.debrided
        if changed and still_cm2 > _BEYOND_ANY_BIAS * before.area_cm2:
            return after
    return None


def deepened(depths: Sequence[Depth], debridements: Iterable[datetime]) -> Depth | None:
    """The depth that last showed it to deepen, while it stays well below its shallowest."""
    last_debrided = max(
        (at for at in debridements if any(at <= it.at for it in depths)), default=None
    )
    shallowest = found = None
    for it in sorted(it for it in depths if not last_debrided or it.at >= last_debrided):
        if round(it.depth_cm - (found or shallowest or it).depth_cm, 2) >= DEEPER_BY_CM:
            found = it
        elif not shallowest or round(it.depth_cm - shallowest.depth_cm, 2) < DEEPER_BY_CM:
            shallowest, found = min(shallowest or it, it, key=lambda it: it.depth_cm), None
    return found
