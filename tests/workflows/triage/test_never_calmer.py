"""Alerts end only by a clinician's word, and every reply is as urgent as the record."""

import pytest

from solewatch.analysis.analyzer import Analyzer
from testkit.clock import clock_ahead
from testkit.harness import CALM, analysis, circle, ok, refused
from testkit.photos import with_marker

INTACT = analysis(grade=0)


def risk(patient):
    return patient.read(f"{patient.path}/dashboard")["risk"]


def only_wound(patient):
    (wound,) = patient.read(f"{patient.path}/history")["wounds"]
    return wound


def alert_for(nurse, patient, reason):
    alerts = nurse.read(f"{patient.path}/alerts", resolved_too=True)["items"]
    (alert,) = (it for it in alerts if it["reason"] == reason)
    return alert


def queued(nurse):
    return [it["scan_id"] for it in nurse.read("/review-queue")["items"]]


@pytest.fixture(scope="module")
def analysed(data):
    """What the shipped models make of a photo."""
    analyzer = Analyzer.load()
    return lambda path: analyzer.analyze(with_marker(data / path))


def test_agreeing_with_a_severe_estimate_leaves_the_patient_urgent(patient, nurse, analysed):
    scan = nurse.review(patient.scan(analysed("medetec/pressure/images/109.jpg")))
    assert scan["grade"]["grade"] >= 3
    assert scan["risk"]["advice"].startswith("Seek urgent care today.")
    assert [row["level"] for row in nurse.read("/worklist")["items"]] == ["immediate"]


def test_confirming_a_healthy_foot_says_nothing_of_another_photo(patient, nurse, analysed):
    severe = patient.scan(analysed("medetec/pressure/images/52.jpg"), days=28)
    healthy = nurse.review(patient.scan(INTACT))
    assert (healthy["wound_id"], healthy["risk"]["level"]) == (None, "immediate")
    (urgent,) = (it for it in healthy["risk"]["causes"] if it["reason"].endswith("_estimate"))
    assert (urgent["record"], urgent["id"]) == ("photo", severe["id"])
    assert "(photo of " in healthy["risk"]["explanations"][0]
    for wound in patient.read(f"{patient.path}/history")["wounds"]:
        assert wound["trend"]["four_week"] is None
        assert all(visit["area_cm2"] for visit in wound["trend"]["visits"])


@pytest.mark.parametrize(
    ("changes", "reasons"),
    [
        ({}, ["deep_ulcer_estimate"]),
        ({"wagner_grade": 3}, ["deep_infection", "deep_ulcer_estimate"]),
        ({"regions": [{"outline": circle(3)}]}, ["deep_ulcer_estimate"]),
        ({"wagner_grade": 2}, []),
        ({"regions": []}, []),
    ],
)
def test_only_disagreeing_ends_an_estimate_and_the_dry_run_says_so(
    patient, nurse, changes, reasons
):
    scan = patient.scan(2, grade=3)
    path, body = f"/scans/{scan['id']}/reviews", {"version": scan["version"], **changes}
    effects = nurse.submit(f"{path}/dry-run", **body, message="Hello")
    assert patient.read(f"/scans/{scan['id']}") == scan
    assert patient.read(f"{patient.path}/messages")["items"] == []

    reviewed = nurse.submit(path, **body)
    assert patient.reasons() == reasons
    assert sorted(it["reason"] for it in effects["stays_open"] + effects["raises"]) == reasons
    assert (effects["level_now"], effects["level_after"]) == (
        "immediate",
        reviewed["risk"]["level"],
    )
    assert "new_ulcer" in [it["reason"] for it in effects["ends"]]


def test_a_review_under_a_fast_clock_answers_nothing_that_came_after_it(site, patient, nurse):
    wound_id = nurse.wound(patient)
    with clock_ahead(hours=2):
        mild = ok(patient.upload(wound_id=wound_id))
        site.finish(mild["id"], analysis(circle(2)))
        nurse.review(mild)
    patient.scan(2, grade=3, wound_id=wound_id)
    later = patient.scan(2, wound_id=wound_id)
    assert patient.submit(f"{patient.path}/symptoms", fever=False)["risk"]["level"] == "immediate"
    assert queued(nurse) == [later["id"]]


