"""The main job, through a real server, its worker and the real models, over HTTPS."""

import ssl
from datetime import UTC, datetime

import httpx2
import pytest

from solewatch.cli.demo.drawing import foot_photo
from testkit.harness import PASSWORD, days_ago, ok, refused
from testkit.processes import Running, run


def test_a_clinician_follows_a_wound_that_nobody_else_can_see(new_settings):
    settings = new_settings()
    for name in ("nurse", "stranger"):
        add = ["users", "add", name, "--role", "clinician", "--email", f"{name}@example.org"]
        added = run(settings, *add, "--password-stdin", stdin=f"{PASSWORD}\n")
        assert added.returncode == 0, added.stderr

    with Running(settings, "serve", "--port", 0, "--self-signed") as server:
        trust = ssl.create_default_context(cafile=settings["data_dir"] / "tls-cert.pem")

        def logged_in(username):
            client = httpx2.Client(base_url=server.url, verify=trust, timeout=90)
            login = {"username": username, "password": PASSWORD}
            token = ok(client.post("/auth/token", data=login))["access_token"]
            client.headers["Authorization"] = f"Bearer {token}"
            return client

        def registered(username):
            new = {"username": username, "email": f"{username}@example.org", "name": "Ada Obi"}
            body = new | {"password": PASSWORD}
            reply = httpx2.post(f"{server.url}/patients", json=body, verify=trust, timeout=90)
            assert "max-age" in reply.headers["Strict-Transport-Security"]
            return ok(reply)["id"], logged_in(username.upper())

        patient_id, patient = registered("ada")
        ok(patient.put(f"/patients/{patient_id}/care-team/nurse"))
        visits = {14: 6, 7: 4, 1: 2.5}  # days ago, and the drawn ulcer's cm²
        new_wound = {"side": "left", "site": "forefoot"}
        wound_id = ok(patient.post(f"/patients/{patient_id}/wounds", json=new_wound))["id"]
        for days, area_cm2 in visits.items():
            reply = patient.post(
                "/scans?wait=60",
                files={"image": foot_photo(area_cm2, visit=days)},
                data={"captured_at": days_ago(days), "wound_id": wound_id},
            )
            assert reply.status_code == 201, reply.text
            assert reply.json()["analysis"]["scale"]["method"] == "marker"

        nurse = logged_in("nurse")
        (wound,) = ok(nurse.get(f"/patients/{patient_id}/history"))["wounds"]
        true_cm2 = list(visits.values())
        assert [scan["area_cm2"] for scan in wound["scans"]] == pytest.approx(true_cm2, rel=0.2)
        for scan in wound["scans"]:
            assert scan["wagner_grade"] in range(4)
            assert scan["wagner_or_worse"] == (scan["wagner_grade"] == 3)
            assert scan["wagner_source"] == "model"
            assert datetime.fromisoformat(scan["captured_at"]) < datetime.now(UTC)
        assert wound["trend"]["status"] == "healing"
        assert wound["trend"]["area_reduction_pct"] == pytest.approx(100 - 100 * 2.5 / 6, abs=5)

        scan_path = reply.headers["Location"]
        assert nurse.get(f"{scan_path}/overlay").headers["Content-Type"] == "image/jpeg"
        for outsider in (registered("bea")[1], logged_in("stranger")):
            for path in (f"/patients/{patient_id}/history", scan_path, f"{scan_path}/image"):
                refused(outsider.get(path), 404, "not_found")

        assert server.stop() == 0
        for secret in (PASSWORD, "Ada Obi", patient.headers["Authorization"][7:]):
            assert secret not in server.output
