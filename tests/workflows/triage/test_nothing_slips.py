"""Sequences that could leave an ill foot off the worklist, or tell its owner that all is well."""

import uuid

import pytest

from solewatch.errors import Problem
from solewatch.records.patients import access
from solewatch.records.scans import results
from solewatch.records.scans.tables import Scan
from solewatch.workflows.triage.refresh import refresh
from testkit.harness import CALM, PHOTO, analysis, circle, days_ago, jpeg, ok, refused
from testkit.photos import exif

INTACT, BLACK_TOE = analysis(grade=0), analysis(grade=3)
TWO_ULCERS = analysis(circle(3, x=250), circle(1, x=950))


def level(patient):
    return patient.read(f"{patient.path}/dashboard")["risk"]["level"]


def wounds(patient):
    return patient.read(f"{patient.path}/history")["wounds"]


def try_review(nurse, scan, **changes):
    return nurse.post(f"/scans/{scan['id']}/reviews", json={"version": scan["version"], **changes})


def test_a_grade_without_an_outline_is_never_a_closed_wound(patient, nurse):
    wound_id = patient.scan(2, days=7)["wound_id"]
    missed = patient.scan(INTACT, wound_id=wound_id)
    refused(try_review(nurse, missed, wagner_grade=2), 422, "outline_needed")
    nurse.review(missed, wagner_grade=4)
    assert wounds(patient)[0]["trend"]["area_reduction_pct"] is None
    assert level(patient) == "immediate"


def test_a_black_toe_is_not_taken_for_the_heel_ulcer(patient, nurse):
    nurse.review(patient.scan(2, days=7), wagner_grade=3)
    toe = patient.scan(BLACK_TOE, days=2)
    nurse.review(patient.scan(2, days=1))
    assert (toe["wound_id"], "deep_ulcer_estimate" in patient.reasons()) == (None, True)

    refused(try_review(nurse, toe), 422, "grade_needed")
    nurse.review(toe, wagner_grade=0)
    assert "deep_ulcer_estimate" not in patient.reasons()


def test_an_ulcer_that_only_the_grader_sees_is_not_routine(patient, nurse):
    scan = patient.scan(analysis(grade=2))
    assert (scan["risk"]["level"], patient.reasons()) == ("prompt", ["possible_ulcer"])
    assert nurse.review(scan)["risk"]["level"] == "routine"


@pytest.mark.parametrize("undo", ["move", "void"])
def test_the_review_of_a_misfiled_photo_answers_nothing_for_good(site, patient, nurse, undo):
    monday = patient.scan(2, days=3)
    misfiled = nurse.review(patient.scan(2))
    assert patient.reasons() == []
    body = {"patient_id": site.patient(nurse).id} if undo == "move" else {"reason": "Not theirs"}
    nurse.submit(f"/scans/{misfiled['id']}/{undo}", **body)
    assert patient.reasons() == ["new_ulcer"]
    assert patient.read(f"/scans/{monday['id']}")["risk"]["level"] == "prompt"


def test_a_photo_that_arrives_after_a_review_is_not_answered_by_it(patient, nurse):
    nurse.review(patient.scan(2, days=1))
    assert patient.scan(2, days=3, grade=3)["risk"]["level"] == "immediate"


def test_a_moved_scans_deep_estimate_is_raised_afresh(site, patient, nurse):
    right = site.patient(nurse)
    scan = nurse.review(patient.scan(2, grade=3))
    nurse.submit(f"/scans/{scan['id']}/move", patient_id=right.id)
    assert "deep_ulcer_estimate" in right.reasons()


def test_undoing_a_closing_brings_its_alerts_back(patient, nurse):
    path = f"/wounds/{patient.scan(2, days=1)['wound_id']}"
    (event,) = ok(nurse.patch(path, json={"status": "healed"}))["events"]
    (alert,) = nurse.read(f"{patient.path}/alerts", resolved_too=True)["items"]
    assert (alert["resolved_by"], alert["withdrawn"]) == (nurse.name, False)
    ok(nurse.delete(f"{path}/events/{event['id']}"))
    assert patient.reasons() == ["new_ulcer"]


