import csv
import io
import re

import numpy as np
import pytest
from PIL import ExifTags, Image

from solewatch.core.storage.errors import StorageUnavailable
from solewatch.core.storage.keys import new_key
from solewatch.errors import SetupError
from solewatch.workflows.exports import training_set
from testkit.harness import PX_PER_MM, SIZE, analysis, circle, days_ago, ok
from testkit.tabs import tab_of
from tests.operations.helpers import command, keys_of, opened

NO_WOUND = analysis(grade=0)
TWO_ULCERS = analysis(circle(1, x=200), circle(2, x=900))


@pytest.fixture
def site(new_site):
    """An export takes in the whole clinic, so each test needs its own."""
    return new_site()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "set"


def consent(patient, given=True):
    ok(patient.patch(patient.path, json={"training_consent": given}))
    return patient


def reviewed(site, nurse):
    patient = consent(site.patient(nurse))
    patient.scan_id = nurse.review(patient.scan(2), wagner_grade=2)["id"]
    return patient


def rows(folder):
    return list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))


def pictures_in(folder):
    return {str(path.relative_to(folder)) for path in folder.glob("*/*")}


def labels(site, folder):
    """Each exported scan's grade and masked area in cm², as the files give them."""
    examples = training_set.export(site.runtime, folder).examples
    scan_ids = {it.image: str(it.label.scan_id) for it in examples}
    found = {}
    for row in rows(folder):
        mask = folder / row["file"].replace("images", "masks").replace(".jpg", ".png")
        area_px = np.count_nonzero(Image.open(mask)) if mask.exists() else None
        area_cm2 = area_px and round(area_px / PX_PER_MM**2 / 100, 1)
        found[scan_ids[row["file"]]] = row["grade"], area_cm2
    return found


def test_only_what_a_clinician_vouched_for_is_a_label(site, nurse, folder):
    expected = {}

    def case(label, seen, *reviews, examined=None):
        patient = consent(site.patient(nurse))
        scan = patient.scan(seen, grade=3)
        for changes in reviews:
            nurse.review(scan, **changes)
        if examined:
            nurse.submit(f"{patient.path}/examinations", scan_id=scan["id"], findings=examined)
        if label:
            expected[scan["id"]] = label
        return scan["id"]

    drawn = {"regions": [{"outline": circle(5)}]}
    case(None, 2)
    case(("", 2), 2, {})
    case(("4", 5), 2, {"wagner_grade": 1}, {**drawn, "wagner_grade": 4})
    case(("", 0), NO_WOUND, {})
    case(("0", 0), 2, {"regions": [], "wagner_grade": 0})
    case(("5", None), NO_WOUND, {"wagner_grade": 5})
    case(("0", None), 2, {"wagner_grade": 0})
    case(("", 5), NO_WOUND, {"wagner_grade": 0}, drawn)
    case(None, analysis(outcome="retake"), {})
    case(("", 5), analysis(outcome="retake"), drawn)
    case(("3", 3), TWO_ULCERS, {"region_grades": {1: 1, 2: 3}})
    case(("", 3), TWO_ULCERS, {"region_grades": {1: 1}})
    case(("5", 2), 2, {}, examined={"gangrene": "whole_foot"})
    closed = {"depth": "intact", "gangrene": "none"}
    closed |= dict.fromkeys(("abscess", "osteomyelitis", "joint_sepsis"), False)
    case(("0", None), 2, {}, examined=closed)
    case(("", 5), 2, drawn, examined=closed)
    case(("", 2), 2, {}, examined={"depth": "tendon"})  # 2 or worse
    case(None, NO_WOUND, {}, examined={"depth": "tendon"})
    nurse.submit(f"/scans/{case(None, 2, {'wagner_grade': 2})}/void", reason="Another's foot")
    nurse.review(site.patient(nurse).scan(2), wagner_grade=2)  # never asked for consent

    assert labels(site, folder) == expected
    assert len(list(folder.glob("images/*"))) == len(expected)


