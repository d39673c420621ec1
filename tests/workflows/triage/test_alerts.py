import uuid
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from solewatch.core.db import now
from solewatch.records.patients.tables import Patient
from solewatch.records.triage.tables import Alert
from solewatch.worker.chores import watch_patients
from testkit.harness import CALM, analysis, circle, days_ago, ok, refused


def resolve_all(nurse, patient):
    for alert in nurse.read(f"{patient.path}/alerts")["items"]:
        nurse.submit(f"/alerts/{alert['id']}/resolve")


def level(patient):
    return patient.read(f"{patient.path}/dashboard")["risk"]["level"]


@pytest.mark.parametrize(
    ("seen", "flags", "expected"),
    [
        (analysis(grade=0), CALM, "routine"),
        (analysis(grade=3), CALM, "immediate"),
        (analysis(outcome="retake"), CALM, None),
        (analysis(outcome="retake"), {"black_tissue": True}, "immediate"),
        (analysis(grade=0), {"hot_swollen_foot": True}, "prompt"),
        (analysis(circle(1)), CALM, "prompt"),
        (analysis(circle(1), grade=3), CALM, "immediate"),
    ],
    ids=["intact", "black toe", "retake", "flag on a retake", "Charcot", "new", "deep"],
)
def test_a_first_photos_risk(patient, seen, flags, expected):
    risk = patient.scan(seen, **flags)["risk"]
    assert (risk["level"], level(patient)) == (expected, expected)
    assert "555 0100" in risk["advice"]


def test_a_stable_wound_is_monitored_and_says_what_was_not_assessed(patient, nurse):
    nurse.review(patient.scan(2, days=5))
    risk = patient.scan(analysis(circle(2), scaled=False))["risk"]
    assert risk["reasons"] == ["open_wound", "area_not_measured", "red_flags_not_answered"]
    assert (risk["level"], "next photo is due" in risk["advice"]) == ("monitor", True)


def test_the_advice_says_when_nobody_is_following(site):
    alone = site.patient()
    assert "No clinician" in alone.submit(f"{alone.path}/symptoms", pus=True)["risk"]["advice"]


def test_a_calm_photo_does_not_cancel_a_fever(patient, nurse):
    assert patient.submit(f"{patient.path}/symptoms", fever=True)["risk"]["level"] == "immediate"
    assert patient.scan(analysis(grade=0), **CALM)["risk"]["level"] == "immediate"

    (alert,) = nurse.read("/worklist")["items"][0]["alerts"]
    assert nurse.submit(f"/alerts/{alert['id']}/acknowledge")["acknowledged_by"] == nurse.name
    assert level(patient) == "immediate"
    assert nurse.submit(f"/alerts/{alert['id']}/resolve", note="Seen")["resolved_by"] == nurse.name
    patient.scan(analysis(grade=0), **CALM)
    assert (level(patient), nurse.read("/worklist")["items"]) == ("routine", [])


def test_the_worklist_has_a_row_a_patient_most_urgent_and_longest_waiting_first(site, nurse):
    overdue, pus, fever, later_fever, stable = (site.patient(nurse) for _ in range(5))
    for person in (overdue, stable):
        person.scan(2, days=10)
        resolve_all(nurse, person)
    quiet = stable.scan(2)
    overdue.scan(2, days=9)
    with site.runtime.transaction() as tx:  # as if she had chased them a while ago
        theirs = Alert.patient_id == uuid.UUID(overdue.id)
        tx.db.execute(update(Alert).where(theirs).values(resolved_at=now() - timedelta(days=8)))
    ok(nurse.put(f"{overdue.path}/plan", json={"photo_interval_days": 7}))
    later_fever.scan(2, pus=True)
    pus.submit(f"{pus.path}/symptoms", pus=True)
    for person in (fever, later_fever):
        person.submit(f"{person.path}/symptoms", fever=True)
    outsider = site.patient()
    outsider.submit(f"{outsider.path}/symptoms", fever=True)

    assert [
        (r["patient_id"], r["level"], r["reasons"]) for r in nurse.read("/worklist")["items"]
    ] == [
        (fever.id, "immediate", ["fever"]),
        (later_fever.id, "immediate", ["fever", "pus", "new_ulcer"]),
        (pus.id, "prompt", ["pus"]),
        (overdue.id, "monitor", ["photo_overdue"]),
    ]
    page = nurse.read("/worklist", limit=2, offset=1)
    assert ([r["patient_id"] for r in page["items"]], page["next_offset"]) == (
        [later_fever.id, pus.id],
        3,
    )

    def queued():
        return [
            it["scan_id"]
            for it in nurse.read("/review-queue")["items"]
            if it["patient_id"] == stable.id
        ]

    assert queued()[1:] == [quiet["id"]]
    nurse.review(quiet)
    assert queued() == [], "a review answers the earlier photos too"


