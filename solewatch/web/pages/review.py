"""The review screen: one form for the outline, scale, grade, examination and reply."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.clinic import Call
from solewatch.history import scan as scans
from solewatch.history import series
from solewatch.patients import access
from solewatch.patients import service as patients
from solewatch.review import service
from solewatch.review.schemas import NewReview
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage import alerts, worklist
from solewatch.web import wording
from solewatch.web.page import CurrentPage, Page
from solewatch.web.pages.alerts import effects_or_refusal, open_alerts
from solewatch.web.pages.review_form import draft_of, note_mark, typed_review
from solewatch.web.routing import page_router

router = page_router()


@router.get("/scans/{scan_id}/review")
def review_page(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    scan = scans.get(call, scan_id)
    call.require("clinician")
    if scan.voided_at or scan.status in UNFINISHED:
        return page.go(f"/app/scans/{scan_id}")
    by_model = [it.analysis for it in scans.versions(call, scan_id) if it.by_model]
    wounds = series.get(call, scan.patient_id).wounds
    earlier = [
        entry
        for wound in wounds
        for entry in wound.scans
        if wound.id == scan.wound_id and entry.in_trend and entry.captured_at < scan.captured_at
    ]
    unresolved = open_alerts(call, scan.patient_id)
    notes = [it for it in unresolved if it.note and it.scan_id != scan_id]
    as_it_stands = NewReview(
        version=scan.version,
        wound_closed=scan.wound_closed,
        notes_read=[it.scan_id for it in notes if it.scan_id],
    )
    return page.show(
        "clinician/review",
        scan=scan,
        patient=patients.get(call, scan.patient_id),
        model=by_model[-1] if by_model else None,
        wounds=wounds,
        previous=earlier[-1] if earlier else None,
        notes=notes,
        notes_read=" ".join(map(note_mark, notes)),
        severe=[it for it in worklist.unseen_severe(call, unresolved) if it.scan_id != scan_id],
        saved_draft=draft_of(scan),
        skip_to=worklist.next_to_review(call, after=scan_id),
        # Last, since a preview holds the patient's lock until the page is sent.
        effects=effects_or_refusal(lambda: service.preview(call, scan_id, as_it_stands)),
    )


@router.post("/scans/{scan_id}/review/preview")
def preview(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    access.check_row(call, Scan, scan_id, access.CLINICIANS)
    effects = effects_or_refusal(
        lambda: service.preview(call, scan_id, _typed(page, call, scan_id))
    )
    return page.show("clinician/review_effects", scan_id=scan_id, effects=effects)


@router.post("/scans/{scan_id}/review")
def review(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    access.check_row(call, Scan, scan_id, access.CLINICIANS)
    scan = service.review(call, scan_id, _typed(page, call, scan_id))

    notice = "The review is saved."
    if left := len(alerts.unresolved(call, scan.patient_id)):
        notice += f" That patient stays on the worklist, with {wording.count(left, 'open alert')}."
    if page.typed["then"] == "record":
        return page.go(f"/app/patients/{scan.patient_id}", notice)
    if following := worklist.next_to_review(call):
        return page.go(f"/app/scans/{following}/review", f"{notice} This is the next photo.")
    return page.go("/app/worklist", f"{notice} No more photos are waiting.")


def _typed(page: Page, call: Call, scan_id: UUID) -> NewReview:
    scan = scans.get(call, scan_id)
    return typed_review(page, scan, [it for it in open_alerts(call, scan.patient_id) if it.note])
