"""Opens, changes and closes wounds, and records their treatment."""

from datetime import datetime
from itertools import count
from typing import get_args
from uuid import UUID

from sqlalchemy import delete, update

from solewatch.care.schemas import Plan
from solewatch.clinic import Call, Work
from solewatch.clinical.record import OPEN, WoundStatus
from solewatch.db import added, now
from solewatch.errors import NeedsClinician, Problem, forbidden, not_found
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS
from solewatch.scans import reading
from solewatch.scans.tables import Scan
from solewatch.triage.refresh import refresh
from solewatch.wounds import service as wounds
from solewatch.wounds.schemas import NewTreatment, NewWound, WoundChange, WoundView
from solewatch.wounds.tables import Wound, WoundEvent

_CLINICIANS_FIELDS = {"status", "status_at", "baseline_from"}


def open_wound(call: Call, patient_id: UUID, new: NewWound) -> WoundView:
    access.write(call, patient_id, "wound.open")
    return _refreshed(call, _add(call, patient_id, new))


def open_once(
    call: Call, patient_id: UUID, new: NewWound, *, scan_id: UUID | None = None, ask: bool = False
) -> UUID | None:
    """For "a new wound on the left heel", which people say twice. The caller refreshes triage.

    An open wound there is taken to be this one if nothing but `scan_id` is on it. Otherwise this is
    a second one, or with `ask` it is None, so that a person says which.
    """
    access.write(call, patient_id, "wound.open")
    there = [
        course
        for course in reading.case_of(call, patient_id).courses.values()
        if course.status in OPEN and (course.wound.side, course.wound.site) == (new.side, new.site)
        if new.label in (None, course.wound.label)
    ]
    for course in there:
        others = [seen for seen in course.sightings if seen.scan.id != scan_id]
        if not (others or course.examinations or course.events):
            return course.wound.id
    return None if there and ask else _add(call, patient_id, new).id


def list_wounds(call: Call, patient_id: UUID) -> list[WoundView]:
    access.read(call, patient_id, "wounds.read")
    events = wounds.events_by_wound(call, patient_id)
    return [WoundView.of(it, events=events[it.id]) for it in wounds.of_patient(call, patient_id)]


def get(call: Call, wound_id: UUID) -> WoundView:
    return _describe(call, access.read_row(call, Wound, wound_id, "wound.read"))


def change(call: Call, wound_id: UUID, change: WoundChange) -> WoundView:
    wound = access.write_row(call, Wound, wound_id, "wound.change")
    if call.actor.role != "clinician":
        _check_lay_change(wound, change)
    if change.status_at and change.status in (None, wound.status):
        message = "status_at: goes with a new status. To correct a date, delete that event first."
        raise Problem("invalid_input", message)
    for name in change.model_fields_set - {"status", "status_at"}:
        setattr(wound, name, getattr(change, name))
    if wound.opened_by in ("photo", "examination"):
        _claim(call, wound)
    if change.status and change.status != wound.status:
        _set_status(call, wound, change.status, change.status_at)
    return _refreshed(call, wound)


def remove(call: Call, wound_id: UUID, *, with_its_photos_unplaced: bool = False) -> None:
    """For a wound that was entered by mistake."""
    wound = access.write_row(call, Wound, wound_id, "wound.delete")
    patient_id = wound.patient_id
    course = reading.case_of(call, patient_id).courses[wound.id]
    relied_on = course.sightings or course.examinations or course.events
    if not call.clinician_id and (relied_on or wound.opened_by == "clinician"):
        raise NeedsClinician("wound_in_use", "The foot team follows this wound")
    if course.sightings and not with_its_photos_unplaced:
        raise Problem("wound_has_scans", "Move or void this wound's scans first.", 409)
    if course.examinations or course.events:
        raise Problem("wound_has_events", "Remove its treatments and examinations first.", 409)
    on_it = update(Scan).where(Scan.wound_id == wound.id)
    call.db.execute(on_it.values(wound_assumed=False, found_closed=False))
    call.db.delete(wound)
    call.db.flush()
    call.db.expire_all()
    if refresh(call, patient_id).calmer and not call.clinician_id:
        raise NeedsClinician("wound_in_use", "An alert depends on this wound")


def add_treatment(call: Call, wound_id: UUID, new: NewTreatment) -> WoundView:
    wound = access.write_row(call, Wound, wound_id, "treatment.add", CLINICIANS)
    _add_event(call, wound, new.kind, new.at or now(), new.note)
    return _refreshed(call, wound)


def remove_event(call: Call, wound_id: UUID, event_id: UUID) -> None:
    wound = access.write_row(call, Wound, wound_id, "event.delete", CLINICIANS)
    event = delete(WoundEvent).where(WoundEvent.id == event_id, WoundEvent.wound_id == wound.id)
    if not call.db.scalar(event.returning(WoundEvent.id)):
        raise not_found("event")
    refresh(call, wound.patient_id)


def set_plan(call: Call, patient_id: UUID, plan: Plan) -> Plan:
    patient = access.write(call, patient_id, "plan.change", CLINICIANS)
    patient.photo_interval_days = plan.photo_interval_days
    refresh(call, patient_id)
    return plan


def _check_lay_change(wound: Wound, change: WoundChange) -> None:
    if change.model_fields_set & _CLINICIANS_FIELDS:
        raise forbidden("Only a clinician changes a wound's status or baseline.")
    for name in change.model_fields_set & {"side", "site"}:
        if wound.opened_by == "clinician" and getattr(wound, name) not in (
            None,
            getattr(change, name),
        ):
            raise forbidden(f"A clinician recorded this wound's {name}. Ask them to change it.")


def _add(call: Call, patient_id: UUID, new: NewWound) -> Wound:
    """Two wounds in one place never share a name."""
    there = [it for it in wounds.of_patient(call, patient_id) if it.status in OPEN]
    taken = {it.label for it in there if (it.side, it.site) == (new.side, new.site)}
    numbered = (f"{new.label or 'no.'} {number}" for number in count(2))
    wound = Wound(patient_id=patient_id, seq=call.seq, **new.model_dump())
    if new.label in taken:
        wound.label = next(label for label in numbered if label not in taken)
    _claim(call, wound)
    return added(call.db, wound)


def _claim(call: Call, wound: Wound) -> None:
    by_staff = call.clinician_id or wound.opened_by == "examination"
    wound.opened_by = "clinician" if by_staff else "patient"


def _set_status(call: Call, wound: Wound, status: WoundStatus, at: datetime | None) -> None:
    events = wounds.events_by_wound(call, wound.patient_id)[wound.id]
    if at and any(event.at > at for event in events if event.kind in get_args(WoundStatus)):
        raise Problem("invalid_input", "status_at: is before the wound's last change of status")
    _add_event(call, wound, status, at or now())


def _add_event(call: Call, wound: Wound, kind: str, at: datetime, note: str | None = None) -> None:
    event = WoundEvent(wound_id=wound.id, kind=kind, at=at, seq=call.seq, note=note)
    event.author_id = call.actor.id
    call.db.add(event)


def _refreshed(work: Work, wound: Wound) -> WoundView:
    refresh(work, wound.patient_id)
    return _describe(work, wound)


def _describe(work: Work, wound: Wound) -> WoundView:
    return WoundView.of(wound, events=wounds.events_by_wound(work, wound.patient_id)[wound.id])
