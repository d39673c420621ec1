"""Plays the invented patients' weeks through the same services that the API calls."""

import asyncio
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from uuid import UUID

from solewatch.care import examinations, messages, wounds
from solewatch.care.schemas import Plan
from solewatch.clinic import Actor, Clinic
from solewatch.clinical.risk import RED_FLAGS
from solewatch.db import now
from solewatch.demo import people
from solewatch.demo.cast import STORIES, Foot, Visit
from solewatch.demo.people import Enrolled
from solewatch.errors import SetupError
from solewatch.history import scan as scans
from solewatch.history.schemas import ScanView
from solewatch.http.uploads import Upload
from solewatch.intake import service as intake
from solewatch.review import service as reviews
from solewatch.review.schemas import NewReview
from solewatch.scans.tables import UNFINISHED
from solewatch.triage import alerts
from solewatch.triage import service as triage
from solewatch.wounds.schemas import NewExamination, NewTreatment, NewWound

_LONGEST_WAIT_S = 300


def fill_clinic(
    clinic: Clinic, photos: Iterator[bytes], *, review: bool, advance: Callable[[], None]
) -> dict[str, str]:
    """Needs a running worker. Calls `advance` twice for each photo, and returns the passwords."""
    passwords = people.new_passwords()
    team, today = people.add_team(clinic, passwords), now()
    patients = [people.enrol(clinic, team, it, passwords.get(it.username)) for it in STORIES]
    followed = [pair for pair in zip(STORIES, patients, strict=True) if pair[0].followed]

    sent: list[tuple[Visit, UUID]] = []
    for story, patient in followed:
        # Old photos arrive today, and each would be found overdue until the next came.
        with clinic.call(team.clinician) as call:
            wounds.set_plan(call, patient.id, Plan(photo_interval_days=90))
        for foot in story.feet:
            wound_id = _open_wound(clinic, team.clinician, patient, foot, today)
            for visit in foot.visits:
                at = today - timedelta(days=visit.days_ago)
                _treat(clinic, team.clinician, patient, wound_id, visit, at)
                sent.append((visit, _send(clinic, patient, wound_id, visit, at, next(photos))))
                advance()

    for visit, scan_id in sent:
        scan = _analysed(clinic, team.clinician, scan_id)
        if review and visit.reviewed:
            _confirm(clinic, team.clinician, scan, visit)
        advance()

    for story, patient in followed:
        with clinic.call(team.clinician) as call:
            wounds.set_plan(call, patient.id, Plan(photo_interval_days=7))
            if story.message:
                messages.send(call, patient.id, story.message)
    return passwords


def _open_wound(
    clinic: Clinic, clinician: Actor, patient: Enrolled, foot: Foot, today: datetime
) -> UUID | None:
    if not foot.has_ulcer:
        return None
    onset = clinic.day_of(today) - timedelta(days=foot.visits[0].days_ago + 5)
    with clinic.call(clinician) as call:
        new = NewWound(side=foot.side, site=foot.site, onset=onset)
        return wounds.open_wound(call, patient.id, new).id


def _treat(
    clinic: Clinic,
    clinician: Actor,
    patient: Enrolled,
    wound_id: UUID | None,
    visit: Visit,
    photo_at: datetime,
) -> None:
    at = photo_at - timedelta(seconds=1)
    with clinic.call(clinician) as call:
        if wound_id and visit.treatment:
            wounds.add_treatment(call, wound_id, NewTreatment(kind=visit.treatment, at=at))
        if visit.examination:
            new = NewExamination(
                findings=visit.examination,
                wound_id=wound_id,
                area_cm2=visit.area_cm2,
                examined_at=at,
            )
            examinations.record(call, patient.id, new)
            for alert in alerts.unresolved(call, patient.id):
                if alert.reason == "ischaemia":
                    triage.resolve(call, alert.id, "Seen by the vascular clinic that day.")


def _send(
    clinic: Clinic,
    patient: Enrolled,
    wound_id: UUID | None,
    visit: Visit,
    at: datetime,
    photo: bytes,
) -> UUID:
    form: dict[str, object] = {flag: flag in visit.red_flags for flag in RED_FLAGS}
    form |= {"patient_id": patient.id, "wound_id": wound_id, "captured_at": at, "note": visit.note}
    fields = {name: [str(value)] for name, value in form.items() if value is not None}
    return intake.receive(clinic, patient.photographer, Upload(fields, [photo]), None).id


def _analysed(clinic: Clinic, clinician: Actor, scan_id: UUID) -> ScanView:
    scan = asyncio.run(scans.get_when_finished(clinic, clinician, scan_id, _LONGEST_WAIT_S))
    if scan.status in UNFINISHED:
        raise SetupError(f"The worker did not analyse a photo within {_LONGEST_WAIT_S} s.")
    return scan


def _confirm(clinic: Clinic, clinician: Actor, scan: ScanView, visit: Visit) -> None:
    """A scan that the model got wrong is left for the user to correct."""
    outcome, regions, grade = ("wound", 1, 1) if visit.area_cm2 else ("no_wound", 0, 0)
    if scan.analysis and (scan.analysis.outcome, len(scan.analysis.regions)) == (outcome, regions):
        with clinic.call(clinician) as call:
            reviews.review(call, scan.id, NewReview(version=scan.version, wagner_grade=grade))
