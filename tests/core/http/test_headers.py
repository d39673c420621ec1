import pytest

from testkit.harness import refused

ORIGIN = "https://app.example.org"


@pytest.mark.parametrize("picture", ["image", "overlay", "thumbnail", "mask"])
def test_pictures_are_never_cached_or_sniffed(patient, picture):
    headers = patient.get(f"/scans/{patient.scan(2)['id']}/{picture}").headers
    assert headers["Content-Type"] == ("image/png" if picture == "mask" else "image/jpeg")
    assert headers["Cache-Control"] == "private, no-store"
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_errors_are_problem_documents_with_the_same_headers(site):
    for reply, status in ((site.visitor().get("/nothing"), 404), (site.visitor().put("/me"), 405)):
        refused(reply, status)
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


def test_json_that_is_broken_or_huge_is_refused(site):
    json = {"Content-Type": "application/json"}
    refused(site.visitor().post("/patients", content=b'{"name": ', headers=json), 422)
    refused(site.visitor().post("/patients", content=b" " * 2**21, headers=json), 413)


def test_other_origins_are_shut_out_unless_named(site, new_site):
    def allowed(app, origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return (
            app.visitor()
            .options("/scans", headers=asking)
            .headers.get("Access-Control-Allow-Origin")
        )

    opened = new_site(cors_origins=ORIGIN)
    assert allowed(site, ORIGIN) is None
    assert (allowed(opened, ORIGIN), allowed(opened, "https://other.example.org")) == (ORIGIN, None)
