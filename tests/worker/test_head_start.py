from functools import partial
from threading import Event
from uuid import UUID, uuid4

from solewatch.head_start import HeadStart
from solewatch.sandbox import Crashed
from solewatch.storage.blobs import Blobs
from solewatch.storage.errors import StorageUnavailable
from solewatch.worker import scans as worker
from tests.harness import Scripted, analysis, circle, ok, refused


def starting(site, outcome):
    examine = partial(worker.examine, site.clinic, Scripted(outcome), outliner="network")
    return site.clinic.head_start.accepting(examine)


def test_the_job_commits_what_was_begun_during_the_upload(site, patient):
    with starting(site, analysis(circle(2))):
        scan_id = ok(patient.upload())["id"]
        assert patient.read(f"/scans/{scan_id}")["status"] == "queued"
        worker.analyse(site.clinic, Scripted(AssertionError("analysed twice")), UUID(scan_id))
    assert round(patient.read(f"/scans/{scan_id}")["analysis"]["area_cm2"]) == 2


def test_an_early_crash_is_one_try_and_the_next_starts_afresh(site, patient):
    with starting(site, Crashed("its process ended")):
        scan_id = ok(patient.upload())["id"]
        for status in ("queued", "done"):
            site.finish(scan_id, analysis(circle(2)))
            assert patient.read(f"/scans/{scan_id}")["status"] == status


def test_the_result_of_a_photo_that_was_not_stored_reaches_no_other(site, patient, monkeypatch):
    def down(*_):
        raise StorageUnavailable

    with starting(site, analysis(circle(2))):
        with monkeypatch.context() as patch:
            patch.setattr(Blobs, "put", down)
            refused(patient.upload(), 503)
        with site.clinic.head_start.job(uuid4()):  # busy, so the next photo has no head start
            scan_id = ok(patient.upload())["id"]
        site.finish(scan_id, analysis(circle(5)))
    assert round(patient.read(f"/scans/{scan_id}")["analysis"]["area_cm2"]) == 5


def test_a_busy_worker_declines():
    head_start, go, (first, second, third) = HeadStart(), Event(), (uuid4() for _ in range(3))
    with head_start.accepting(go.wait):
        head_start.offer(first)
        head_start.offer(second)
        go.set()
        with head_start.job(second) as begun:
            assert begun is None  # never another scan's
        with head_start.job(first) as begun:
            assert begun.result()
            head_start.offer(third)
        with head_start.job(third) as begun:
            assert begun is None
