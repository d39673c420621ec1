"""Everything in a patient's record that someone should look at."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import takewhile
from operator import itemgetter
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
    covered = _coverage(record, known)
    return [
        replace(finding, reason="known_finding", cause=None) if covered(finding) else finding
        for finding in found
    ]


def _coverage(record: Record, known: Sequence[KnownFinding]) -> Callable[[Finding], bool]:
    """A mark never covers a wound that came after it, or an ulcer that may be such a wound."""
    opened_at = {course.wound.id: course.wound.created_at for course in record.courses}
    unplaced = {seen.scan.id for seen in record.sightings if seen.regions and not seen.wound_id}

    def in_scope(mark: KnownFinding, finding: Finding) -> bool:
        if finding.wound_id is None:
            return mark.wound_id is None and finding.scan_id not in unplaced
        was_there = opened_at[finding.wound_id] <= mark.created_at
        return was_there and mark.wound_id in (None, finding.wound_id)

    return lambda finding: any(
        mark.reason == finding.reason
        and finding.recorded_at is not None
        and mark.created_at <= finding.recorded_at < mark.ends_at
        and in_scope(mark, finding)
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
    any_open = any(course.status in OPEN for course in record.courses)
    for seen in record.sightings:
        if seen.scan.status == "failed":
            yield _in("scan_failed", seen)
        if seen.scan.date_doubtful:
            yield _in("date_doubtful", seen)
        if seen.wound_id:
            continue
        if seen.regions:
            yield _in("unplaced", seen)
        if seen.regions and not any_open:
            yield _in("new_ulcer", seen)
        if (given := seen.clinician_grade()) and given.grade >= DEEP:
            yield _graded_deep(seen, given.grade)
        if _looks_deep(seen):
            yield _in("deep_ulcer_estimate", seen)
        elif _looks_open(seen) and not seen.scan.reviewed_at:
            yield _in("possible_ulcer", seen)


def _looks_deep(seen: Sighting) -> bool:
    estimate = seen.model_grade()
    if estimate and estimate.grade < DEEP <= (seen.scan.model_grade or 0):
        return False  # it was another wound in the photo
    return seen.scan.looked_deep


def _looks_open(seen: Sighting) -> bool:
    """The grader is sure of an ulcer that the segmenter missed."""
    estimate = seen.model_grade()
    return not seen.regions and estimate is not None and estimate.confident and estimate.grade > 0


def _deep_estimates(course: Course) -> Iterator[Finding]:
    """They are no news if, when the photo came, a person's latest grade was already 3 or worse."""
    given = [
        *(
            (it.scan.captured_at, it.scan.graded_at, it.clinician_grade())
            for it in course.sightings
        ),
        *((it.examined_at, it.recorded_at, examined_grade(it)) for it in course.examinations),
    ]
    grades = sorted((at, grade.grade, known) for at, known, grade in given if grade and known)
    for seen in filter(_looks_deep, course.sightings):
        scan = seen.scan
        count = bisect_right(grades, scan.captured_at, key=itemgetter(0))
        earlier = (grades[n] for n in reversed(range(count)))
        known_then = ((at, grade) for at, grade, known in earlier if known <= scan.uploaded_at)
        at, grade = next(known_then, (scan.captured_at, 0))
        if grade < DEEP or course.episode_at(at) != course.episode_at(scan.captured_at):
            yield _in("deep_ulcer_estimate", seen)


def _in_course(course: Course) -> Iterator[Finding]:
    wound = course.wound
    showing = [seen for seen in course.sightings if seen.regions]
    for seen in takewhile(lambda it: course.day_of(it) == course.day_of(showing[0]), showing):
        yield _in("new_ulcer", seen, wound.id)
    if not showing and wound.opened_by == "patient":
        yield Finding("new_ulcer", str(wound.id), wound_id=wound.id)
    for relapse in course.relapses:
        if relapse.sighting:
            yield _in("recurrence", relapse.sighting, relapse.event.id)
    yield from _deep_estimates(course)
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

    spell: tuple[int, int] | None = None  # each run of one grade, in one episode, alerts once
    for seen, _, grade in graded:
        if grade.source != "clinician":
            continue
        if spell != (this := (grade.grade, course.episode_at(seen.scan.captured_at))):
            spell, first = this, seen
        if grade.grade >= DEEP:
            yield _graded_deep(seen, grade.grade, first.scan.id)


def _graded_deep(seen: Sighting, grade: int, cause: object = None) -> Finding:
    finding = _in("deep_infection" if grade == DEEP else "gangrene", seen, cause)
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
