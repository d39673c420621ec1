"""Records a wound's size as a clinician measured it by hand."""

from uuid import UUID

from sqlalchemy import select

from solewatch.clinical import by_hand, doubts
from solewatch.clinical.record import OPEN
from solewatch.core.db import added, now
from solewatch.core.runtime import UserTransaction
from solewatch.errors import Problem
from solewatch.records.patients import access
from solewatch.records.patients.access import CLINICIANS
from solewatch.records.scans import reading
from solewatch.records.wounds.schemas import MeasurementView, NewMeasurement
from solewatch.records.wounds.tables import HandMeasurement, Wound
from solewatch.workflows.triage.refresh import refresh


def record(tx: UserTransaction, wound_id: UUID, new: NewMeasurement) -> MeasurementView:
    """The same figures for the same wound and day are recorded once."""
    patient_id = access.write_row(tx, Wound, wound_id, "measurement.add", CLINICIANS).patient_id
    at, day_of = new.measured_at or now(), tx.runtime.day_of
    course = reading.case_of(tx, patient_id).courses[wound_id]
    if course.status not in OPEN and at > course.closings[-1].at:
        message = f"This wound is marked {course.status}. Mark it as recurred first."
        raise Problem("wound_closed", message, 409)

    sizes = new.model_dump(exclude={"measured_at", "confirmed"}) | {"area_cm2": new.area}
    same = select(HandMeasurement).filter_by(wound_id=wound_id, voided_at=None, **sizes)
    row = next(
        (it for it in tx.db.scalars(same).all() if day_of(it.measured_at) == day_of(at)), None
    )
    if row:
        return MeasurementView.describing(reading.hand_measurement(row))
    row = HandMeasurement(patient_id=patient_id, wound_id=wound_id, measured_at=at, **sizes)
    row.author_id = tx.actor.id
    measured = reading.hand_measurement(added(tx.db, row))
    calmer = refresh(tx, patient_id).calmer
    if not new.confirmed:
        others = [by_hand.reading(it) for it in course.measurements]
        if other := doubts.belied_by(by_hand.reading(measured), others):
            was = f"{other.area_cm2:.3g} cm² on {day_of(other.captured_at):%d %b %Y}"
            raise _doubtful(f"That is {new.area:.3g} cm², and this wound measured {was}.")
        if calmer and others and day_of(at) <= day_of(others[-1].captured_at):
            raise _doubtful("That is not the wound's newest day, and yet it would end an alert.")
    return MeasurementView.describing(measured)


def _doubtful(why: str) -> Problem:
    return Problem("size_doubtful", f"{why} Check the date and the units, or confirm it.", 409)


def void(tx: UserTransaction, measurement_id: UUID) -> None:
    row = access.write_row(tx, HandMeasurement, measurement_id, "measurement.void", CLINICIANS)
    row.voided_at = row.voided_at or now()
    refresh(tx, row.patient_id)
