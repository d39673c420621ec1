"""The past is not today's emergency, and today's is never taken for the past."""

import pytest

from solewatch.worker import reanalysis
from testkit.clock import clock_ahead
from testkit.harness import Scripted, analysis, circle, days_ago, ok
from tests.operations.helpers import opened, waiting_jobs

NEWER = {"segmenter": "b", "grader": "b"}


@pytest.fixture(scope="module")
def site(new_settings):
    """It sends mail, so that a test sees what would go out."""
    mail = {"smtp_host": "127.0.0.1", "mail_from": "a@example.org", "public_url": "https://a.test"}
    with opened(new_settings(**mail)) as site:
        yield site


@pytest.fixture
def healed(patient, nurse):
    """A wound that was photographed 400 days ago, and healed a year ago."""
    wound_id = patient.scan(2, days=400)["wound_id"]
    ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "healed", "status_at": days_ago(365)}))
    assert patient.reasons() == []
    return wound_id


def mails(site):
    return [job[1:] for job in waiting_jobs(site.runtime) if job[0] == "send_mail"]


def level(patient):
    return patient.read(f"{patient.path}/dashboard")["risk"]["level"]


def reanalyse(patient, *outlines, grade):
    newer = Scripted(analysis(*outlines, grade=grade, model="b"))
    reanalysis.reanalyse(patient.site.runtime, newer, NEWER, patient.id)


def test_old_records_of_a_healed_wound_are_quiet(site, patient, nurse, healed):
    before = mails(site)
    reanalyse(patient, circle(2), grade=3)
    for days, area, wound_id in [(420, 1, healed), (390, 9, healed), (380, 3, None)]:
        scan = nurse.scan(area, days, grade=3, patient_id=patient.id, wound_id=wound_id)
        assert scan["risk"]["level"] == "routine"
    for about in ({"wound_id": healed}, {}):
        findings = {"osteomyelitis": True, "depth": "bone"}
        nurse.submit(
            f"{patient.path}/examinations", findings=findings, examined_at=days_ago(385), **about
        )
    assert (patient.reasons(), level(patient), mails(site)) == ([], "routine", before)


def test_a_patients_own_severe_photo_alerts_whatever_its_date(patient, healed):
    assert patient.scan(2, days=380, grade=3, wound_id=healed)["risk"]["level"] == "immediate"


def test_a_patients_photo_with_the_wrong_year_still_reaches_a_clinician(patient, nurse):
    today = patient.scan(2)
    misdated = patient.scan(2, days=365, wound_id=today["wound_id"])
    nurse.review(today)
    alerting = [it["scan_id"] for it in nurse.read(f"{patient.path}/alerts")["items"]]
    queued = [it["scan_id"] for it in nurse.read("/review-queue")["items"]]
    assert misdated["id"] in alerting + queued


def test_a_reanalysed_photo_that_nothing_has_overtaken_alerts(site, patient, nurse):
    patient.scan(2, days=3)
    reanalyse(patient, circle(2), grade=3)
    assert level(patient) == "immediate"
    assert ("urgent_alert", nurse.user_id) in mails(site)


def test_an_outline_found_in_an_overtaken_photo_reopens_nothing(patient, nurse, healed):
    patient.scan(analysis(grade=0), days=300, wound_id=healed)
    nurse.review(patient.scan(analysis(grade=0), days=200, wound_id=healed))
    reanalyse(patient, circle(2), grade=1)
    assert (patient.reasons(), level(patient)) == ([], "routine")


def test_undoing_the_closing_brings_the_old_record_back(patient, nurse, healed):
    reanalyse(patient, circle(2), grade=3)
    (event,) = nurse.read(f"/wounds/{healed}")["events"]
    ok(nurse.delete(f"/wounds/{healed}/events/{event['id']}"))
    assert level(patient) == "immediate"


