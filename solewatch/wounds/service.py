"""Finds a patient's wounds and examinations. `care` changes them."""

from collections import defaultdict
from uuid import UUID

from sqlalchemy import select

from solewatch.clinic import Work
from solewatch.clinical.record import OPEN
from solewatch.errors import not_found
from solewatch.wounds.tables import Examination, Wound, WoundEvent


def of_patient(work: Work, patient_id: UUID) -> list[Wound]:
    query = select(Wound).where(Wound.patient_id == patient_id)
    return list(work.db.scalars(query.order_by(Wound.created_at)))


def any_open(work: Work, patient_id: UUID) -> bool:
    return any(wound.status in OPEN for wound in of_patient(work, patient_id))


def get(work: Work, patient_id: UUID, wound_id: UUID) -> Wound:
    wound = work.db.get(Wound, wound_id)
    if not wound or wound.patient_id != patient_id:
        raise not_found("wound")
    return wound


def events_by_wound(work: Work, patient_id: UUID) -> defaultdict[UUID, list[WoundEvent]]:
    query = select(WoundEvent).join(Wound).where(Wound.patient_id == patient_id)
    events = defaultdict(list)
    for event in work.db.scalars(query.order_by(WoundEvent.at)):
        events[event.wound_id].append(event)
    return events


def examinations(work: Work, patient_id: UUID) -> list[Examination]:
    standing = Examination.patient_id == patient_id, Examination.voided_at.is_(None)
    query = select(Examination).where(*standing).order_by(Examination.examined_at)
    return list(work.db.scalars(query))
