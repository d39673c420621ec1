"""When each open wound's next photo is due, and when time alone can next change the triage."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from solewatch.clinical.courses import Case, Course
from solewatch.clinical.findings import Finding
from solewatch.clinical.healing import FOUR_WEEK_DAY
from solewatch.clinical.record import OPEN, TriageRecord


@dataclass(frozen=True)
class Schedule:
    photo_due_on: date | None
    overdue: list[Finding]
    recheck_at: datetime | None


def schedule(case: Case[TriageRecord]) -> Schedule:
    record = case.record
    interval, today = timedelta(days=record.photo_interval_days), record.day_of(record.now)
    overdue, due_days, turning_days = [], [], []
    for course in case.courses.values():
        if course.status not in OPEN:
            continue
        wound_id, last_photo_on = course.wound.id, _last_photo_on(course, assumed_too=True)
        due_days.append(last_photo_on + interval)
        # Chasing a patient buys one more interval, after which the alert comes back.
        chased = [
            record.day_of(alert.resolved_at)
            for alert in record.alerts
            if (alert.reason, alert.wound_id, alert.reopens) == ("photo_overdue", wound_id, False)
            and alert.resolved_at
        ]
        chase_on = max([last_photo_on, *chased]) + interval
        # An assumed photo spares the patient a reminder, and ends no alert until it is confirmed.
        unconfirmed_on = max([_last_photo_on(course, assumed_too=False), *chased]) + interval
        if unconfirmed_on < today:
            key = f"photo_overdue {wound_id} {unconfirmed_on}"
            overdue.append(Finding("photo_overdue", key, None, wound_id, quiet=chase_on >= today))
        turning_days.append(chase_on)
        if baseline := course.trend.baseline:
            turning_days.append(baseline.day + timedelta(days=FOUR_WEEK_DAY))

    turns = [datetime.combine(day, time.max, record.zone) for day in turning_days if day >= today]
    turns += [mark.ends_at for mark in record.known if mark.ends_at > record.now]
    return Schedule(min(due_days, default=None), overdue, min(turns, default=None))


def _last_photo_on(course: Course, *, assumed_too: bool) -> date:
    usable = [
        seen.scan.captured_at
        for seen in course.photos
        if seen.scan.status != "failed"
        and seen.scan.outcome != "retake"
        and not (seen.copy_of or seen.scan.date_doubtful)
        and (assumed_too or not seen.scan.wound_assumed)
    ]
    usable += [it.measured_at for it in course.measurements]
    reopened = [event.at for event in course.status_events]
    return course.case.record.day_of(max(usable + reopened, default=course.wound.created_at))
