from uuid import UUID

from solewatch.accounts.routing import CurrentCall, closed_router
from solewatch.history.schemas import ScanView
from solewatch.review import corrections, filing, service
from solewatch.review.schemas import (
    CorrectionDecision,
    CorrectionView,
    Move,
    NewCorrection,
    NewReview,
    NewScale,
    Placement,
    Voiding,
)
from solewatch.triage.schemas import Effects

router = closed_router("Scans")


@router.patch("/scans/{scan_id}")
def place_scan(call: CurrentCall, scan_id: UUID, placement: Placement) -> ScanView:
    """Place the scan, or each of its regions, on a wound, or correct its date."""
    return filing.place(call, scan_id, placement)


@router.put("/scans/{scan_id}/scale")
def set_scale(call: CurrentCall, scan_id: UUID, scale: NewScale) -> ScanView:
    """Measure by two points whose distance is known, such as marks on a ruler."""
    return service.set_scale(call, scan_id, scale)


@router.post("/scans/{scan_id}/reviews", status_code=201)
def review_scan(call: CurrentCall, scan_id: UUID, review: NewReview) -> ScanView:
    """Confirm or correct a scan. The model's version is kept."""
    return service.review(call, scan_id, review)


@router.post("/scans/{scan_id}/reviews/preview")
def preview_review(call: CurrentCall, scan_id: UUID, review: NewReview) -> Effects:
    """Which alerts this review would end, leave open and raise. Nothing is saved."""
    return service.preview(call, scan_id, review)


@router.post("/scans/{scan_id}/move")
def move_scan(call: CurrentCall, scan_id: UUID, move: Move) -> ScanView:
    """Move a scan, with its red flags and examinations. Replies to it are withdrawn."""
    return filing.move(call, scan_id, move)


@router.post("/scans/{scan_id}/void")
def void_scan(call: CurrentCall, scan_id: UUID, voiding: Voiding) -> ScanView:
    """Take a scan and its alerts out of the record. The photo is kept."""
    return filing.void(call, scan_id, voiding)


@router.delete("/scans/{scan_id}/void")
def restore_scan(call: CurrentCall, scan_id: UUID) -> ScanView:
    """Undo a voiding."""
    return filing.restore(call, scan_id)


@router.post("/patients/{patient_id}/corrections", status_code=201)
def request_correction(call: CurrentCall, patient_id: UUID, new: NewCorrection) -> CorrectionView:
    """It is applied at once, or waits for a clinician if an alert or a review depends on it."""
    return corrections.request(call, patient_id, new)


@router.get("/patients/{patient_id}/corrections")
def list_corrections(call: CurrentCall, patient_id: UUID) -> list[CorrectionView]:
    """Newest first."""
    return corrections.list_corrections(call, patient_id)


@router.post("/corrections/{correction_id}/decision")
def decide_correction(
    call: CurrentCall, correction_id: UUID, decision: CorrectionDecision
) -> CorrectionView:
    return corrections.decide(call, correction_id, decision)
