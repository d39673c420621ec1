"""Reads a patient's scans, wounds and examinations as the plain values that `clinical` takes."""

from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import ColumnElement, Select, select

from solewatch.clinical import record
from solewatch.clinical.courses import Case
from solewatch.core.db import Base, now
from solewatch.core.runtime import Transaction
from solewatch.records.scans.tables import Measurement, Scan
from solewatch.records.wounds.tables import Examination, HandMeasurement, Wound, WoundEvent

Value = TypeVar("Value", bound=tuple[Any, ...])


def case_of(tx: Transaction, patient_id: UUID, only: Scan | None = None) -> Case[record.Record]:
    """A fixed number of queries loads it. With `only`, it holds no other scan."""
    return Case(record_of(tx, patient_id, only))


def record_of(tx: Transaction, patient_id: UUID, only: Scan | None = None) -> record.Record:
    standing = (Scan.patient_id == patient_id) & Scan.voided_at.is_(None)
    wounds = columns(record.Wound, Wound).where(Wound.patient_id == patient_id)
    events = columns(record.WoundEvent, WoundEvent).join(Wound)
    examinations = columns(record.Examination, Examination).where(
        Examination.patient_id == patient_id, Examination.voided_at.is_(None)
    )
    by_hand = select(HandMeasurement).filter_by(patient_id=patient_id, voided_at=None)
    return record.Record(
        zone=tx.runtime.settings.timezone,
        now=now(),
        scans=_scans(tx, Scan.id == only.id if only else standing),
        wounds=values(tx, record.Wound, wounds.order_by(Wound.seq)),
        events=values(
            tx,
            record.WoundEvent,
            events.where(Wound.patient_id == patient_id).order_by(WoundEvent.at, WoundEvent.seq),
        ),
        examinations=values(tx, record.Examination, examinations.order_by(Examination.examined_at)),
        measurements=[hand_measurement(row) for row in tx.db.scalars(by_hand)],
    )


def hand_measurement(row: HandMeasurement) -> record.HandMeasurement:
    sizes = row.area_cm2, row.length_cm, row.width_cm, row.depth_cm
    return record.HandMeasurement(row.id, row.wound_id, row.measured_at, *sizes)


def measurements_of(tx: Transaction, scan: Scan) -> list[Measurement]:
    if scan.analysis_id is None:
        return []
    query = select(Measurement).where(Measurement.analysis_id == scan.analysis_id)
    return list(tx.db.scalars(query.order_by(Measurement.region_id)))


def columns(kind: Any, table: type[Base]) -> Select[*tuple[Any, ...]]:
    """Selects the columns that have the names of a named tuple's fields."""
    return select(*(getattr(table, name) for name in kind._fields))


def values(tx: Transaction, kind: type[Value], query: Select[*tuple[Any, ...]]) -> list[Value]:
    return [kind(*row) for row in tx.db.execute(query)]


def _scans(
    tx: Transaction, which: ColumnElement[bool]
) -> list[tuple[record.Scan, list[record.Region]]]:
    # One query, so that a review which commits meanwhile is seen whole or not at all.
    query = (
        columns(record.Scan, Scan)
        .add_columns(*columns(record.Region, Measurement).selected_columns)
        .outerjoin(Measurement, Measurement.analysis_id == Scan.analysis_id)
        .where(which)
        .order_by(Scan.captured_at, Scan.upload_seq, Measurement.region_id)
    )
    width = len(record.Scan._fields)
    scans: dict[UUID, tuple[record.Scan, list[record.Region]]] = {}
    for row in tx.db.execute(query):
        if row[0] not in scans:
            scans[row[0]] = record.Scan._make(row[:width]), []
        if row[width] is not None:
            scans[row[0]][1].append(record.Region._make(row[width:]))
    return list(scans.values())
