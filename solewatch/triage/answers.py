"""Reviews and closings that end alerts. They are derived, so undoing one brings its alerts back."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from uuid import UUID

from solewatch.clinical.risk import ESTIMATES, Reason
from solewatch.scans.sightings import Sighting
from solewatch.triage.courses import Record
from solewatch.triage.findings import Finding
from solewatch.wounds.tables import OPEN

# Red flags and trends ask for more than a look at the photo.
_BY_REVIEW: set[Reason] = {*ESTIMATES, "new_ulcer", "higher_grade"}
_BY_CLOSING: set[Reason] = {
    "new_ulcer",
    "recurrence",
    "higher_grade",
    "worsening",
    "four_week_check_failed",
}


@dataclass(frozen=True)
class Answer:
    at: datetime
    by: UUID | None
    resolution: str


class Answers:
    def __init__(self, record: Record) -> None:
        self._courses = {course.wound.id: course for course in record.courses}
        self._scans = {seen.scan.id: seen.scan for seen in record.sightings}
        self._reviews: dict[UUID, dict[UUID | None, Answer | None]] = defaultdict(dict)
        for seen in record.sightings:
            self._reviews[seen.scan.id][seen.wound_id] = _review_of(seen)
        for course in record.courses:
            self._pass_back(course.sightings)

    def of_scan(self, scan_id: UUID) -> Answer | None:
        """Once every wound in it has been answered."""
        reviews = self._reviews[scan_id].values()
        return _latest(*reviews) if all(reviews) else None

    def to(self, finding: Finding) -> Answer | None:
        """The latest one. It ends the finding's alert only if that was raised before it."""
        scan_id = finding.scan_id
        return _latest(
            self.of_scan(scan_id) if scan_id and finding.reason in _BY_REVIEW else None,
            self._closing(finding) if finding.reason in _BY_CLOSING else None,
        )

    def _pass_back(self, sightings: list[Sighting]) -> None:
        """A review also answers the photos of that wound which were there, and taken no later."""
        later = None
        for _, group in groupby(reversed(sightings), key=lambda seen: seen.scan.captured_at):
            at_once = list(group)
            usable = (_review_of(seen) for seen in at_once if seen.scan.outcome != "retake")
            later = _latest(later, *usable)
            for seen in at_once:
                # With no outline, what looked deep may be another part of the foot.
                comparable = seen.scan.outcome and (seen.regions or not seen.scan.looked_deep)
                if later and comparable and seen.scan.uploaded_at < later.at:
                    self._reviews[seen.scan.id][seen.wound_id] = later

    def _closing(self, finding: Finding) -> Answer | None:
        events = self._courses[finding.wound_id].status_events if finding.wound_id else []
        scan = self._scans[finding.scan_id] if finding.scan_id else None
        return _latest(
            *(
                Answer(event.recorded_at, event.author_id, f"The wound was marked {event.kind}.")
                for event in events
                if event.kind not in OPEN and not (scan and scan.captured_at > event.at)
            )
        )


def _review_of(seen: Sighting) -> Answer | None:
    at = seen.scan.reviewed_at
    return Answer(at, seen.scan.reviewer_id, "The photo was reviewed.") if at else None


def _latest(*answers: Answer | None) -> Answer | None:
    return max(filter(None, answers), key=lambda answer: answer.at, default=None)
