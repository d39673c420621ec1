"""A typed scale that cannot be right stays out of the trend until someone has looked."""

import pytest

from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.notes import note
from solewatch.analysis.photo import decode
from solewatch.analysis.scale import MarkerScale, ReferenceScale
from solewatch.cli.demo.drawing import PX_PER_MM, foot_photo
from testkit.harness import analysis, circle, ok, refused


def ruler(length_mm):
    """The harness's photos have 50 mm between these points."""
    return {"start": [100, 100], "end": [600, 100], "length_mm": length_mm}


def visits(patient):
    (wound,) = patient.read(f"{patient.path}/history")["wounds"]
    return [round(it["area_cm2"], 2) for it in wound["trend"]["visits"]]


def codes(scan):
    return [it["code"] for it in scan["analysis"]["quality"]]


@pytest.fixture
def unscaled(patient, nurse):
    return patient.scan(analysis(circle(2.87), scaled=False), wound_id=nurse.wound(patient))


def test_500_typed_for_50_waits_for_a_correction(patient, nurse, unscaled):
    scan = nurse.review(unscaled, scale=ruler(500))
    assert (scan["scale_doubtful"], codes(scan), visits(patient)) == (
        True,
        ["scale_impossible"],
        [],
    )
    alerts = nurse.read(f"{patient.path}/alerts")["items"]
    (alert,) = (it for it in alerts if it["reason"] == "scale_doubtful")
    refused(nurse.post(f"/alerts/{alert['id']}/resolve"), 409, "needs_correction")
    assert nurse.review(scan)["scale_doubtful"]

    scan = nurse.review(scan, scale=ruler(50))
    assert (scan["scale_doubtful"], codes(scan), visits(patient)) == (False, [], [2.87])
    assert "scale_doubtful" not in patient.reasons()


def test_a_scale_that_contradicts_the_marker_needs_a_clinicians_yes(patient, nurse):
    scan = nurse.review(patient.scan(2), scale=ruler(25))
    assert (codes(scan), visits(patient)) == (["scale_disagrees"], [])
    assert nurse.review(scan, scale=ruler(26))["scale_doubtful"]
    nurse.review(scan, scale=ruler(25), scale_confirmed=True)
    nurse.review(scan, regions=[{"outline": circle(2.4)}])
    assert visits(patient) == [0.6]


def test_a_slip_that_would_read_as_healing_is_doubted_and_the_patient_can_mend_it(
    patient, unscaled
):
    patient.scan(3, days=7, wound_id=unscaled["wound_id"])
    path = f"/scans/{unscaled['id']}/scale"
    assert ok(patient.put(path, json=ruler(20)))["risk"]["level"] == "prompt"
    assert visits(patient) == [3]
    ok(patient.put(path, json=ruler(50)))
    assert visits(patient) == [3, 2.87]


def test_it_is_checked_again_when_the_photo_joins_a_wound(patient, nurse):
    wound_id = patient.scan(3, days=7)["wound_id"]
    scan = patient.scan(analysis(circle(3), scaled=False), wound_unsure=True)
    ok(patient.put(f"/scans/{scan['id']}/scale", json=ruler(20)))
    assert ok(patient.patch(f"/scans/{scan['id']}", json={"wound_id": wound_id}))["scale_doubtful"]


def test_real_growth_is_not_doubted(patient, unscaled):
    patient.scan(0.5, days=7, wound_id=unscaled["wound_id"])
    ok(patient.put(f"/scans/{unscaled['id']}/scale", json=ruler(50)))
    assert "worsening" in patient.reasons()


@pytest.mark.parametrize(
    ("typed_mm", "clinics_marker_mm", "disagrees"),
    [(100, 20, False), (10, 20, True), (100, 40, True), (200, 40, False)],
)
def test_the_analysis_compares_a_typed_scale_with_the_marker(
    typed_mm, clinics_marker_mm, disagrees
):
    typed = ReferenceScale(start=(10, 10), end=(10 + 100 * PX_PER_MM, 10), length_mm=typed_mm)
    marker = MarkerScale(side_mm=clinics_marker_mm)
    found = Analyzer.load().analyze_photo(decode(foot_photo(3)), typed, marker)
    assert ("scale_disagrees" in [it.code for it in found.quality]) == disagrees


def test_the_doubt_follows_the_record_whichever_way_it_changes(patient, nurse, unscaled):
    wound_id = unscaled["wound_id"]
    older = patient.scan(analysis(circle(3), scaled=False), days=28, wound_id=wound_id)
    nurse.review(older, scale=ruler(200))
    nurse.review(unscaled, scale=ruler(50))
    assert len(visits(patient)) == 1
    nurse.review(older, scale=ruler(50))
    assert (visits(patient), "scale_doubtful" in patient.reasons()) == ([3, 2.87], False)


def test_a_redrawn_outline_is_checked_again(patient, nurse):
    scan = patient.scan(analysis(circle(0.3), scaled=False))
    assert not nurse.review(scan, scale=ruler(500))["scale_doubtful"]
    assert nurse.review(scan, regions=[{"outline": circle(2.87)}])["scale_doubtful"]


def test_a_card_that_hides_part_of_the_wound_does_not_read_as_healing(patient):
    wound_id = patient.scan(2.5, days=7)["wound_id"]
    covered = analysis(circle(1.5)).model_copy(update={"quality": [note("marker_touches_wound")]})
    assert patient.scan(covered, wound_id=wound_id)["scale_doubtful"]
    assert visits(patient) == [2.5]
