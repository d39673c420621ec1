"""Corrections that patients and carers ask for, and a clinician's decision on each."""

from uuid import UUID

from solewatch.api.routing import UserTx, closed_router
from solewatch.workflows.review import corrections
from solewatch.workflows.review.schemas import (
    CorrectionDecision,
    CorrectionView,
    NewCorrection,
)

router = closed_router("Scans")


@router.post("/patients/{patient_id}/corrections", status_code=201)
def request_correction(tx: UserTx, patient_id: UUID, new: NewCorrection) -> CorrectionView:
    """It is applied at once, or waits for a clinician if an alert or a review depends on it."""
    return corrections.request(tx, patient_id, new)


@router.get("/patients/{patient_id}/corrections")
def list_corrections(tx: UserTx, patient_id: UUID) -> list[CorrectionView]:
    """Newest first."""
    return corrections.list_corrections(tx, patient_id)


@router.post("/corrections/{correction_id}/decision")
def decide_correction(
    tx: UserTx, correction_id: UUID, decision: CorrectionDecision
) -> CorrectionView:
    return corrections.decide(tx, correction_id, decision)