def test_the_newest_photo_never_sounds_calmer_than_an_open_emergency(patient, nurse):
    scan = patient.scan(INTACT, **CALM)
    nurse.submit(f"{patient.path}/examinations", findings={"gangrene": "partial"})
    assert patient.read(f"/scans/{scan['id']}")["risk"]["level"] == "immediate"
    assert patient.scan(INTACT, **CALM)["risk"]["level"] == "immediate"


def test_a_clean_photo_is_not_routine_while_ulcers_wait_to_be_placed(patient, nurse):
    patient.scan(TWO_ULCERS, days=1)
    assert patient.scan(INTACT, **CALM)["risk"]["level"] == "prompt"
    (waiting,) = (
        a for a in nurse.read("/worklist")["items"][0]["alerts"] if a["reason"] == "unplaced"
    )
    refused(nurse.post(f"/alerts/{waiting['id']}/resolve"), 409, "needs_correction")


def test_the_retake_of_a_new_ulcer_is_still_a_new_ulcer(patient):
    patient.scan(analysis(circle(2), scaled=False), days=1)
    assert patient.scan(2, days=1)["risk"]["level"] == "prompt"
    assert patient.reasons() == ["new_ulcer"]


def test_placing_regions_keeps_the_clinicians_grade(patient, nurse):
    scan = nurse.review(patient.scan(TWO_ULCERS), wagner_grade=4)
    regions = [{"id": n, "wound_id": patient.wound()} for n in (1, 2)]
    ok(patient.patch(f"/scans/{scan['id']}", json={"regions": regions}))
    assert [wound["scans"][0]["wagner_grade"] for wound in wounds(patient)] == [4, 4]
    assert "gangrene" in patient.reasons()


def test_each_photo_graded_gangrene_has_an_alert_of_its_own(patient, nurse):
    first, second = (nurse.review(patient.scan(2, days=days), wagner_grade=4) for days in (2, 1))
    nurse.review(first, wagner_grade=2)
    alerts = nurse.read(f"{patient.path}/alerts")["items"]
    assert [it["scan_id"] for it in alerts if it["reason"] == "gangrene"] == [second["id"]]


def test_writing_to_the_patient_again_does_not_undo_a_grade(patient, nurse):
    first = nurse.review(patient.scan(2, days=2, grade=3), wagner_grade=2)
    assert nurse.review(first, message="How is it?")["grade"]["grade"] == 2
    assert patient.reasons() == []


def test_an_ulcer_found_at_an_examination_is_followed(patient, nurse):
    path = f"{patient.path}/examinations"
    wound_id = nurse.submit(path, findings={"depth": "tendon"})["wound_id"]
    assert level(patient) == "monitor"
    ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "healed"}))
    nurse.submit(path, wound_id=wound_id, findings={"depth": "superficial"})
    assert (wounds(patient)[0]["status"], level(patient)) == ("recurred", "monitor")


def test_an_ulcer_on_a_stump_reopens_the_wound(patient, nurse):
    wound_id = patient.scan(2, days=40)["wound_id"]
    ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "amputated", "status_at": days_ago(30)}))
    patient.scan(1, wound_id=wound_id)
    assert wounds(patient)[0]["status"] == "recurred"


def test_voiding_a_bad_photo_can_keep_its_fever(patient, nurse):
    scan = patient.scan(Problem("corrupt_image", "It is damaged."), fever=True)
    nurse.submit(f"/scans/{scan['id']}/void", reason="Unreadable", red_flags_too=False)
    assert patient.reasons() == ["fever"]


def test_a_cameras_reset_clock_does_not_turn_growth_into_healing(site, patient):
    wound_id = patient.scan(4, days=7)["wound_id"]
    photo = jpeg(exif=exif(DateTimeOriginal="2015:01:01 00:00:00"))
    scan = ok(patient.upload(photo, wound_id=wound_id))
    site.finish(scan["id"], analysis(circle(9)))
    assert wounds(patient)[0]["trend"]["status"] == "not_enough_data"
    assert "date_doubtful" in patient.reasons()

    path = f"/scans/{scan['id']}"
    ok(patient.patch(path, json={"captured_at": days_ago(0)}))
    assert patient.reasons() == ["date_doubtful", "new_ulcer", "worsening"]
    refused(patient.patch(path, json={"captured_at": days_ago(30)}), 409, "scan_alerting")


