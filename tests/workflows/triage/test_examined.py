"""What an examination raises."""

import pytest

from testkit.harness import days_ago, ok

SEPTIC = {"temperature_c": 35, "pulse_per_min": 130, "breaths_per_min": 30}


def examine(nurse, patient, days=0, **fields):
    about = {name: fields.pop(name) for name in ("wound_id", "area_cm2") if name in fields}
    when = {"examined_at": days_ago(days)} if days else {}
    return nurse.submit(f"{patient.path}/examinations", findings=fields, **about, **when)


def resolve_all(nurse, patient):
    for alert in nurse.read(f"{patient.path}/alerts")["items"]:
        nurse.submit(f"/alerts/{alert['id']}/resolve")


@pytest.mark.parametrize(
    ("findings", "reasons"),
    [
        ({"depth": "superficial", "reduced_blood_flow": True}, ["ischaemia"]),
        ({"depth": "bone", "ankle_brachial_index": 0.5}, ["ischaemia", "reaches_bone"]),
        (SEPTIC, ["sepsis_signs"]),
    ],
)
def test_ischaemia_or_sepsis_with_an_ulcer_is_urgent_until_it_is_resolved(
    patient, nurse, findings, reasons
):
    wound_id = nurse.wound(patient)
    examine(nurse, patient, **findings)
    assert patient.reasons() == reasons
    examine(nurse, patient, depth="superficial", reduced_blood_flow=False, pulse_per_min=70)
    ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "healed"}))
    assert patient.read(f"{patient.path}/dashboard")["risk"]["level"] == "immediate"


def test_poor_blood_flow_becomes_urgent_when_an_ulcer_appears(patient, nurse):
    examine(nurse, patient, days=20, depth="intact", ankle_brachial_index=0.6)
    assert patient.reasons() == []
    assert patient.scan(2)["risk"]["reasons"][0] == "ischaemia"
    assert nurse.read("/worklist")["items"][0]["unacknowledged"] == 2


def test_known_ischaemia_alerts_again_when_it_is_worse(patient, nurse):
    wound = {"wound_id": nurse.wound(patient), "depth": "superficial"}
    examine(nurse, patient, ankle_brachial_index=0.8, **wound)
    nurse.submit(f"{patient.path}/known-findings", reason="ischaemia", until=days_ago(-30)[:10])
    for index, reasons in [(0.75, []), (0.6, ["ischaemia"]), (0.4, ["severe_ischaemia"])]:
        resolve_all(nurse, patient)
        examine(nurse, patient, ankle_brachial_index=index, **wound)
        assert patient.reasons() == reasons


def test_a_deeper_ulcer_than_at_the_last_examination_alerts(patient, nurse):
    first = examine(nurse, patient, days=7, depth="superficial", area_cm2=2)
    examine(nurse, patient, depth="bone", area_cm2=9, wound_id=first["wound_id"])
    assert patient.reasons() == ["higher_grade", "reaches_bone", "worsening"]


@pytest.mark.parametrize("photo_days", [0, 3])
def test_the_latest_grade_is_from_any_source(patient, nurse, photo_days):
    wound_id = patient.scan(2, days=photo_days)["wound_id"]
    examine(nurse, patient, wound_id=wound_id, gangrene="partial")
    for summary in ("history", "dashboard"):
        (wound,) = patient.read(f"{patient.path}/{summary}")["wounds"]
        assert (wound["latest_grade"]["grade"], wound["latest_grade"]["source"]) == (
            4,
            "examination",
        )


def test_sinbad_follows_a_corrected_site_or_area(patient, nurse):
    def points():
        return [
            (it["scores"]["sinbad"]["items"]["site"], it["scores"]["sinbad"]["items"]["area"])
            for it in nurse.read(f"{patient.path}/examinations")
        ]

    wound_id = nurse.wound(patient, site="heel")
    scan = patient.scan(2, wound_id=wound_id)
    examine(nurse, patient, wound_id=wound_id, depth="superficial")
    examine(nurse, patient, days=3, wound_id=wound_id, depth="superficial", area_cm2=3)
    assert points() == [(True, True), (True, True)]
    ok(nurse.patch(f"/wounds/{wound_id}", json={"site": "toe"}))
    nurse.review(
        scan, scale={"start": [0, 0], "end": [200, 0], "length_mm": 10}, scale_confirmed=True
    )
    assert points() == [(False, True), (False, False)]


@pytest.mark.parametrize(("estimate", "latest"), [(1, "examination"), (3, "model")])
def test_an_examination_stands_for_its_day_unless_a_later_photo_looks_worse(
    patient, nurse, estimate, latest
):
    wound_id = examine(nurse, patient, depth="tendon")["wound_id"]
    patient.scan(2, grade=estimate, wound_id=wound_id, captured_at=None)
    (wound,) = patient.read(f"{patient.path}/dashboard")["wounds"]
    assert wound["latest_grade"]["source"] == latest
