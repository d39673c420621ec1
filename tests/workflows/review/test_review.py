import pytest

from solewatch.errors import Problem
from testkit.harness import analysis, circle, ok, refused


def only_wound(person, patient):
    (wound,) = person.read(f"{patient.path}/history")["wounds"]
    return wound


def test_a_redrawn_outline_enters_the_trend_and_the_models_version_stays(patient, nurse):
    patient.scan(4, days=7)
    scan = patient.scan(4)
    reviewed = nurse.review(scan, regions=[{"outline": circle(1)}], wagner_grade=2, message="Good")

    assert reviewed["version"] == scan["version"] + 1
    assert reviewed["analysis"]["area_cm2"] == pytest.approx(1, rel=0.01)
    assert reviewed["grade"] == {
        "grade": 2,
        "or_worse": False,
        "confident": True,
        "source": "clinician",
    }
    assert only_wound(nurse, patient)["trend"]["area_reduction_pct"] == pytest.approx(75, abs=0.5)
    model, corrected = nurse.read(f"/scans/{scan['id']}/analyses")
    assert (model["by_model"], model["stands"], model["analysis"]) == (
        True,
        False,
        scan["analysis"],
    )
    assert (corrected["author"], corrected["stands"]) == (nurse.name, True)
    (message,) = patient.read(f"{patient.path}/messages")["items"]
    assert (message["text"], message["scan_id"], message["author"]) == (
        "Good",
        scan["id"],
        nurse.name,
    )


def test_the_second_of_two_editors_gets_a_conflict(site, patient, nurse):
    other = site.clinician()
    ok(nurse.put(f"{patient.path}/care-team/{other.username}"))
    scan = patient.scan(4)
    path, version = f"/scans/{scan['id']}/reviews", scan["version"]

    nurse.submit(path, version=version, wagner_grade=2)
    refused(other.post(path, json={"version": version, "wagner_grade": 1}), 409, "edit_conflict")
    assert other.read(f"/scans/{scan['id']}")["grade"]["grade"] == 2


def test_a_missed_wound_is_drawn_from_nothing(patient, nurse):
    scan = patient.scan(analysis(grade=0))
    assert scan["risk"]["level"] == "routine"

    reviewed = nurse.review(scan, regions=[{"outline": circle(2)}])
    assert (reviewed["analysis"]["outcome"], reviewed["risk"]["level"]) == ("wound", "prompt")
    assert only_wound(nurse, patient)["scans"][0]["area_cm2"] == pytest.approx(2, rel=0.01)
    assert reviewed["grade"] is None, "the model's grade 0 was for a foot with no wound"


def test_a_failed_scan_is_drawn_and_scaled_by_hand(patient, nurse):
    scan = patient.scan(Problem("corrupt_image", "It is damaged."))
    assert patient.reasons() == ["scan_failed"]
    confirm = {"version": scan["version"]}
    refused(nurse.post(f"/scans/{scan['id']}/reviews", json=confirm), 409, "not_analysed")

    ruler = {"start": [100, 100], "end": [300, 100], "length_mm": 10}  # 20 px a millimetre
    reviewed = nurse.review(scan, regions=[{"outline": circle(4)}], scale=ruler)
    assert (reviewed["status"], reviewed["failure"]) == ("done", None)
    assert reviewed["analysis"]["area_cm2"] == pytest.approx(1, rel=0.01)
    assert "scan_failed" not in patient.reasons()


def test_a_false_wound_leaves_no_wound_record_behind(patient, nurse):
    scan = patient.scan(2)
    reviewed = nurse.review(scan, regions=[])
    assert (reviewed["wound_id"], reviewed["risk"]["level"]) == (None, "routine")
    assert nurse.read(f"{patient.path}/history")["wounds"] == []
    assert patient.reasons() == []


