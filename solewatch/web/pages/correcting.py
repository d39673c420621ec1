"""Putting a mistake right: a photo's wound or date, the wrong photo, or a wound that is none."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.clinic import Call
from solewatch.fields import Input
from solewatch.history import scan as scans
from solewatch.review import corrections, filing
from solewatch.review.schemas import NewCorrection
from solewatch.web.forms import Typed, refused
from solewatch.web.page import CurrentPage, Page
from solewatch.web.pages.wounds import named_wound
from solewatch.web.routing import page_router

router = page_router()

_UNCHANGED = "Nothing was changed, since the record already says that."
_WAITS = "Not changed yet. The foot team must decide this, and you will be told."


class _AsSeen(Input):
    version: int | None = None


@router.post("/scans/{scan_id}/place")
def place(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    scan, typed = scans.get(call, scan_id), page.typed
    if len(scan.placement) > 1:
        saved = {f"wound_{it.region_id}": it.wound_id for it in scan.placement}
        regions = [
            {"id": it.region_id, **_wound(typed[f"wound_{it.region_id}"])} for it in scan.placement
        ]
        choice: dict[str, object] = {"regions": regions}
    else:
        saved, choice = {"wound": scan.wound_id}, _wound(typed["wound"])
    if not scan.wound_assumed and all(typed[name] == str(saved[name] or "") for name in saved):
        return page.back(_UNCHANGED)
    asked = _asked(page, kind="change_wound", scan_id=scan_id, **choice)
    return _request(page, call, scan.patient_id, asked, "Your answer is saved.")


@router.post("/scans/{scan_id}/date")
def set_date(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    scan = scans.get(call, scan_id)
    if not (taken := page.typed.moment("captured_at", call.clinic.settings.timezone)):
        raise refused({"captured_at": "Fill this in"})
    # The form's box has no seconds.
    if not scan.date_doubtful and taken == scan.captured_at.replace(second=0, microsecond=0):
        return page.back(_UNCHANGED)
    asked = _asked(page, kind="change_date", scan_id=scan_id, captured_at=taken)
    return _request(page, call, scan.patient_id, asked, "The date is saved.")


@router.post("/scans/{scan_id}/withdraw")
def withdraw(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    scan = scans.get(call, scan_id)
    if scan.voided_at:
        return page.back(_UNCHANGED)
    asked = _asked(page, kind="withdraw_photo", scan_id=scan_id)
    return _request(page, call, scan.patient_id, asked, "The photo is withdrawn.")


@router.post("/scans/{scan_id}/restore")
def restore(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    filing.restore(call, scan_id)
    return page.back("The photo is back in the record.")


@router.post("/patients/{patient_id}/wounds/{wound_id}/withdraw")
def remove_wound(
    page: CurrentPage, call: CurrentCall, patient_id: UUID, wound_id: UUID
) -> Response:
    asked = _asked(page, kind="remove_wound", wound_id=wound_id)
    return _request(page, call, patient_id, asked, "The wound is removed.")


def _asked(page: Page, **values: object) -> NewCorrection:
    return Typed(note=page.typed["note"]).parsed(NewCorrection, **values)


def _request(page: Page, call: Call, patient_id: UUID, asked: NewCorrection, done: str) -> Response:
    made = corrections.request(call, patient_id, asked, page.typed.parsed(_AsSeen).version)
    return page.back(done if made.status == "applied" else _WAITS)


def _wound(choice: str) -> dict[str, object]:
    """A new wound is only named here, since the correction may wait or be declined."""
    wound_id, new = named_wound(choice)
    return {"wound_id": wound_id, "new_wound": new}