def test_grading_mondays_photo_after_tuesdays_still_alerts(patient, nurse):
    monday = patient.scan(2, days=3)
    nurse.review(patient.scan(2, days=2, wound_id=monday["wound_id"]))
    assert nurse.review(monday, wagner_grade=4)["risk"]["level"] == "immediate"


def test_an_alert_whose_owner_is_disabled_is_nobodys_and_is_announced(site, patient, nurse):
    admin, successor = site.admin(), site.clinician()
    patient.submit(f"{patient.path}/symptoms", fever=True)
    nurse.submit(f"/alerts/{nurse.read(f'{patient.path}/alerts')['items'][0]['id']}/acknowledge")
    to_duty = mails(site).count(("urgent_alert", "duty"))

    ok(admin.patch(f"/admin/users/{nurse.username}", json={"active": False}))
    assert patient.read(f"{patient.path}/alerts")["items"][0]["acknowledged_at"] is None
    assert mails(site).count(("urgent_alert", "duty")) == to_duty + 1
    handover = {"from_username": nurse.username, "to_username": successor.username}
    admin.submit("/admin/caseload-moves", **handover)
    assert mails(site).count(("urgent_alert", successor.user_id)) == 1
    assert successor.read("/worklist")["items"][0]["unacknowledged"] == 1


def examine(nurse, patient, days=0, **findings):
    nurse.submit(f"{patient.path}/examinations", findings=findings, examined_at=days_ago(days))


@pytest.mark.parametrize("days", [3, 365])
@pytest.mark.parametrize("findings", [{"temperature_c": 37}, {"depth": "superficial"}])
def test_a_clinicians_grade_of_a_patients_photo_always_alerts(patient, nurse, days, findings):
    scan = patient.scan(2, days=days)
    examine(nurse, patient, 1, **findings)
    scan = nurse.review(scan, wagner_grade=4, examination={"findings": findings})
    assert (scan["risk"]["level"], "gangrene" in patient.reasons()) == ("immediate", True)


@pytest.mark.parametrize(
    ("since", "alerts"),
    [
        ({"sensation_lost": True}, True),
        ({"depth": "intact"}, True),
        (None, True),
        ({"reduced_blood_flow": False, "ankle_brachial_index": 1.0}, False),
    ],
)
def test_ischaemia_waits_for_an_ulcer_until_blood_flow_is_tested_again(
    patient, nurse, since, alerts
):
    with clock_ahead(days=-20):
        findings = {"reduced_blood_flow": True, "ankle_brachial_index": 0.55}
        nurse.submit(f"{patient.path}/examinations", findings=findings)
    if since:
        nurse.submit(f"{patient.path}/examinations", findings=since)
    else:
        nurse.review(patient.scan(analysis(grade=0)))
    assert level(patient) == "routine"
    patient.scan(2)
    assert ("ischaemia" in patient.reasons()) == alerts


@pytest.mark.parametrize("today", [{"temperature_c": 37}, {"depth": "superficial"}])
def test_gangrene_typed_in_two_days_late_alerts_unless_it_was_ruled_out(patient, nurse, today):
    nurse.wound(patient)
    examine(nurse, patient, **today)
    examine(nurse, patient, 2, gangrene="partial")
    assert level(patient) == "immediate"


def test_a_wrong_year_is_doubted_before_it_turns_growth_into_healing(patient, nurse):
    wound_id = patient.scan(1.5, days=7, wound_id=patient.wound())["wound_id"]
    assert nurse.review(patient.scan(6, days=365, wound_id=wound_id))["date_doubtful"]
    (wound,) = patient.read(f"{patient.path}/history")["wounds"]
    assert (wound["trend"]["status"], level(patient)) == ("not_enough_data", "prompt")


def test_a_worse_estimate_of_an_overtaken_photo_is_not_announced_again(site, patient, nurse):
    wound_id = patient.scan(2, days=400, grade=3)["wound_id"]
    nurse.review(patient.scan(2, wound_id=wound_id))
    before = mails(site)
    reanalyse(patient, circle(2), grade=4)
    assert (level(patient), mails(site)) == ("immediate", before)
