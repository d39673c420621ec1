"""The same file again, a retry that differs, and a new wound that is named twice."""

from testkit.harness import PHOTO, analysis, circle, days_ago, jpeg, ok, refused
from testkit.photos import exif

LEFT_HEEL = {"new_wound_side": "left", "new_wound_site": "heel"}


def wounds(patient):
    return patient.read(f"{patient.path}/history")["wounds"]


def test_one_file_sent_a_month_apart_is_one_photo(patient, nurse):
    first = nurse.review(patient.scan(2, days=30, photo=PHOTO, key="a"))
    again = ok(patient.upload(key="b", wound_id=first["wound_id"], pus=True))
    assert (again["duplicate_of"], "duplicate" in again["risk"]["reasons"]) == (first["id"], True)
    patient.site.finish(again["id"], analysis(circle(2)))

    (wound,) = wounds(patient)
    assert [scan["not_in_trend_because"] for scan in wound["scans"]] == [None, "duplicate"]
    assert (wound["trend"]["status"], wound["trend"]["four_week"]) == ("not_enough_data", None)
    assert patient.reasons() == ["photo_overdue", "pus"]

    nurse.submit(f"/scans/{first['id']}/void", reason="Its date was wrong")
    assert wounds(patient)[0]["scans"][0]["in_trend"], "the copy now counts"


def test_a_severe_file_alerts_once_and_another_patients_copy_is_their_own(site, patient):
    for person in (patient, patient, other := site.patient()):
        person.scan(2, grade=3, photo=PHOTO)
    assert patient.reasons() == other.reasons() == ["deep_ulcer_estimate", "new_ulcer"]


def test_a_retry_with_another_wound_note_and_date_applies_them(patient, nurse):
    heel, toe = nurse.wound(patient), nurse.wound(patient, site="toe")
    first = ok(patient.upload(key="k", wound_id=heel, note="It hurts"))
    (note,) = nurse.read(f"{patient.path}/alerts")["items"]
    nurse.submit(f"/alerts/{note['id']}/resolve")

    changed = {"wound_id": toe, "note": "No pills left", "captured_at": days_ago(2)}
    scan = ok(patient.upload(key="k", **changed))
    assert (scan["id"], scan["wound_id"]) == (first["id"], toe)
    assert (scan["note"], scan["captured_at"][:10]) == ("It hurts\nNo pills left", days_ago(2)[:10])
    assert patient.reasons() == ["note_unread"]

    ok(nurse.patch(f"/scans/{scan['id']}", json={"wound_id": heel}))
    assert ok(patient.upload(key="k", **changed))["wound_id"] == heel, "it says nothing new"


def test_a_retry_with_another_scale_is_refused_by_name_and_keeps_its_fever(patient):
    scan = ok(patient.upload(key="k"))
    problem = refused(patient.upload(key="k", marker_mm=30, fever=True), 409, "upload_changed")
    assert ("marker_mm" in problem["detail"], problem["scan_id"]) == (True, scan["id"])
    assert patient.reasons() == ["fever"]


def test_a_first_photo_that_the_camera_dates_2010_is_asked_about(site, patient):
    scan = ok(patient.upload(jpeg(exif=exif(DateTimeOriginal="2010:01:01 00:00:00"))))
    site.finish(scan["id"], analysis(circle(4)))
    assert (
        "higher_grade"
        not in patient.scan(2, grade=3, wound_id=wounds(patient)[0]["id"])["findings"]
    )
    assert (scan["date_doubtful"], "date_doubtful" in patient.reasons()) == (True, True)
    assert wounds(patient)[0]["trend"]["status"] == "not_enough_data"


def test_a_new_wound_is_opened_only_with_its_photo_and_only_once(patient):
    refused(patient.upload(b"not a photo", key="k", **LEFT_HEEL), 415)
    assert (wounds(patient), patient.reasons()) == ([], [])
    for _ in range(2):
        ok(patient.upload(key="k", **LEFT_HEEL))
    again = patient.scan(2, **LEFT_HEEL)
    assert (len(wounds(patient)), again["wound_id"]) == (1, None)
    assert patient.reasons() == ["new_ulcer", "unplaced"]


def test_two_wounds_in_one_place_never_share_a_name(patient):
    for _ in range(3):
        patient.wound()
    assert [wound["label"] for wound in wounds(patient)] == [None, "no. 2", "no. 3"]


def test_a_late_retry_of_a_report_that_has_joined_its_photo_adds_nothing(patient):
    scan = ok(patient.upload(key="k", fever=True))
    ok(
        patient.post(
            f"{patient.path}/symptoms", json={"fever": True}, headers={"Idempotency-Key": "k"}
        )
    )
    assert patient.reasons() == ["fever"]
    assert patient.read(f"/scans/{scan['id']}")["red_flags"]["fever"]
