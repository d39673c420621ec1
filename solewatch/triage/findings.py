"""Everything in a patient's record that someone should look at."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from uuid import UUID

from solewatch.clinical.grades import DEEP, rises
from solewatch.clinical.risk import RED_FLAGS, Reason
from solewatch.scans.sightings import Sighting, examined_grade
from solewatch.triage.courses import Course, Record
from solewatch.triage.tables import KnownFinding, Report
from solewatch.wounds.tables import OPEN, Examination

# A wound that keeps growing alerts again once it is this much larger than at its last alert.
_GROWN_FURTHER = 1.5


@dataclass(frozen=True)
class Finding:
    reason: Reason
    cause: str | None
    """Findings with one reason and cause share one alert. None raises no alert."""
    scan_id: UUID | None = None
    wound_id: UUID | None = None
    recorded_at: datetime | None = None
    found_by: UUID | None = None
    """The clinician who recorded it, and so already knows."""

    @property
    def key(self) -> str:
        return f"{self.reason} {self.cause}"


def find(record: Record, reports: Sequence[Report], known: Sequence[KnownFinding]) -> list[Finding]:
    found = [
        *_reported(record, reports),
        *_examined(record.examinations),
        *_in_photos(record),
        *(finding for course in record.courses for finding in _in_course(course)),
    ]
    return [
        replace(finding, reason="known_finding", cause=None)
        if _is_known(finding, known)
        else finding
        for finding in found
    ]


def _is_known(finding: Finding, known: Iterable[KnownFinding]) -> bool:
    return any(
        mark.reason == finding.reason
        and mark.wound_id in (None, finding.wound_id)
        and finding.recorded_at is not None
        and mark.created_at <= finding.recorded_at < mark.ends_at
        for mark in known
    )


def _reported(record: Record, reports: Iterable[Report]) -> Iterator[Finding]:
    wound_of = {seen.scan.id: seen.scan.wound_id for seen in record.sightings}
    for report in reports:
        if report.scan_id and report.scan_id not in wound_of:
            continue  # voided with its scan
        wound_id = wound_of[report.scan_id] if report.scan_id else None
        for flag in RED_FLAGS:
            if getattr(report, flag):
                yield Finding(flag, str(report.id), report.scan_id, wound_id, report.reported_at)


def _examined(examinations: Iterable[Examination]) -> Iterator[Finding]:
    for it in examinations:
        signs = {"fever": it.scores["fever"], "pus": it.findings.get("pus")}
        for reason in it.scores["concerns"] + [sign for sign in signs if signs[sign]]:
            yield Finding(reason, str(it.id), it.scan_id, it.wound_id, it.recorded_at, it.author_id)


def _in_photos(record: Record) -> Iterator[Finding]:
    courses = {course.wound.id: course for course in record.courses}
    any_open = any(course.status in OPEN for course in record.courses)
    for seen in record.sightings:
        scan = seen.scan
        if scan.status == "failed":
            yield _in("scan_failed", seen)
        if seen.wound_id is None and seen.regions:
            yield _in("unplaced", seen)
            if not any_open:
                yield _in("new_ulcer", seen)
        if seen.wound_id is None and (grade := seen.clinician_grade()) and grade.grade >= DEEP:
            yield _graded_deep(seen, grade.grade)
        if _looks_deep(seen) and not scan.answered_at:
            course = courses[seen.wound_id] if seen.wound_id else None
            if not (course and _was_graded_deep(course, seen)):
                yield _in("deep_ulcer_estimate", seen)


def _looks_deep(seen: Sighting) -> bool:
    estimate = seen.model_grade()
    only_elsewhere = (seen.scan.model_grade or 0) >= DEEP > (estimate.grade if estimate else DEEP)
    return seen.scan.looked_deep and not only_elsewhere


def _was_graded_deep(course: Course, seen: Sighting) -> bool:
    """Whether the latest grade that a clinician had given, when the photo came, was 3 or worse."""
    given = [
        (other.scan.captured_at, other.scan.reviewed_at, other.clinician_grade())
        for other in course.sightings
        if other.scan.reviewed_at
    ] + [(it.examined_at, it.recorded_at, examined_grade(it)) for it in course.examinations]
    earlier = [
        (at, grade.grade)
        for at, recorded_at, grade in given
        if grade and at <= seen.scan.captured_at and recorded_at <= seen.scan.uploaded_at
    ]
    came_back_since = any(
        earlier and max(earlier)[0] < relapse.at <= seen.scan.captured_at
        for relapse in course.relapses
    )
    return bool(earlier) and max(earlier)[1] >= DEEP and not came_back_since


def _in_course(course: Course) -> Iterator[Finding]:
    wound = course.wound
    if first := next((seen for seen in course.sightings if seen.regions), None):
        yield _in("new_ulcer", first, wound.id)
    elif wound.opened_by == "patient":
        yield Finding("new_ulcer", str(wound.id), wound_id=wound.id)
    for relapse in course.relapses:
        if relapse.sighting:
            yield _in("recurrence", relapse.sighting, relapse.event.id)
    yield from _in_grades(course)
    yield from _in_trend(course)


def _in_grades(course: Course) -> Iterator[Finding]:
    graded = [
        (seen, course.day_of(seen), grade)
        for seen in course.sightings
        # With no wound found, the model graded the whole frame, which says nothing of this wound.
        if (grade := course.grade_of(seen)) and (seen.regions or grade.source != "model")
    ]
    for seen in rises(graded):
        yield _in("higher_grade", seen)

    standing = 0
    for seen, _, grade in graded:
        if grade.source == "clinician" and grade.grade >= max(DEEP, standing + 1):
            yield _graded_deep(seen, grade.grade)
        if grade.source != "model":
            standing = grade.grade


def _graded_deep(seen: Sighting, grade: int) -> Finding:
    finding = _in("deep_infection" if grade == DEEP else "gangrene", seen)
    return replace(finding, found_by=seen.scan.reviewer_id)


def _in_trend(course: Course) -> Iterator[Finding]:
    trend, wound_id = course.trend, course.wound.id
    spells: list[date | None] = []  # for each visit, the day on which its growth was first told
    told_cm2 = 0.0
    for visit in trend.visits:
        if not visit.grew:
            spells.append(None)
        elif spells[-1] and visit.area_cm2 < _GROWN_FURTHER * told_cm2:
            spells.append(spells[-1])
        else:
            spells.append(visit.day)
            told_cm2 = visit.area_cm2

    days = [visit.day for visit in trend.visits]
    check = trend.four_week
    for seen in course.sightings:
        day = course.day_of(seen)
        latest_visit = bisect_right(days, day) - 1
        if latest_visit >= 0 and (since := spells[latest_visit]):
            yield _in("worsening", seen, f"{wound_id} {since}")
        if (
            check
            and not check.passed
            and (day == check.on or (day > check.on and trend.behind_target))
        ):
            baseline_day = check.on.toordinal() - check.day
            yield _in("four_week_check_failed", seen, f"{wound_id} {baseline_day}")


def _in(reason: Reason, seen: Sighting, cause: object = None) -> Finding:
    scan = seen.scan
    return Finding(reason, str(cause or scan.id), scan.id, seen.wound_id, scan.uploaded_at)
