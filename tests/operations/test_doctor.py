import shutil
from datetime import timedelta
from uuid import uuid4

import pytest
from sqlalchemy import update

from solewatch.analysis import manifest
from solewatch.core.db import now
from solewatch.records.scans.tables import Scan
from testkit.harness import ok
from tests.operations.helpers import command, opened


def faults(values, *options):
    lines = command(values, "doctor", *options, status=1).splitlines()
    return [line.removeprefix("fault ") for line in lines if line.startswith("fault")]


def test_it_finds_each_missing_or_damaged_photo(new_settings):
    values = new_settings()
    with opened(values) as site:
        patient, blobs = site.patient(), site.runtime.blobs
        missing, damaged, swapped, intact = (ok(patient.upload())["id"] for _ in range(4))
        assert "photo is intact (4)" in command(values, "doctor", "--read-photos")

        blobs.store.write(damaged, blobs.store.read(damaged)[:-1])
        blobs.put(swapped, b"another photo")
        blobs.put(str(uuid4()), b"nobody's")
        assert "will leave alone: 1" in command(values, "doctor")
        blobs.delete(missing)
    (fault,) = faults(values)
    assert [name for name in (missing, damaged, swapped, intact) if name in fault] == [missing]
    (fault,) = faults(values, "--read-photos")
    assert [name in fault for name in (missing, damaged, swapped, intact)] == [1, 1, 1, 0]


def test_it_reports_every_fault_at_once(tmp_path):
    values = {"data_dir": tmp_path / "data"}
    with opened(values) as site:
        ok(site.patient().upload())
        with site.runtime.transaction() as tx:
            tx.db.execute(update(Scan).values(uploaded_at=now() - timedelta(hours=1)))
    (tmp_path / "data/keys").chmod(0o644)
    models = shutil.copytree(manifest.default_folder(), tmp_path / "models")
    manifest.model_path(models, "grader").write_bytes(b"other weights")

    found = faults(values | {"models_dir": models, "smtp_hots": "mail.example.org"})
    assert [fault.split()[0] for fault in found] == ["settings", "files", "models", "queue"]
    assert "SOLEWATCH_SMTP_HOTS" in found[0]


@pytest.mark.parametrize("name", ["doctor", "reanalyse", "retry", "keys rotate"])
def test_a_wrong_folder_does_not_become_an_installation(tmp_path, name):
    assert "SOLEWATCH_DATA_DIR" in command({"data_dir": tmp_path}, *name.split(), status=1)
    assert not list(tmp_path.iterdir())
