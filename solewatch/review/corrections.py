"""The way back for patients and carers: at once where nothing depends on it, or by a clinician."""

from uuid import UUID

from sqlalchemy import select

from solewatch.accounts import service as accounts
from solewatch.care import messages, wounds
from solewatch.clinic import Call, Work
from solewatch.db import added, now
from solewatch.errors import NeedsClinician, Problem, not_found
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS
from solewatch.review import filing, service
from solewatch.review.schemas import (
    CorrectionDecision,
    CorrectionKind,
    CorrectionView,
    NewCorrection,
    NewScale,
    Placement,
    RegionCorrection,
    RegionPlacement,
    Voiding,
)
from solewatch.scans.tables import Scan
from solewatch.triage.refresh import refresh
from solewatch.triage.tables import Correction
from solewatch.wounds import service as wound_records

_ASKED_TO: dict[CorrectionKind, str] = {
    "withdraw_photo": "withdraw a photo",
    "change_date": "change a photo's date",
    "change_wound": "change which wound a photo shows",
    "change_scale": "change a photo's scale",
    "remove_wound": "remove a wound",
}


def request(
    call: Call, patient_id: UUID, new: NewCorrection, version: int | None = None
) -> CorrectionView:
    """`version`, if given, must be the scan's for a change of its date or wound."""
    access.write(call, patient_id, "correction.request")
    scan = call.db.get(Scan, new.scan_id) if new.scan_id else None
    if new.scan_id and not (scan and scan.patient_id == patient_id):
        raise not_found("scan")
    for wound_id in filter(None, [new.wound_id, *(it.wound_id for it in new.regions or [])]):
        wound_records.get(call, patient_id, wound_id)

    asked = new.model_dump(mode="json", exclude_none=True)
    if repeated := next((it for it in _waiting(call, patient_id) if it.request == asked), None):
        return _describe(call, [repeated])[0]
    row = Correction(patient_id=patient_id, author_id=call.actor.id, request=asked)
    row.scan_id, row.status = new.scan_id, "applied"
    try:
        with call.savepoint():
            _apply(call, patient_id, new, version)
    except NeedsClinician:
        row.status, row.wound_id = "waiting", new.wound_id
    added(call.db, row)
    refresh(call, patient_id)
    return _describe(call, [row])[0]


def decide(call: Call, correction_id: UUID, decision: CorrectionDecision) -> CorrectionView:
    """The patient is told either way."""
    row = access.write_row(call, Correction, correction_id, "correction.decide", CLINICIANS)
    if row.status != "waiting":
        raise Problem("already_decided", f"This correction was already {row.status}.", 409)
    asked = NewCorrection.model_validate(row.request)
    row.status = "accepted" if decision.accept else "declined"
    row.decider_id, row.decided_at = call.actor.id, now()
    if decision.accept and not _is_done(call, row, asked):
        _apply(call, row.patient_id, asked)
    outcome = "That is done." if decision.accept else "The record stays as it is."
    text = f"You asked to {_ASKED_TO[asked.kind]}. {outcome} {decision.message or ''}"
    messages.send(call, row.patient_id, text.strip())
    refresh(call, row.patient_id)
    return _describe(call, [row])[0]


def list_corrections(call: Call, patient_id: UUID) -> list[CorrectionView]:
    access.read(call, patient_id, "corrections.read")
    theirs = select(Correction).where(Correction.patient_id == patient_id)
    return _describe(call, list(call.db.scalars(theirs.order_by(Correction.created_at.desc()))))


def _apply(call: Call, patient_id: UUID, asked: NewCorrection, version: int | None = None) -> None:
    def wound_id(choice: NewCorrection | RegionCorrection) -> UUID | None:
        if choice.new_wound:
            return wounds.open_once(call, patient_id, choice.new_wound, scan_id=asked.scan_id)
        return choice.wound_id

    if asked.scan_id is None:
        assert asked.wound_id
        wounds.remove(call, asked.wound_id, with_its_photos_unplaced=True)
    elif asked.kind == "withdraw_photo":
        voiding = Voiding(reason=asked.note or "Sent by mistake", red_flags_too=False)
        filing.void(call, asked.scan_id, voiding)
    elif asked.scale:
        service.set_scale(call, asked.scan_id, NewScale(**dict(asked.scale)))
    elif asked.captured_at:
        filing.place(call, asked.scan_id, Placement(captured_at=asked.captured_at, version=version))
    elif asked.regions:
        regions = [RegionPlacement(id=it.id, wound_id=wound_id(it)) for it in asked.regions]
        filing.place(call, asked.scan_id, Placement(regions=regions, version=version))
    else:
        filing.place(call, asked.scan_id, Placement(wound_id=wound_id(asked), version=version))


def _is_done(work: Work, row: Correction, asked: NewCorrection) -> bool:
    """A clinician has meanwhile removed the photo or the wound themselves."""
    if asked.scan_id is None:
        return row.wound_id is None
    scan = work.db.get_one(Scan, asked.scan_id)
    return scan.patient_id != row.patient_id or scan.voided_at is not None


def _waiting(work: Work, patient_id: UUID) -> list[Correction]:
    theirs = Correction.patient_id == patient_id, Correction.status == "waiting"
    return list(work.db.scalars(select(Correction).where(*theirs)))


def _describe(work: Work, rows: list[Correction]) -> list[CorrectionView]:
    names = accounts.names(work, [id for row in rows for id in (row.author_id, row.decider_id)])
    return [
        CorrectionView.of(
            row,
            **dict.fromkeys(NewCorrection.model_fields) | row.request,
            asked_by=names.get(row.author_id),
            decided_by=names.get(row.decider_id),
        )
        for row in rows
    ]
