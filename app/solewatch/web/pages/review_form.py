"""Reads the review screen's form, and gives the editor its starting point."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, Json

from solewatch.analysis.result import Point, Shape
from solewatch.analysis.scale import ReferenceScale
from solewatch.core.fields import Input
from solewatch.web.forms import Typed, refused
from solewatch.web.page import PageRequest
from solewatch.web.pages.examinations import typed_examination
from solewatch.web.pages.wounds import named_wound
from solewatch.workflows.history.schemas import ScanView
from solewatch.workflows.review.schemas import NewReview, WagnerGrade
from solewatch.workflows.triage.schemas import AlertView


class _Outline(Shape):
    id: int | None = None
    wound: str = ""
    grade: WagnerGrade | None = None


class _Draft(Input):
    """The editor's state, as static/editor/draft.js keeps it."""

    regions: list[_Outline] = Field(max_length=500)
    redrawn: bool
    ruler: list[Point] = Field(max_length=2)


class _Edits(Input):
    draft: Json[_Draft] | None = None
    wagner_grade: WagnerGrade | None = None


def draft_of(scan: ScanView) -> dict[str, Any]:
    placed = {it.region_id: it.wound_id for it in scan.placement}
    found = sorted(scan.analysis.regions, key=lambda it: it.id) if scan.analysis else []
    regions = [
        {
            "id": region.id,
            "outline": region.outline,
            "holes": region.holes,
            "wound": str(placed[region.id] or ""),
            "grade": None,
        }
        for region in found
    ]
    return {"regions": regions, "redrawn": False, "ruler": []}


def note_mark(alert: AlertView) -> str:
    """Names a note as it was on screen. A retried upload can add words to it afterwards."""
    return f"{alert.scan_id}:{len(alert.note or '')}"


def typed_review(page: PageRequest, scan: ScanView, notes: Sequence[AlertView]) -> NewReview:
    """Several outlines have a wound and a grade each. Otherwise the form's own fields hold them."""
    typed = page.typed
    edits = typed.parsed(_Edits)
    draft = edits.draft or _Draft.model_validate(draft_of(scan))
    several = len(draft.regions) > 1
    whole = _verdict(
        None if several else typed.get("wound"), None if several else edits.wagner_grade
    )
    drawn, kept = [], []
    for it in draft.regions:
        grade = edits.wagner_grade if it.grade is None else it.grade
        own = _verdict(it.wound, grade) if several else {}
        drawn.append({"outline": it.outline, "holes": it.holes, **own})
        kept.append({"id": it.id, **own})
    return typed.parsed(
        NewReview,
        version=typed["replaces"] or typed["version"],
        regions=drawn if draft.redrawn else None,
        kept_regions=kept if several and not draft.redrawn else [],
        scale=_scale(draft, typed),
        wound_closed=bool(typed["wound_closed"]),
        # The tick is for the scale that was on screen, and not for one typed since.
        scale_confirmed=bool(typed["scale_confirmed"]) and not draft.ruler,
        notes_read=[it.scan_id for it in notes if note_mark(it) in typed["notes_read"].split()],
        examination=typed_examination(page),
        **whole,
    )


def _verdict(choice: str | None, grade: int | None) -> dict[str, Any]:
    wound_id, new_wound = named_wound(choice or "")
    wound = {"wound_id": wound_id, "new_wound": new_wound, "unplaced": choice == ""}
    return {**wound, "wagner_grade": grade}


def _scale(draft: _Draft, typed: Typed) -> ReferenceScale | None:
    if len(draft.ruler) == 2:
        return typed.parsed(ReferenceScale, start=draft.ruler[0], end=draft.ruler[1])
    if draft.ruler or typed["length_mm"]:
        raise refused({"length_mm": "Mark both ends on the photo with the ruler, or clear it"})
    return None
