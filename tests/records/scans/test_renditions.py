import io
from datetime import timedelta
from unittest.mock import Mock
from uuid import UUID

import pytest
from PIL import Image
from sqlalchemy.exc import TimeoutError

from solewatch.core import pending_blobs
from solewatch.core.db import now
from solewatch.core.storage.blobs import Blobs
from solewatch.core.storage.errors import StorageUnavailable
from solewatch.core.storage.keys import new_key, sealed_with
from solewatch.records.scans import renditions
from solewatch.worker import scans as worker
from testkit.harness import PHOTO, RENDITION, Scripted, analysis, circle, jpeg, ok, refused
from tests.operations.helpers import command, keys_of, opened

SEEN = analysis(circle(2))


def stored(site):
    return set(site.runtime.blobs.store.list())


def renditions_of(patient):
    with patient.site.runtime.transaction() as tx:
        return renditions.blob_names(tx, UUID(patient.id))


def picture(patient, scan_id, name):
    reply = patient.get(f"/scans/{scan_id}/{name}")
    assert reply.status_code == 200, reply.text
    return Image.open(io.BytesIO(reply.content))


def test_small_pictures_come_from_the_rendition_and_large_ones_from_the_original(site, patient):
    scan_id, blue = ok(patient.upload())["id"], jpeg((0, 0, 255), (960, 720))
    worker.analyse(site.runtime, Scripted(SEEN, blue), UUID(scan_id))
    for name, size, from_rendition in [
        ("thumbnail", (320, 240), True),
        ("image?max_side=960", (960, 720), True),
        ("overlay?max_side=400", (400, 300), True),
        ("image?max_side=1000", (1000, 750), False),
        ("image", (1200, 900), False),
        ("overlay", (1200, 900), False),
    ]:
        shown = picture(patient, scan_id, name)
        assert (shown.size, shown.getpixel((5, 5))[2] > 250) == (size, from_rendition), name
    (name,) = renditions_of(patient)
    assert blue[200:400] not in site.runtime.blobs.store.read(name)


@pytest.mark.parametrize("mishap", ["never made", "missing", "damaged"])
def test_a_rendition_is_made_again_from_the_original(site, patient, mishap):
    store, others = site.runtime.blobs.store, stored(site)
    scan_id = (ok(patient.upload()) if mishap == "never made" else patient.scan(2))["id"]
    for name in renditions_of(patient):
        store.delete(name) if mishap == "missing" else store.write(name, store.read(name)[:-1])
    assert picture(patient, scan_id, "thumbnail").size == (320, 240)
    assert stored(site) - others == {scan_id, *renditions_of(patient)}

    store.delete(scan_id)
    assert picture(patient, scan_id, "thumbnail").size == (320, 240)
    refused(patient.get(f"/scans/{scan_id}/image"), 500, "photo_lost")


def test_no_rendition_outlives_an_erasure(site, patient):
    others = stored(site)
    patient.scan(2)
    looked_at_early = ok(patient.upload())["id"]
    picture(patient, looked_at_early, "thumbnail")
    site.finish(looked_at_early, SEEN)
    assert len(stored(site) - others) == 4

    class ErasedMeanwhile:
        def run(self, *_):
            ok(site.admin().delete(patient.path))
            return SEEN, RENDITION

    worker.analyse(site.runtime, ErasedMeanwhile(), UUID(ok(patient.upload())["id"]))
    assert stored(site) == others


def test_the_sweep_takes_a_broken_jobs_rendition_and_no_other(new_site, monkeypatch):
    site = new_site()
    patient = site.patient()
    scan_id = ok(patient.upload())["id"]
    with monkeypatch.context() as patched, pytest.raises(TimeoutError):
        patched.setattr(renditions, "_attach", Mock(side_effect=TimeoutError))
        site.finish(scan_id, SEEN)
    assert picture(patient, scan_id, "thumbnail").size == (320, 240)
    assert len(stored(site)) == 3

    monkeypatch.setattr(pending_blobs, "now", lambda: now() + timedelta(hours=1))
    pending_blobs.sweep(site.runtime)
    (kept,) = renditions_of(patient)
    assert stored(site) == {scan_id, kept}


def test_a_rendition_whose_note_was_swept_while_it_was_written_is_deleted(new_site, monkeypatch):
    site, put = new_site(), Blobs.put
    scan_id = ok(site.patient().upload())["id"]

    def slow_put(*arguments):
        monkeypatch.setattr(pending_blobs, "now", lambda: now() + timedelta(hours=1))
        pending_blobs.sweep(site.runtime)
        put(*arguments)

    monkeypatch.setattr(Blobs, "put", slow_put)
    site.finish(scan_id, SEEN)
    assert stored(site) == {scan_id}


def test_a_full_store_holds_up_neither_a_result_nor_a_picture(site, patient, monkeypatch):
    def full(*_):
        raise StorageUnavailable

    scan_id = ok(patient.upload())["id"]
    monkeypatch.setattr(Blobs, "put", full)
    site.finish(scan_id, SEEN)
    assert patient.read(f"/scans/{scan_id}")["status"] == "done"
    assert picture(patient, scan_id, "overlay?max_side=400").size == (400, 300)
    assert not renditions_of(patient)


def test_rotation_reseals_renditions_and_no_command_minds_a_lost_one(new_settings, tmp_path):
    values = new_settings()
    with opened(values) as site:
        patient, unlucky = site.patient(), site.patient()
        scan_id, _ = patient.scan(2, photo=PHOTO)["id"], unlucky.scan(2)
        (kept,), (lost,) = renditions_of(patient), renditions_of(unlucky)
        site.runtime.blobs.store.delete(lost)
    values |= {"keys": f"{new_key()},{keys_of(values)}"}
    command(values, "keys", "rotate")
    assert "does not know" not in command(values, "doctor", "--read-photos")
    with opened(values) as site:
        assert (
            sealed_with(site.runtime.blobs.store.read(kept)) == site.runtime.keyring.fingerprints[0]
        )

    command(values, "backup", tmp_path / "backup")
    target = new_settings(keys=values["keys"])
    command(target, "restore", tmp_path / "backup")
    with opened(target) as site:
        assert len(stored(site)) == 2
        assert site.runtime.blobs.get(scan_id) == PHOTO
        restored = site.visitor(patient.headers["Authorization"].split()[1])
        assert picture(restored, scan_id, "thumbnail").size == (320, 240)