def test_the_files_are_upright_private_and_say_nothing_of_who_or_when(site, nurse, folder):
    patient = consent(site.patient(nurse, name="Ada Obi", record_number="MRN-7"))
    on_its_side = Image.new("RGB", (SIZE.height, SIZE.width), "tan")
    on_its_side.paste("red", (0, 0, 300, 300))  # the top right, once it is turned
    exif, photo = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Ada Obi"
    on_its_side.save(photo, "JPEG", exif=exif, comment="MRN-7")
    scan = patient.scan(analysis(circle(2, x=1050, y=150)), photo=photo.getvalue())
    nurse.review(scan, wagner_grade=2)

    training_set.export(site.runtime, folder)

    (row,) = rows(folder)
    assert list(row) == ["file", "patient", "grade"]
    image, mask = Image.open(folder / row["file"]), Image.open(*folder.glob("masks/*"))
    assert image.size == mask.size == (SIZE.width, SIZE.height)
    assert set(np.unique(mask)) == {0, 255}
    assert np.asarray(image)[np.asarray(mask) > 0].mean(axis=0) == pytest.approx([255, 0, 0], abs=3)
    assert not image.getexif()
    files = [path for path in folder.rglob("*") if path.is_file()]
    everything = b"".join(path.name.encode() + path.read_bytes() for path in files)
    for telling in ("Ada Obi", "MRN-7", patient.id[:8], scan["id"][:8], days_ago(0)[:10]):
        assert telling.encode() not in everything
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*")))


def test_a_second_export_drops_what_no_longer_belongs_and_nothing_else(site, nurse, folder):
    stays, regraded, withdraws, erased, voided = (reviewed(site, nurse) for _ in range(5))
    assert len(labels(site, folder)) == 5
    for path in list(folder.glob("images/*")):  # as a killed export leaves them
        path.with_name(f"{path.name}.0f.partial").touch()
    (folder / "images/ours.jpg").touch()

    consent(withdraws, False)
    ok(site.admin().delete(erased.path))
    nurse.submit(f"/scans/{voided.scan_id}/void", reason="Another's foot")
    nurse.review({"id": regraded.scan_id}, regions=[], wagner_grade=4)

    assert labels(site, folder) == {stays.scan_id: ("2", 2), regraded.scan_id: ("4", None)}
    assert len(pictures_in(folder) - {"images/ours.jpg"}) == 3
    assert (folder / "images/ours.jpg").exists()


def test_consent_withdrawn_during_an_export_counts(site, nurse, folder):
    patients = {it.id: it for it in (reviewed(site, nurse) for _ in range(3))}
    leaving = []

    def withdraw_meanwhile(examples):
        first, second, third = examples
        yield first
        leaving.extend(consent(patients[str(it.patient_id)], False) for it in (first, third))
        yield from (second, third)

    (kept,) = training_set.export(site.runtime, folder, withdraw_meanwhile).examples

    assert pictures_in(folder) == {kept.image, kept.mask}
    assert str(kept.patient_id) not in [patient.id for patient in leaving]
    log = leaving[1].read(f"{leaving[1].path}/access-log")["items"]
    assert "training_set.export" not in [entry["action"] for entry in log]


def test_an_export_that_breaks_off_has_already_dropped_the_withdrawn(site, nurse, folder):
    withdraws = reviewed(site, nurse)
    training_set.export(site.runtime, folder)
    consent(withdraws, False)

    def outage(_):
        raise StorageUnavailable("The store is down.")

    with pytest.raises(StorageUnavailable):
        training_set.export(site.runtime, folder, outage)
    assert not pictures_in(folder)
    assert not (folder / "labels.csv").exists()


def test_the_patient_sees_the_export_in_their_log(site, nurse, folder):
    patient = reviewed(site, nurse)
    nurse.review(patient.scan(2))
    training_set.export(site.runtime, folder)

    log = patient.read(f"{patient.path}/access-log")["items"]
    assert [entry["action"] for entry in log].count("training_set.export") == 1
    page = tab_of(patient).open(f"/app{patient.path}/access-log")
    assert "The clinic copied reviewed photos" in page


def test_a_folder_of_other_files_is_left_alone(site, tmp_path):
    (tmp_path / "labels.csv").write_text("months of work")
    with pytest.raises(SetupError, match="not empty"):
        training_set.export(site.runtime, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["months of work"]


def test_the_command_keeps_pseudonyms_through_a_rotation_and_names_lost_photos(
    new_settings, tmp_path
):
    values, first, second, third = new_settings(), *(tmp_path / name for name in "abc")
    with opened(values) as site:
        nurse = site.clinician()
        patient, lost = reviewed(site, nurse), reviewed(site, nurse)
        nurse.review(patient.scan(2))
        site.runtime.blobs.delete(lost.scan_id)

    said = command(values, "export-training-set", first, status=1)
    assert re.search(f"2. Patients: 1. Masks: 2. Grades: 1.*damaged: {lost.scan_id}", said, re.S)

    key = new_key()
    rotated = values | {"keys": f"{key},{keys_of(values)}"}
    command(rotated, "keys", "rotate", status=1)
    command(rotated, "export-training-set", second, status=1)
    assert rows(second) == rows(first)

    command(values | {"keys": key}, "export-training-set", third, status=1)
    assert len(rows(third)) == 2
    assert rows(third)[0]["patient"] != rows(first)[0]["patient"]
