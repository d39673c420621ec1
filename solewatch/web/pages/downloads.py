"""The marker sheet, the exports, and erasure."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentActor, CurrentCall, CurrentClinic
from solewatch.analysis import sheet
from solewatch.exports import erasure
from solewatch.exports import router as exports
from solewatch.http.replies import Pdf
from solewatch.patients import sharing
from solewatch.web import cookies
from solewatch.web.forms import refused
from solewatch.web.page import CurrentPage
from solewatch.web.pages.sharing import name_of
from solewatch.web.routing import page_router

router = page_router()

router.get("/patients/{patient_id}/history.csv")(exports.export_csv)
router.get("/patients/{patient_id}/report.pdf")(exports.export_report)
router.get("/patients/{patient_id}/fhir")(exports.export_fhir)
router.get("/patients/{patient_id}/archive.zip")(exports.export_archive)


@router.get("/markers.pdf")
def marker_sheet(clinic: CurrentClinic, paper: sheet.Paper = "a4") -> Response:
    pdf = sheet.marker_sheet(paper, clinic.settings.marker_mm, clinic.settings.marker_dictionary)
    return Pdf(pdf, headers={"Content-Disposition": f'attachment; filename="markers-{paper}.pdf"'})


@router.get("/patients/{patient_id}/erase")
def erasure_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    people = sharing.describe(call, patient_id)
    call.require("patient", "admin")
    return page.show("patient/erase", patient=name_of(call, patient_id), access=people)


@router.post("/patients/{patient_id}/erase")
def erase(page: CurrentPage, actor: CurrentActor, patient_id: UUID) -> Response:
    if not page.typed["understood"]:
        raise refused({"": "Tick the box to confirm that the record cannot be brought back"})
    erasure.erase(page.clinic, actor, patient_id, page.typed["password"])
    if actor.role == "admin":
        return page.go("/app/patients", "The record is erased.")
    response = page.go("/app/login", "Your record and your account are erased.")
    cookies.clear(page.request, response, "login")
    return response