def test_an_ulcer_after_a_closing_under_a_fast_clock_is_a_recurrence(patient, nurse):
    wound_id = patient.scan(2, days=9)["wound_id"]
    with clock_ahead(hours=2):
        ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "healed"}))
    patient.scan(1, wound_id=wound_id)
    assert (only_wound(patient)["status"], patient.reasons()) == ("recurred", ["recurrence"])
    assert ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "healed"}))["status"] == "healed"


def test_a_clock_that_was_days_ahead_does_not_turn_growth_into_healing(site, patient):
    wound_id = patient.wound()
    with clock_ahead(days=5):
        site.finish(ok(patient.upload(wound_id=wound_id))["id"], analysis(circle(1)))
    assert patient.scan(3, wound_id=wound_id)["date_doubtful"]
    assert only_wound(patient)["trend"]["status"] == "not_enough_data"


def test_an_alert_from_the_future_escalates(site, patient):
    with clock_ahead(hours=2):
        patient.submit(f"{patient.path}/symptoms", fever=True)
    escalations = site.admin().read("/admin/escalations", limit=1000)["items"]
    assert patient.id in [it["id"] for it in escalations]


@pytest.mark.parametrize("seen", [analysis(outcome="retake"), analysis(circle(2)), INTACT])
def test_a_photos_advice_is_the_dashboards(patient, seen):
    scan = patient.scan(seen, wound_id=patient.wound(), **CALM)
    assert scan["risk"]["advice"].startswith("Contact your foot team")
    assert scan["risk"]["advice"] == risk(patient)["advice"]


def test_a_wound_that_shrinks_again_is_not_worsening_and_a_review_ends_its_alert(patient, nurse):
    wound_id = nurse.wound(patient)
    scans = [
        patient.scan(area, days=6 - n, wound_id=wound_id)
        for n, area in enumerate([1, 6, 5, 4, 3, 2.2, 1.5])
    ]
    assert only_wound(patient)["trend"]["status"] != "worsening"
    assert "worsening" not in scans[-1]["findings"]
    nurse.submit(f"{patient.path}/symptoms", **CALM)
    growth = alert_for(nurse, patient, "worsening")
    assert (growth["cause_gone"], growth["resolved_at"]) == (True, None)
    nurse.review(scans[-1])
    assert patient.reasons() == []


def test_a_photo_whose_sender_is_not_sure_waits_for_a_clinician(patient, nurse):
    nurse.review(patient.scan(4, days=7))
    scan = patient.scan(2.5, wound_unsure=True)
    assert (scan["wound_id"], patient.reasons()) == (None, ["unplaced"])
    assert only_wound(patient)["trend"]["area_reduction_pct"] is None


def test_an_assumed_photo_is_good_news_only_once_a_clinician_says_yes(patient, nurse):
    wound_id = nurse.review(patient.scan(4, days=28))["wound_id"]
    assumed = patient.scan(1.9, days=1)
    trend = only_wound(patient)["trend"]
    assert (trend["status"], trend["four_week"]) == ("not_enough_data", None)
    assert [visit["assumed"] for visit in trend["visits"]] == [False, True]

    nurse.review(patient.scan(analysis(circle(1.9), scaled=False), wound_id=wound_id))
    assert queued(nurse) == [assumed["id"]], "another photo's review is no yes"
    nurse.review(assumed)
    trend = only_wound(patient)["trend"]
    assert (trend["status"], trend["four_week"]["passed"]) == ("healing", True)


def test_an_assumed_photo_can_raise_an_alert(patient, nurse):
    nurse.review(patient.scan(2, days=3))
    assert (patient.scan(3.5)["wound_assumed"], patient.reasons()) == (True, ["worsening"])


def test_a_note_stays_until_a_clinician_has_had_it_on_screen(patient, nurse):
    wound_id = nurse.wound(patient)
    monday = patient.scan(2, days=2, wound_id=wound_id, note="ran out of antibiotics")
    tuesday = nurse.review(patient.scan(2, days=1, wound_id=wound_id))
    (row,) = nurse.read("/worklist")["items"]
    assert [it["note"] for it in row["alerts"]] == ["ran out of antibiotics"]
    assert queued(nurse) == [monday["id"]]
    nurse.review(tuesday, notes_read=[monday["id"]])
    assert (patient.reasons(), queued(nurse)) == ([], [])


