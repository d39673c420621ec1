"""The review screen: one form for the outline, scale, grade, examination and reply."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from fastapi import Response
from pydantic import Field, Json

from solewatch.accounts.routing import CurrentCall
from solewatch.analysis.result import Point, Shape
from solewatch.analysis.scale import ReferenceScale
from solewatch.care import examinations
from solewatch.clinic import Call
from solewatch.fields import Input
from solewatch.history import scan as scans
from solewatch.history import series
from solewatch.history.schemas import ScanView
from solewatch.patients import access
from solewatch.patients import service as patients
from solewatch.review import filing, service
from solewatch.review.schemas import DrawnRegion, NewReview, Placement, RegionPlacement, WagnerGrade
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage import alerts
from solewatch.web import wording
from solewatch.web.forms import Typed, refused
from solewatch.web.page import CurrentPage
from solewatch.web.pages.alerts import open_alerts
from solewatch.web.pages.examinations import typed_examination
from solewatch.web.pages.worklist import next_to_review
from solewatch.web.pages.wounds import chosen_wound
from solewatch.web.routing import page_router

router = page_router()


class _Outline(Shape):
    wound: str = ""
    grade: WagnerGrade | None = None


class _Draft(Input):
    """The editor's state, as static/editor/main.js keeps it."""

    regions: list[_Outline] = Field(max_length=500)
    redrawn: bool
    ruler: list[Point] = Field(max_length=2)


class _Edits(Input):
    version: int
    draft: Json[_Draft] | None = None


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
    return page.show(
        "clinician/review",
        scan=scan,
        patient=patients.get(call, scan.patient_id),
        model=by_model[-1] if by_model else None,
        wounds=wounds,
        previous=earlier[-1] if earlier else None,
        alerts=open_alerts(call, scan.patient_id),
        saved_draft=json.dumps(_draft_of(scan)),
        skip_to=next_to_review(call, after=scan_id),
    )


@router.post("/scans/{scan_id}/review")
def review(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    access.check_row(call, Scan, scan_id, access.CLINICIANS)
    edits, examination = page.typed.parsed(_Edits), typed_examination(page, scan_id)
    scan = scans.get(call, scan_id)
    draft = edits.draft or _Draft.model_validate(_draft_of(scan))
    filed = _filed(call, scan, edits.version, draft, page.typed)
    new = page.typed.parsed(NewReview, scale=_scale(draft, page.typed), **filed)
    service.review(call, scan_id, new)
    if examination:
        examinations.record(call, scan.patient_id, examination)

    notice = "The review is saved."
    if left := len(alerts.unresolved(call, scan.patient_id)):
        notice += f" That patient stays on the worklist, with {wording.count(left, 'open alert')}."
    if page.typed["then"] == "record":
        return page.go(f"/app/patients/{scan.patient_id}", notice)
    if following := next_to_review(call):
        return page.go(f"/app/scans/{following}/review", f"{notice} This is the next photo.")
    return page.go("/app/worklist", f"{notice} No more photos are waiting.")


def _draft_of(scan: ScanView) -> dict[str, Any]:
    placed = {it.region_id: it for it in scan.placement}
    found = sorted(scan.analysis.regions, key=lambda it: it.id) if scan.analysis else []
    regions = [
        {
            "outline": region.outline,
            "holes": region.holes,
            "wound": str(placed[region.id].wound_id or ""),
            "grade": placed[region.id].clinician_grade,
        }
        for region in found
    ]
    return {"regions": regions, "redrawn": False, "ruler": []}


def _scale(draft: _Draft, typed: Typed) -> ReferenceScale | None:
    if len(draft.ruler) == 2:
        return typed.parsed(ReferenceScale, start=draft.ruler[0], end=draft.ruler[1])
    if draft.ruler or typed["length_mm"]:
        raise refused({"length_mm": "Mark both ends on the photo with the ruler, or clear it"})
    return None


def _filed(call: Call, scan: ScanView, version: int, draft: _Draft, typed: Typed) -> dict[str, Any]:
    """The review's outlines, wounds and grades. Each of several outlines has its own."""
    values: dict[str, Any] = {"version": version, "wound_id": None}
    wound_ids: Sequence[UUID | None] = [None] * len(draft.regions)
    if len(draft.regions) > 1:
        wound_ids = [chosen_wound(call, scan.patient_id, it.wound) for it in draft.regions]
        numbers = sorted(it.region_id for it in scan.placement)
        if draft.redrawn or len(numbers) != len(draft.regions):
            numbers = list(range(1, len(draft.regions) + 1))
        grades = zip(numbers, (it.grade for it in draft.regions), strict=True)
        values["region_grades"] = {n: grade for n, grade in grades if grade is not None}
        if not draft.redrawn:
            pairs = zip(numbers, wound_ids, strict=True)
            regions = [RegionPlacement(id=n, wound_id=id) for n, id in pairs]
            placement = Placement(regions=regions, version=version)
            values["version"] = filing.place(call, scan.id, placement).version
    else:
        values["wound_id"] = chosen_wound(call, scan.patient_id, typed["wound"])
        if scan.wound_id and typed.get("wound") == "":
            taken_off = Placement(wound_id=None, version=version)
            values["version"] = filing.place(call, scan.id, taken_off).version
    if draft.redrawn:
        values["regions"] = [
            DrawnRegion(outline=it.outline, holes=it.holes, wound_id=wound_id)
            for it, wound_id in zip(draft.regions, wound_ids, strict=True)
        ]
    return values
