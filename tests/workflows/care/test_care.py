import pytest

from testkit.harness import days_ago, ok, refused

UNINFECTED = dict.fromkeys(["abscess", "osteomyelitis", "joint_sepsis", "swelling", "pain"], False)
CLEAN_BONE = UNINFECTED | {
    "depth": "bone",
    "gangrene": "none",
    "redness_cm": 0,
    "warmth": False,
    "pus": False,
    "reduced_blood_flow": False,
    "ankle_brachial_index": 1.1,
    "sensation_lost": True,
    "foot_temperature_difference_c": 0.5,
}


@pytest.mark.parametrize("change", [{"status": "healed"}, {"baseline_from": "2026-01-01"}])
def test_only_a_clinician_closes_a_wound_or_resets_its_baseline(site, patient, nurse, change):
    path = f"/wounds/{patient.wound()}"
    for person in (patient, site.carer(patient)):
        refused(person.patch(path, json=change), 403)
    assert ok(nurse.patch(path, json=change)).items() >= change.items()


def test_a_wound_that_a_patient_reports_is_news_until_it_is_closed(patient, nurse):
    path = f"/wounds/{patient.wound()}"
    assert patient.reasons() == ["new_ulcer"]
    wound = ok(nurse.patch(path, json={"status": "amputated"}))
    assert ([event["kind"] for event in wound["events"]], patient.reasons()) == (["amputated"], [])
    assert ok(nurse.patch(path, json={"status": "open"}))["status"] == "open"


def test_a_status_cannot_be_dated_before_the_last_one(patient, nurse):
    path = f"/wounds/{patient.scan(2, days=9)['wound_id']}"
    ok(nurse.patch(path, json={"status": "healed", "status_at": days_ago(2)}))
    refused(nurse.patch(path, json={"status": "amputated", "status_at": days_ago(5)}), 422)


def test_only_a_wound_with_no_scans_can_be_deleted(patient, nurse):
    refused(nurse.delete(f"/wounds/{patient.scan(2)['wound_id']}"), 409, "wound_has_scans")
    ok(nurse.delete(f"/wounds/{patient.wound()}"))
    assert (len(patient.read(f"{patient.path}/wounds")), patient.reasons()) == (1, ["new_ulcer"])


def test_one_form_gives_every_score_and_its_grade_outranks_the_models(patient, nurse):
    scan = patient.scan(2, grade=1, wound_id=patient.wound(site="heel"))
    path = f"{patient.path}/examinations"
    scores = nurse.submit(path, scan_id=scan["id"], findings=CLEAN_BONE)["scores"]
    assert scores["wagner"] == {"at_least": 2, "at_most": 2}
    # Heel, lost sensation, 2 cm² by the photo, and depth.
    assert (scores["sinbad"]["at_least"], scores["sinbad"]["at_most"]) == (4, 4)
    assert (scores["texas"]["label"], scores["infection"]["label"]) == ("3A", "1")
    assert (scores["ankle_brachial_class"], scores["possible_charcot"]) == ("normal", False)

    def grade():
        (entry,) = patient.read(f"{patient.path}/history")["wounds"][0]["scans"]
        return entry["wagner_grade"], entry["wagner_source"]

    assert grade() == (2, "examination")
    nurse.review(scan, wagner_grade=1)
    assert grade() == (1, "clinician")


def test_an_empty_examination_does_not_replace_a_deep_estimate(patient, nurse):
    scan = patient.scan(2, grade=3)
    nurse.submit(f"{patient.path}/examinations", scan_id=scan["id"], findings={})
    again = patient.read(f"/scans/{scan['id']}")
    assert (again["grade"]["source"], again["risk"]["level"]) == ("model", "immediate")


def test_an_examinations_concerns_alert_until_it_is_voided(patient, nurse):
    findings = {"osteomyelitis": True, "foot_temperature_difference_c": -3, "temperature_c": 38.6}
    examination = nurse.submit(f"{patient.path}/examinations", findings=findings)
    assert patient.reasons() == ["deep_infection", "fever", "infection", "possible_charcot"]
    ok(nurse.delete(f"/examinations/{examination['id']}"))
    assert (patient.reasons(), patient.read(f"{patient.path}/examinations")) == ([], [])