def test_a_known_finding_does_not_cover_a_new_wound(patient, nurse):
    old = patient.scan(2, days=3)["wound_id"]
    until = days_ago(-9)[:10]
    nurse.submit(f"{patient.path}/known-findings", reason="deep_ulcer_estimate", until=until)
    patient.scan(2, days=2, grade=3, wound_id=old)
    assert "deep_ulcer_estimate" not in patient.reasons()
    patient.scan(2, days=1, grade=3, wound_id=patient.wound(side="right"))
    assert "deep_ulcer_estimate" in patient.reasons()


def test_a_newer_model_cannot_take_a_wound_or_a_deep_estimate_back(site, patient):
    scan_id = uuid.UUID(patient.scan(2, grade=3)["id"])
    for newer in (analysis(grade=0, model="b"), analysis(circle(3), grade=1, model="c")):
        with site.runtime.transaction() as tx:
            scan = access.lock_owner(tx, Scan, scan_id)
            results.add_model_result(tx, scan, newer)
            refresh(tx, scan.patient_id)
        assert patient.reasons() == ["deep_ulcer_estimate", "new_ulcer"]
    assert wounds(patient)[0]["scans"][0]["area_cm2"] == 3


def test_a_patient_cannot_rescale_growth_away_or_move_a_clinicians_wound(patient, nurse):
    wound_id = nurse.wound(patient)
    patient.scan(1, days=3, wound_id=wound_id)
    grown = patient.scan(3, wound_id=wound_id)
    ruler = {"start": [0, 0], "end": [300, 0], "length_mm": 10}
    refused(patient.put(f"/scans/{grown['id']}/scale", json=ruler), 409, "scan_alerting")
    refused(patient.patch(f"/wounds/{wound_id}", json={"side": "right"}), 403)


def test_an_old_photo_stays_off_the_curve_of_a_later_wound(patient, nurse):
    old_wound = patient.scan(3, days=60)["wound_id"]
    assumed = patient.scan(2.5, days=50)
    ok(nurse.patch(f"/wounds/{old_wound}", json={"status": "healed", "status_at": days_ago(30)}))
    patient.scan(2, days=1, wound_id=patient.wound(site="toe"))

    ruler = {"start": [0, 0], "end": [100, 0], "length_mm": 10}
    assert ok(patient.put(f"/scans/{assumed['id']}/scale", json=ruler))["wound_id"] == old_wound
    assert patient.scan(2, days=45)["wound_id"] is None, "it arrived late, and could be either"


@pytest.mark.parametrize(
    "request_options", [{"params": {"wait": "true"}}, {"headers": {"Idempotency-Key": "k" * 201}}]
)
def test_a_fever_survives_a_bad_query_or_header(patient, request_options):
    reply = patient.post("/scans", files={"image": PHOTO}, data={"fever": "1"}, **request_options)
    assert (refused(reply, 422)["risk"]["level"], patient.reasons()) == ("immediate", ["fever"])


def test_a_fever_survives_a_sloppy_report(site, patient):
    path = f"{patient.path}/symptoms"
    problem = refused(patient.post(path, json={"Fever": "yes", "mood": "low"}), 422)
    assert (problem["risk"]["level"], patient.reasons()) == ("immediate", ["fever"])
    assert "pus" in patient.submit(path, pus=True, cold_foot="")["risk"]["reasons"]
    for junk in (b"[1]", b"fever=true"):
        refused(patient.post(path, content=junk), 422)
    of_stranger = refused(site.patient().post(path, json={"fever": True, "mood": 1}), 422)
    assert of_stranger["risk"]["reasons"] == ["fever", "not_recorded"], "and none of the patient's"
