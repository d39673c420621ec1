"""Nothing that was written or graded is lost on the way, and a mark hides only its own wound."""

from uuid import UUID

from solewatch.records.scans.tables import Scan
from testkit.harness import analysis, another_photo, circle, ok


def unread(nurse, patient):
    alerts = nurse.read(f"{patient.path}/alerts")["items"]
    return [it["note"] for it in alerts if it["reason"] == "note_unread"]


def test_a_known_deep_ulcer_does_not_hide_a_severe_photo_of_no_known_wound(patient, nurse):
    wound_id, until = nurse.wound(patient), str(patient.site.runtime.today())
    nurse.submit(f"{patient.path}/known-findings", reason="deep_ulcer_estimate", until=until)
    assert patient.scan(2, grade=3, wound_id=wound_id)["risk"]["level"] != "immediate"
    assert patient.scan(analysis(grade=3), wound_unsure=True)["risk"]["level"] == "immediate"


def test_drawing_two_outlines_keeps_the_grade_that_the_photo_had(patient, nurse):
    heel, toe = nurse.wound(patient), nurse.wound(patient, site="toe")
    scan = nurse.review(patient.scan(analysis(grade=0)), wagner_grade=4)
    regions = [
        {"outline": circle(1, x=250), "wound_id": heel},
        {"outline": circle(1, x=950), "wound_id": toe},
    ]
    scan = nurse.review(scan, regions=regions)
    assert (scan["grade"]["grade"], scan["risk"]["level"]) == (4, "immediate")


def test_the_note_of_a_correction_that_needs_no_decision_is_still_read(patient, nurse):
    scan = patient.scan(analysis(grade=0))
    asked = {"kind": "withdraw_photo", "scan_id": scan["id"], "note": "The other one is leaking"}
    assert patient.submit(f"{patient.path}/corrections", **asked)["status"] == "applied"
    assert unread(nurse, patient) == ["The other one is leaking"]


def test_a_retry_that_reverses_its_note_keeps_both(patient, nurse):
    photo = another_photo()
    for note in ("no pain in the calf", "pain in the calf", "pain in the calf"):
        ok(patient.upload(photo, key="k", note=note))
    assert unread(nurse, patient) == ["no pain in the calf\npain in the calf"]


def test_the_retry_of_an_upload_from_before_the_upgrade_changes_nothing(site, patient):
    photo, fields = another_photo(), {"marker_mm": 30, "wound_id": patient.wound()}
    scan_id = ok(patient.upload(photo, key="k", **fields))["id"]
    with site.runtime.transaction() as tx:
        tx.db.get_one(Scan, UUID(scan_id)).sent = None
    assert ok(patient.upload(photo, key="k", **fields))["id"] == scan_id
    assert patient.read(f"{patient.path}/corrections") == []


def test_a_note_that_grew_while_it_was_unread_is_resolved_at_the_first_try(patient, nurse):
    photo = another_photo()
    for note in ("Sore", "And warm"):
        ok(patient.upload(photo, key="k", note=note))
    (alert,) = nurse.read(f"{patient.path}/alerts")["items"]
    assert nurse.submit(f"/alerts/{alert['id']}/resolve", note="Rang")["resolution"] == "Rang"
    assert unread(nurse, patient) == []