def test_a_note_outlasts_its_photo(patient, nurse):
    scan = patient.scan(INTACT, note="it smells")
    nurse.submit(f"/scans/{scan['id']}/void", reason="Blurred")
    assert alert_for(nurse, patient, "note_unread")["resolved_at"] is None


def test_the_second_to_resolve_an_alert_is_told_and_their_note_is_kept(site, patient, nurse):
    other = site.clinician()
    ok(nurse.put(f"{patient.path}/care-team/{other.username}"))
    patient.submit(f"{patient.path}/symptoms", fever=True)
    path = f"/alerts/{alert_for(nurse, patient, 'fever')['id']}/resolve"
    assert not nurse.submit(path, note="Rang her")["already_resolved"]
    for _ in range(2):
        second = other.submit(path, note="Ambulance called")
    assert (second["already_resolved"], second["resolved_by"]) == (True, nurse.name)
    assert second["resolution"] == f"Rang her\n{other.name}: Ambulance called"


def test_an_erased_outline_takes_the_models_grade_with_it(patient, nurse):
    scan = nurse.review(patient.scan(2, grade=2, wound_id=patient.wound()), regions=[])
    assert (scan["grade"], scan["analysis"]["wagner"]) == (None, None)
    assert only_wound(patient)["scans"][0]["wagner_grade"] is None
    assert "wagner-2" not in str(patient.read(f"{patient.path}/fhir")["entry"][:-1])


def test_an_ulcer_does_not_keep_the_grade_of_patches_erased_beside_it(patient, nurse):
    ulcer, patch = circle(4), circle(0.05, x=705, y=555)  # within the ulcer's bounding box
    scan = patient.scan(analysis(ulcer, patch, circle(0.2, x=100), grade=[1, 3, 3]))
    scan = nurse.review(scan, regions=[{"outline": circle(4.2)}])
    assert (scan["grade"]["grade"], scan["analysis"]["wagner"]["grade"]) == (1, 1)
    assert scan["risk"]["level"] != "immediate"


def test_a_closed_wound_has_no_forecast(patient, nurse):
    wound_id = nurse.wound(patient)
    for days, area in [(21, 6), (14, 4.5), (7, 3.2), (1, 2.2)]:
        patient.scan(area, days=days, wound_id=wound_id)
    assert only_wound(patient)["trend"]["projected_closure"]
    ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "amputated"}))
    assert only_wound(patient)["trend"]["projected_closure"] is None


def test_one_photo_has_one_range(patient):
    scan = patient.scan(2)
    wound = only_wound(patient)
    for shown in (wound["scans"][0], wound["trend"]["visits"][0]):
        assert shown["area_cm2_range"] == scan["analysis"]["area_cm2_range"]


def test_warning_signs_that_still_stand_come_back_with_their_photo(patient, nurse):
    scan = patient.scan(2, fever=True, pus=False)
    path = f"/scans/{scan['id']}/void"
    voided = nurse.submit(path, reason="Blurred", red_flags_too=False)
    assert voided["risk"]["level"] == "immediate"
    assert ok(nurse.delete(path))["red_flags"] == scan["red_flags"]


def test_a_report_that_cannot_be_stored_says_so_and_gives_its_advice(patient, monkeypatch):
    monkeypatch.setattr("solewatch.workflows.triage.service.refresh", lambda *_: 1 / 0)
    problem = refused(patient.post(f"{patient.path}/symptoms", json={"fever": True}), 500)
    assert problem["risk"]["reasons"] == ["fever", "not_recorded"]
    assert problem["risk"]["advice"].startswith("Seek urgent care today.")


def test_a_reply_goes_once_however_often_its_review_is_saved(patient, nurse):
    scan = patient.scan(2)
    for _ in range(2):
        nurse.review(scan, message="Rest it")
    assert len(patient.read(f"{patient.path}/messages")["items"]) == 1
