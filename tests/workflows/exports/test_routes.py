import pytest

from testkit.harness import refused

DOWNLOADS = {
    "history.csv": ("text/csv", "history.csv", "csv.export"),
    "report.pdf": ("application/pdf", "report.pdf", "report.export"),
    "fhir": ("application/fhir+json", "fhir.json", "fhir.export"),
    "archive": ("application/zip", "archive.zip", "archive.export"),
}


@pytest.mark.parametrize("route", DOWNLOADS)
def test_a_download_is_described_named_by_id_and_logged(site, nurse, route):
    media_type, file_name, action = DOWNLOADS[route]
    patient = site.patient(nurse, name='Zoë "; filename=x.exe')

    reply = nurse.get(f"{patient.path}/{route}")
    assert (reply.status_code, reply.headers["content-type"].split(";")[0]) == (200, media_type)
    saved_as = f'attachment; filename="solewatch-{patient.id[:8]}-{file_name}"'
    assert reply.headers["content-disposition"] == saved_as
    assert reply.headers["cache-control"] == "private, no-store"

    log = patient.read(f"{patient.path}/access-log")["items"]
    assert (log[0]["action"], log[0]["actor"]["id"]) == (action, nurse.user_id)
    operation = site.app.openapi()["paths"][f"/patients/{{patient_id}}/{route}"]["get"]
    described = operation["responses"]["200"]
    assert list(described["content"]) == [media_type]
    assert list(described["headers"]) == ["Content-Disposition"]


@pytest.mark.parametrize("route", DOWNLOADS)
def test_outsiders_get_no_download(site, patient, route):
    refused(site.visitor().get(f"{patient.path}/{route}"), 401)
    for outsider in (site.patient(), site.carer(), site.clinician(), site.admin()):
        refused(outsider.get(f"{patient.path}/{route}"), 404)