def test_time_alone_makes_a_photo_overdue_and_a_photo_ends_that(site, patient, nurse):
    wound_id = patient.scan(2, days=9)["wound_id"]
    ok(nurse.put(f"{patient.path}/plan", json={"photo_interval_days": 14}))
    assert "photo_overdue" not in patient.reasons()
    with site.runtime.transaction() as tx:
        row = tx.db.get(Patient, uuid.UUID(patient.id))
        assert row.recheck_at.date() == datetime.now(UTC).date() + timedelta(days=5)
        row.photo_interval_days, row.recheck_at = 8, now()
    watch_patients(site.runtime)
    assert "photo_overdue" in patient.reasons()

    patient.scan(analysis(outcome="retake"), wound_id=wound_id)
    assert "photo_overdue" in patient.reasons()
    assumed = patient.scan(2, days=1)
    assert "photo_overdue" in patient.reasons(), "it may show another wound"
    assert "photo_overdue" not in assumed["risk"]["reasons"], "the patient has done their part"
    patient.scan(2, wound_id=wound_id)
    assert "photo_overdue" not in patient.reasons()


def test_growth_alerts_once_and_again_only_if_it_goes_much_further(patient, nurse):
    wound_id = patient.wound()
    for days, area in ((6, 1), (5, 2), (4, 2.2)):
        scan = patient.scan(area, days=days, wound_id=wound_id)
    assert (scan["risk"]["level"], patient.reasons()) == ("prompt", ["new_ulcer", "worsening"])
    resolve_all(nurse, patient)
    patient.scan(2.3, days=3, wound_id=wound_id)
    assert patient.reasons() == []
    patient.scan(3.5, days=2, wound_id=wound_id)
    assert patient.reasons() == ["worsening"]


def test_a_late_photo_or_a_debridement_recomputes_the_trend(patient, nurse):
    wound_id = patient.wound()
    patient.scan(3, days=1, wound_id=wound_id)
    patient.scan(1, days=6, wound_id=wound_id)
    assert "worsening" in patient.reasons()
    wound = nurse.submit(f"/wounds/{wound_id}/events", kind="debridement", at=days_ago(3))
    assert "worsening" not in patient.reasons()
    ok(nurse.delete(f"/wounds/{wound_id}/events/{wound['events'][0]['id']}"))
    assert "worsening" in patient.reasons()


def test_a_models_rise_from_1_to_2_needs_two_visits(patient, nurse):
    nurse.review(patient.scan(2, days=3, grade=1))
    assert patient.scan(2, days=2, grade=2)["risk"]["level"] == "monitor"
    assert "higher_grade" in patient.scan(2, days=1, grade=2)["risk"]["reasons"]


def test_a_severe_wound_under_care_alerts_at_each_photo_unless_it_is_marked_known(patient, nurse):
    wound_id = nurse.review(patient.scan(2, days=3, grade=3), wagner_grade=3)["wound_id"]
    alerts = nurse.read(f"{patient.path}/alerts")["items"]
    assert {it["reason"]: it["acknowledged_by"] for it in alerts} == {
        "deep_infection": nurse.name,
        "deep_ulcer_estimate": nurse.name,
    }
    resolve_all(nurse, patient)
    assert patient.scan(2, days=2, grade=3, wound_id=wound_id)["risk"]["level"] == "immediate"

    resolve_all(nurse, patient)
    known = {"reason": "deep_ulcer_estimate", "until": days_ago(-9)[:10]}
    nurse.submit(f"{patient.path}/known-findings", **known)
    assert patient.scan(2, days=1, grade=3, wound_id=wound_id)["risk"]["level"] == "monitor"
    assert "gangrene_estimate" in patient.scan(2, grade=4, wound_id=wound_id)["risk"]["reasons"]


def test_a_known_finding_is_quiet_until_it_ends_and_anything_worse_is_not(patient, nurse):
    def report(**flags):
        return patient.submit(f"{patient.path}/symptoms", **flags)["risk"]

    path, until = f"{patient.path}/known-findings", str(datetime.now(UTC).date() + timedelta(9))
    refused(nurse.post(path, json={"reason": "fever", "until": until}), 422)
    refused(nurse.post(path, json={"reason": "pus", "until": "2999-01-01"}), 422)
    mark = nurse.submit(path, reason="black_tissue", until=until)

    assert report(black_tissue=True)["level"] == "monitor"
    scan = patient.scan(analysis(grade=0), black_tissue=True)
    assert (scan["risk"]["level"], patient.reasons()) == ("monitor", [])
    assert report(black_tissue=True, spreading_redness=True)["level"] == "immediate"
    ok(nurse.delete(f"/known-findings/{mark['id']}"))
    report(black_tissue=True)
    assert patient.reasons() == ["black_tissue", "spreading_redness"]
