from uuid import UUID

import pytest

from solewatch.analysis import manifest
from solewatch.core import leases
from solewatch.core.process_pool import Closed, Crashed
from solewatch.core.storage.errors import StorageUnavailable
from solewatch.records.scans.tables import Scan
from solewatch.worker import child, run
from testkit.harness import analysis, circle, jpeg, ok
from testkit.processes import wait_for
from tests.operations.helpers import command, opened, waiting_jobs
from tests.worker import traps


def tries_used(site, scan_id):
    with site.runtime.transaction() as tx:
        return tx.db.get_one(Scan, UUID(scan_id)).crashes


def test_the_worker_reanalyses_and_finishes_erasures(tmp_path):
    values = {"data_dir": tmp_path}
    with opened(values) as site:
        stayer, leaver, store = site.patient(), site.patient(), site.runtime.blobs.store
        kept, erased = stayer.scan(2)["id"], leaver.scan(2)["id"]
        command(values, "reanalyse")
        with run.running(site.runtime):
            with leases.holding(site.runtime.engine, "deletion_pause"):
                ok(site.admin().delete(leaver.path))
                wait_for(lambda: len(stayer.read(f"/scans/{kept}/analyses")) == 2)
                wait_for(lambda: any(erased in it for it in waiting_jobs(site.runtime, "DELAYED")))
                assert store.exists(erased)
            wait_for(lambda: not store.exists(erased))
        newest = stayer.read(f"/scans/{kept}/analyses")[-1]
        assert newest["analysis"]["models"] == manifest.verify().analysis_hashes


def test_photos_that_take_the_process_down_fail_and_block_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(child, "analyse_with_rendition", traps.analyse)
    causes = {"crash": "its process ended", "hang": "it took over 4 s", "raise": "ValueError"}
    # A lease shorter than the hang, which must not make the job pass for an abandoned one.
    with opened({"data_dir": tmp_path, "analysis_timeout_s": 4, "job_lease_s": 3}) as site:
        patient = site.patient()
        bad = {trap: ok(patient.upload(jpeg(comment=f"trap: {trap}")))["id"] for trap in causes}
        good = ok(patient.upload(jpeg(size=(320, 240))))["id"]

        def finished(scan_id):
            scan = patient.read(f"/scans/{scan_id}", wait=60)
            return scan["status"] in ("done", "failed") and scan

        with run.running(site.runtime):
            assert wait_for(lambda: finished(good))["status"] == "done"
            assert tries_used(site, bad["hang"]) < 3
            for trap, scan_id in bad.items():
                scan = wait_for(lambda scan_id=scan_id: finished(scan_id), 300)
                assert (scan["status"], scan["failure"]["code"]) == ("failed", "analysis_crashed")
                assert causes[trap] in scan["failure"]["message"]
                assert "Ada Obi" not in scan["failure"]["message"]
                assert tries_used(site, scan_id) == 3
                assert scan["risk"]["level"] != "routine"


@pytest.mark.parametrize("outage", [StorageUnavailable(), Closed()])
def test_an_outage_or_a_shutdown_uses_up_no_try(site, patient, outage):
    scan_id = ok(patient.upload())["id"]
    for _ in range(4):
        with pytest.raises(type(outage)):
            site.finish(scan_id, outage)
    assert tries_used(site, scan_id) == 0
    site.finish(scan_id, analysis(circle(2)))
    assert patient.read(f"/scans/{scan_id}")["status"] == "done"


def test_a_failed_scan_can_be_given_three_more_tries(new_settings):
    values = new_settings()
    with opened(values) as site:
        patient = site.patient()
        done, (chosen, other) = patient.scan(2)["id"], (ok(patient.upload())["id"] for _ in "12")
        for scan_id in [chosen, other] * 3:
            site.finish(scan_id, Crashed("its process ended"))
        before = waiting_jobs(site.runtime).count(("analyse", chosen))

        said = command(values, "retry", chosen, done, status=1)
        assert "Scans queued: 1" in said
        assert done in said
        assert waiting_jobs(site.runtime).count(("analyse", chosen)) == before + 1
        assert patient.read(f"/scans/{other}")["status"] == "failed"
        for outcome in (Crashed(), Crashed(), analysis(circle(2))):
            site.finish(chosen, outcome)
        scan = patient.read(f"/scans/{chosen}")
        assert (scan["status"], scan["failure"]) == ("done", None)
        assert "Scans queued: 1" in command(values, "retry")
