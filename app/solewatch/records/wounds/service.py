"""Finds a patient's wounds and examinations. `workflows.care` changes them."""

from collections import defaultdict
from uuid import UUID

from sqlalchemy import select

from solewatch.core.runtime import Transaction
from solewatch.errors import not_found
from solewatch.records.wounds.tables import Examination, Wound, WoundEvent


def of_patient(tx: Transaction, patient_id: UUID) -> list[Wound]:
    query = select(Wound).where(Wound.patient_id == patient_id)
    return list(tx.db.scalars(query.order_by(Wound.created_at)))


def get(tx: Transaction, patient_id: UUID, wound_id: UUID) -> Wound:
    wound = tx.db.get(Wound, wound_id)
    if not wound or wound.patient_id != patient_id:
        raise not_found("wound")
    return wound


def events_by_wound(tx: Transaction, patient_id: UUID) -> defaultdict[UUID, list[WoundEvent]]:
    query = select(WoundEvent).join(Wound).where(Wound.patient_id == patient_id)
    events = defaultdict(list)
    for event in tx.db.scalars(query.order_by(WoundEvent.at)):
        events[event.wound_id].append(event)
    return events


def examinations(tx: Transaction, patient_id: UUID) -> list[Examination]:
    standing = Examination.patient_id == patient_id, Examination.voided_at.is_(None)
    query = select(Examination).where(*standing).order_by(Examination.examined_at)
    return list(tx.db.scalars(query))
