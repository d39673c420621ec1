"""Opens, changes and closes wounds, and records their treatment."""

from datetime import datetime
from typing import get_args
from uuid import UUID

from sqlalchemy import delete

from solewatch.care.schemas import Plan
from solewatch.clinic import Call, Work
from solewatch.db import added, now
from solewatch.errors import Problem, forbidden, not_found
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS
from solewatch.scans import sightings
from solewatch.triage.refresh import refresh
from solewatch.wounds import service as wounds
from solewatch.wounds.schemas import NewTreatment, NewWound, WoundChange, WoundView
from solewatch.wounds.tables import Status, Wound, WoundEvent

_CLINICIANS_FIELDS = {"status", "status_at", "baseline_from"}


def open_wound(call: Call, patient_id: UUID, new: NewWound) -> WoundView:
    access.write(call, patient_id, "wound.open")
    wound = Wound(patient_id=patient_id, **new.model_dump())
    _claim(call, wound)
    return _refreshed(call, added(call.db, wound))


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
    if wound.opened_by == "photo":
        _claim(call, wound)
    if change.status and change.status != wound.status:
        _set_status(call, wound, change.status, change.status_at or now())
    return _refreshed(call, wound)


def remove(call: Call, wound_id: UUID) -> None:
    """For a wound that was entered by mistake."""
    wound = access.write_row(call, Wound, wound_id, "wound.delete", CLINICIANS)
    if any(seen.wound_id == wound.id for seen in sightings.of_patient(call, wound.patient_id)):
        raise Problem("wound_has_scans", "Move or void this wound's scans first.", 409)
    patient_id = wound.patient_id
    examined = any(it.wound_id == wound.id for it in wounds.examinations(call, patient_id))
    if examined or wounds.events_by_wound(call, patient_id)[wound.id]:
        raise Problem("wound_has_events", "Remove its treatments and examinations first.", 409)
    call.db.delete(wound)
    call.db.flush()
    call.db.expire_all()
    refresh(call, patient_id)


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


def _claim(call: Call, wound: Wound) -> None:
    wound.opened_by = "clinician" if call.actor.role == "clinician" else "patient"


def _set_status(call: Call, wound: Wound, status: Status, at: datetime) -> None:
    events = wounds.events_by_wound(call, wound.patient_id)[wound.id]
    if any(event.at > at for event in events if event.kind in get_args(Status)):
        raise Problem("invalid_input", "status_at: is before the wound's last change of status")
    _add_event(call, wound, status, at)


def _add_event(call: Call, wound: Wound, kind: str, at: datetime, note: str | None = None) -> None:
    call.db.add(WoundEvent(wound_id=wound.id, kind=kind, at=at, note=note, author_id=call.actor.id))


def _refreshed(work: Work, wound: Wound) -> WoundView:
    refresh(work, wound.patient_id)
    return _describe(work, wound)


def _describe(work: Work, wound: Wound) -> WoundView:
    return WoundView.of(wound, events=wounds.events_by_wound(work, wound.patient_id)[wound.id])