@pytest.mark.parametrize("said", [{"wound_closed": True}, {"regions": []}])
def test_no_wound_is_area_zero_only_when_a_clinician_says_that_it_closed(patient, nurse, said):
    wound_id = patient.scan(2, days=7)["wound_id"]
    scan = patient.scan(analysis(grade=0), wound_id=wound_id)
    assert "wound_not_seen" in nurse.review(scan)["risk"]["reasons"]
    before = only_wound(nurse, patient)
    assert (before["scans"][1]["area_cm2"], before["scans"][1]["in_trend"]) == (None, False)

    nurse.review(scan, wound_id=wound_id, **said)
    after = only_wound(nurse, patient)
    assert (after["trend"]["area_reduction_pct"], after["status"]) == (100, "open")

    other = {"wound_id": nurse.wound(patient, site="toe")}
    assert not ok(nurse.patch(f"/scans/{scan['id']}", json=other))["wound_closed"]


def test_a_patient_sets_the_scale_later_but_not_after_a_review(patient, nurse):
    scan = patient.scan(analysis(circle(4), scaled=False))
    assert only_wound(nurse, patient)["scans"][0]["not_in_trend_because"] == "no_scale"
    path, ruler = (
        f"/scans/{scan['id']}/scale",
        {"start": [0, 0], "end": [300, 400], "length_mm": 50},
    )

    scaled = ok(patient.put(path, json=ruler))
    assert (scaled["analysis"]["scale"]["method"], scaled["outline_source"]) == (
        "reference",
        "model",
    )
    assert only_wound(nurse, patient)["scans"][0]["area_cm2"] == pytest.approx(4, rel=0.01)
    nurse.review(scan)
    refused(patient.put(path, json=ruler), 409, "scan_reviewed")


@pytest.mark.parametrize(
    "outline",
    [[[1, 1], [9, 9]], [[0, 0], [99, 99], [99, 0], [0, 99]], [[0, 0], [5000, 0], [0, 99]]],
    ids=["a line", "crossing itself", "outside the photo"],
)
def test_a_meaningless_outline_is_refused_and_changes_nothing(patient, nurse, outline):
    scan = patient.scan(2)
    review = {"version": scan["version"], "regions": [{"outline": outline}]}
    refused(nurse.post(f"/scans/{scan['id']}/reviews", json=review), 422)
    assert patient.read(f"/scans/{scan['id']}") == scan


def test_a_review_answers_only_the_ordinary_scans_captured_up_to_it(patient, nurse):
    wound_id = patient.wound()
    severe, _, reviewed, later = (
        patient.scan(2, days=days, grade=grade, wound_id=wound_id)
        for days, grade in [(4, 3), (3, 1), (2, 1), (1, 1)]
    )
    nurse.review(reviewed)

    (row,) = nurse.read("/worklist")["items"]
    assert {alert["scan_id"] for alert in row["alerts"]} == {severe["id"]}
    assert [it["scan_id"] for it in nurse.read("/review-queue")["items"]] == [later["id"]]


def test_a_review_does_not_clear_a_fever(patient, nurse):
    nurse.review(patient.scan(2, fever=True))
    assert patient.reasons() == ["fever"]


def test_each_wound_in_one_photo_keeps_its_own_grade(patient, nurse):
    heel, toe = patient.wound(), patient.wound(site="toe")
    scan = patient.scan(analysis(circle(3, x=250), circle(1, x=950)))
    regions = [{"id": 1, "wound_id": heel}, {"id": 2, "wound_id": toe}]
    version = ok(patient.patch(f"/scans/{scan['id']}", json={"regions": regions}))["version"]
    review = {"version": version, "wagner_grade": 2}
    refused(nurse.post(f"/scans/{scan['id']}/reviews", json=review), 422, "grade_ambiguous")

    nurse.review(scan, region_grades={2: 4})
    entries = [wound["scans"][0] for wound in nurse.read(f"{patient.path}/history")["wounds"]]
    assert [(e["wagner_grade"], e["wagner_source"]) for e in entries] == [
        (1, "model"),
        (4, "clinician"),
    ]
    assert "gangrene" in patient.reasons()
