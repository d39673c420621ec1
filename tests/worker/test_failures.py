"""Scans that cannot be given a result."""

from unittest.mock import DEFAULT, Mock
from uuid import UUID

import pytest

from solewatch.worker import scans as worker
from testkit.harness import analysis, circle, ok
from tests.operations.helpers import waiting_jobs


@pytest.mark.parametrize("name", ["damaged-cut.jpg", "damaged-hole.jpg"])
def test_a_damaged_photo_is_sent_back(site, patient, data, name):
    class InThisProcess:
        def run(self, task, *arguments):
            return task(*arguments)

    scan_id = ok(patient.upload((data / "cases" / name).read_bytes()))["id"]
    worker.analyse(site.runtime, InThisProcess(), UUID(scan_id))
    scan = patient.read(f"/scans/{scan_id}")
    assert (scan["failure"]["code"], scan["risk"]["level"]) == ("damaged_image", None)
    assert "Take the photo again" in scan["risk"]["advice"]


@pytest.mark.parametrize("faults", [1, 9])
def test_a_fault_in_triage_fails_the_scan_and_tells_someone(new_site, monkeypatch, faults):
    site = new_site(webhook_url="http://127.0.0.1:9/unused", webhook_secret="a long shared secret")
    patient = site.patient(site.clinician())
    scan_id = ok(patient.upload())["id"]
    broken = Mock(wraps=worker.refresh, side_effect=[KeyError] * faults + [DEFAULT])
    monkeypatch.setattr(worker, "refresh", broken)
    site.finish(scan_id, analysis(circle(2)))

    scan = patient.read(f"/scans/{scan_id}")
    assert (scan["failure"]["code"], scan["risk"]["level"]) == ("triage_failed", None)
    assert patient.reasons() == ["scan_failed"]
    assert [job[2] for job in waiting_jobs(site.runtime) if job[0] == "call_webhook"] == ["alert"]
