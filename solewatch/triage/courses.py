"""A patient's record, arranged wound by wound. A fixed number of queries loads it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import get_args
from uuid import UUID

from solewatch.clinic import Clinic, Work
from solewatch.clinical import healing
from solewatch.clinical.grades import Grade
from solewatch.scans import sightings
from solewatch.scans.sightings import Sighting
from solewatch.wounds import service as wounds
from solewatch.wounds.tables import OPEN, Examination, Status, Wound, WoundEvent

_STATUSES: dict[str, Status] = {status: status for status in get_args(Status)}


@dataclass(frozen=True)
class Relapse:
    event: WoundEvent
    """The closing that it followed, or the clinician's word that it came back."""
    at: datetime
    sighting: Sighting | None


@dataclass(frozen=True)
class Course:
    """One wound's story. Each list is oldest first."""

    clinic: Clinic
    wound: Wound
    events: list[WoundEvent]
    sightings: list[Sighting]
    examinations: list[Examination]
    examination_for: Callable[[Sighting], Examination | None]

    @cached_property
    def status_events(self) -> list[WoundEvent]:
        return [event for event in self.events if event.kind in _STATUSES]

    @cached_property
    def relapses(self) -> list[Relapse]:
        found: list[Relapse] = []
        events = self.status_events
        for event, following in zip(events, [*events[1:], None], strict=False):
            if event.kind in OPEN:
                continue
            seen = next((s for s in self.sightings if s.regions and _after(s, event)), None)
            if seen and not (following and _after(seen, following)):
                found.append(Relapse(event, seen.scan.captured_at, seen))
            elif following and following.kind == "recurred":
                found.append(Relapse(event, following.at, None))
        return found

    @cached_property
    def status(self) -> Status:
        if not self.status_events:
            return "open"
        last = self.status_events[-1]
        came_back = any(r.event is last for r in self.relapses)
        return "recurred" if came_back else _STATUSES[last.kind]

    @cached_property
    def trend(self) -> healing.Trend:
        starts = [self.clinic.day_of(relapse.at) for relapse in self.relapses]
        return healing.trend(
            [reading for seen in self.sightings if (reading := seen.reading())],
            zone=self.clinic.settings.timezone,
            debridements=[event.at for event in self.events if event.kind == "debridement"],
            baseline_from=max([*starts, self.wound.baseline_from or date.min]),
            today=self.clinic.today(),
        )

    def episode_at(self, moment: datetime) -> int:
        """How often the wound had come back by then."""
        return sum(relapse.at <= moment for relapse in self.relapses)

    def grade_of(self, seen: Sighting) -> Grade | None:
        return seen.grade(self.examination_for(seen))

    def day_of(self, seen: Sighting) -> date:
        return self.clinic.day_of(seen.scan.captured_at)


@dataclass(frozen=True)
class Record:
    courses: list[Course]
    sightings: list[Sighting]
    examinations: list[Examination]
    examination_for: Callable[[Sighting], Examination | None]


def load(work: Work, patient_id: UUID) -> Record:
    seen = sightings.of_patient(work, patient_id)
    events = wounds.events_by_wound(work, patient_id)
    examinations = wounds.examinations(work, patient_id)
    examination_for = sightings.examination_for(work.clinic, examinations)
    by_wound = defaultdict(list)
    for sighting in seen:
        by_wound[sighting.wound_id].append(sighting)
    courses = [
        Course(
            work.clinic,
            wound,
            events[wound.id],
            by_wound[wound.id],
            [examination for examination in examinations if examination.wound_id == wound.id],
            examination_for,
        )
        for wound in wounds.of_patient(work, patient_id)
    ]
    return Record(courses, seen, examinations, examination_for)


def _after(seen: Sighting, event: WoundEvent) -> bool:
    return seen.scan.captured_at > event.at
