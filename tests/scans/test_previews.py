import io
from datetime import timedelta
from unittest.mock import Mock
from uuid import UUID

import pytest
from PIL import Image
from sqlalchemy.exc import TimeoutError

from solewatch import loose_blobs
from solewatch.db import now
from solewatch.scans import previews
from solewatch.storage.blobs import Blobs
from solewatch.storage.errors import StorageUnavailable
from solewatch.storage.keys import new_key, sealed_with
from solewatch.worker import scans as worker
from tests.harness import PHOTO, PREVIEW, Scripted, analysis, circle, jpeg, ok, refused
from tests.operations.helpers import command, keys_of, opened

SEEN = analysis(circle(2))


def stored(site):
    return set(site.clinic.blobs.store.list())


def previews_of(patient):
    with patient.site.clinic.work() as work:
        return previews.blob_names(work, UUID(patient.id))


def picture(patient, scan_id, name):
    reply = patient.get(f"/scans/{scan_id}/{name}")
    assert reply.status_code == 200, reply.text
    return Image.open(io.BytesIO(reply.content))


def test_small_pictures_come_from_the_preview_and_large_ones_from_the_original(site, patient):
    scan_id, blue = ok(patient.upload())["id"], jpeg((0, 0, 255), (960, 720))
    worker.analyse(site.clinic, Scripted(SEEN, blue), UUID(scan_id))
    for name, size, from_preview in [
        ("thumbnail", (320, 240), True),
        ("image?max_side=960", (960, 720), True),
        ("overlay?max_side=400", (400, 300), True),
        ("image?max_side=1000", (1000, 750), False),
        ("image", (1200, 900), False),
        ("overlay", (1200, 900), False),
    ]:
        shown = picture(patient, scan_id, name)
        assert (shown.size, shown.getpixel((5, 5))[2] > 250) == (size, from_preview), name
    (name,) = previews_of(patient)
    assert blue[200:400] not in site.clinic.blobs.store.read(name)


@pytest.mark.parametrize("mishap", ["never made", "missing", "damaged"])
def test_a_preview_is_made_again_from_the_original(site, patient, mishap):
    store, others = site.clinic.blobs.store, stored(site)
    scan_id = (ok(patient.upload()) if mishap == "never made" else patient.scan(2))["id"]
    for name in previews_of(patient):
        store.delete(name) if mishap == "missing" else store.write(name, store.read(name)[:-1])
    assert picture(patient, scan_id, "thumbnail").size == (320, 240)
    assert stored(site) - others == {scan_id, *previews_of(patient)}

    store.delete(scan_id)
    assert picture(patient, scan_id, "thumbnail").size == (320, 240)
    refused(patient.get(f"/scans/{scan_id}/image"), 500, "photo_lost")


def test_no_preview_outlives_an_erasure(site, patient):
    others = stored(site)
    patient.scan(2)
    looked_at_early = ok(patient.upload())["id"]
    picture(patient, looked_at_early, "thumbnail")
    site.finish(looked_at_early, SEEN)
    assert len(stored(site) - others) == 4

    class ErasedMeanwhile:
        def run(self, *_):
            ok(site.admin().delete(patient.path))
            return SEEN, PREVIEW

    worker.analyse(site.clinic, ErasedMeanwhile(), UUID(ok(patient.upload())["id"]))
    assert stored(site) == others


def test_the_sweep_takes_a_broken_jobs_preview_and_no_other(new_site, monkeypatch):
    site = new_site()
    patient = site.patient()
    scan_id = ok(patient.upload())["id"]
    with monkeypatch.context() as patched, pytest.raises(TimeoutError):
        patched.setattr(worker, "refresh", Mock(side_effect=TimeoutError))
        site.finish(scan_id, SEEN)
    site.finish(scan_id, SEEN)
    assert len(stored(site)) == 3

    monkeypatch.setattr(loose_blobs, "now", lambda: now() + timedelta(hours=1))
    loose_blobs.sweep(site.clinic)
    (kept,) = previews_of(patient)
    assert stored(site) == {scan_id, kept}


def test_a_preview_is_not_written_once_the_sweep_may_have_taken_its_note(tmp_path):
    with opened({"data_dir": tmp_path}) as site:
        scan_id = ok(site.patient().upload())["id"]
    with opened({"data_dir": tmp_path, "upload_timeout_s": 1e-6}) as site:

        class Slow:
            def run(self, *_):
                loose_blobs.sweep(site.clinic)
                return SEEN, PREVIEW

        worker.analyse(site.clinic, Slow(), UUID(scan_id))
        assert stored(site) == {scan_id}


def test_a_full_store_holds_up_neither_a_result_nor_a_picture(site, patient, monkeypatch):
    def full(*_):
        raise StorageUnavailable

    scan_id = ok(patient.upload())["id"]
    monkeypatch.setattr(Blobs, "put", full)
    site.finish(scan_id, SEEN)
    assert patient.read(f"/scans/{scan_id}")["status"] == "done"
    assert picture(patient, scan_id, "overlay?max_side=400").size == (400, 300)
    assert not previews_of(patient)


def test_rotation_reseals_previews_and_no_command_minds_a_lost_one(new_settings, tmp_path):
    values = new_settings()
    with opened(values) as site:
        patient, unlucky = site.patient(), site.patient()
        scan_id, _ = patient.scan(2, photo=PHOTO)["id"], unlucky.scan(2)
        (kept,), (lost,) = previews_of(patient), previews_of(unlucky)
        site.clinic.blobs.store.delete(lost)
    values |= {"keys": f"{new_key()},{keys_of(values)}"}
    command(values, "keys", "rotate")
    assert "does not know" not in command(values, "doctor", "--read-photos")
    with opened(values) as site:
        assert (
            sealed_with(site.clinic.blobs.store.read(kept)) == site.clinic.keyring.fingerprints[0]
        )

    command(values, "backup", tmp_path / "backup")
    target = new_settings(keys=values["keys"])
    command(target, "restore", tmp_path / "backup")
    with opened(target) as site:
        assert len(stored(site)) == 2
        assert site.clinic.blobs.get(scan_id) == PHOTO
        restored = site.visitor(patient.headers["Authorization"].split()[1])
        assert picture(restored, scan_id, "thumbnail").size == (320, 240)
