import copy
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from testkit.harness import analysis, circle, days_ago, ok
from testkit.needs import need

HERE = Path(__file__).parent
# The validator does not follow references within a bundle, so a test below does.
UNFOLLOWED = re.compile(r'warning: \S+ Invalid reference: got "urn:uuid:')


@pytest.fixture(scope="session")
def validate():
    """Gives the errors and warnings that `@medplum/core` finds in each bundle."""
    found = shutil.which("node") and (HERE / "node_modules").is_dir()
    need(found, "the FHIR validator: run `npm install` in tests/workflows/exports")

    def run(*bundles):
        command, given = ["node", HERE / "validate.js"], json.dumps(bundles)
        found = json.loads(subprocess.check_output(command, input=given, text=True))
        return [[issue for issue in issues if not UNFOLLOWED.match(issue)] for issues in found]

    return run


def bundle_of(patient):
    return patient.read(f"{patient.path}/fhir")


def resources(bundle, kind, code=None):
    found = [it["resource"] for it in bundle["entry"] if it["resource"]["resourceType"] == kind]
    return [it for it in found if code is None or code_of(it["code"]) == code]


def code_of(concept):
    return concept["coding"][0]["code"]


def test_the_validator_accepts_our_bundles_and_rejects_broken_ones(site, full, nurse, validate):
    toe = full.wound(side="right", site="toe")
    ok(nurse.patch(f"/wounds/{toe}", json={"status": "healed", "onset": "2024-05-06"}))
    nurse.submit(f"{full.path}/examinations", findings={})
    unplaced = site.patient()
    unplaced.scan(1, days=1)
    unplaced.scan(analysis(circle(1, x=200), circle(2, x=1000)))
    good = bundle_of(full)

    def broken(kind, **changes):
        bundle = copy.deepcopy(good)
        resources(bundle, kind)[0].update(changes)
        return json.loads(json.dumps(bundle).replace('"status": null, ', ""))

    *accepted, no_status, bad_date, unknown, contradictory = validate(
        good,
        bundle_of(unplaced),
        bundle_of(site.patient()),
        broken("Observation", status=None),
        broken("Patient", birthDate="2 April"),
        broken("Condition", severityScore=2),
        broken("Observation", dataAbsentReason={"text": "Beside a value"}),
    )
    assert accepted == [[], [], []]
    assert "status: Missing required property" in no_status[0]
    assert "birthDate: Invalid date format" in bad_date[0]
    assert "severityScore" in unknown[0]
    assert "obs-6" in contradictory[0]


def test_references_resolve_local_codes_are_defined_and_ids_are_stable(full):
    bundle = bundle_of(full)
    urls = [entry["fullUrl"] for entry in bundle["entry"]]
    assert len(set(urls)) == len(urls)
    assert urls == [entry["fullUrl"] for entry in bundle_of(full)["entry"]]
    text = json.dumps(bundle)
    assert set(re.findall(r'"reference": "(.*?)"', text)) == {
        f"urn:uuid:{full.id}",
        f"urn:uuid:{full.heel}",
    }
    (system,) = resources(bundle, "CodeSystem")
    used = set(re.findall(rf'"system": "{system["url"]}", "code": "(.*?)"', text))
    assert {"wagner", "sinbad"} < used < {concept["code"] for concept in system["concept"]}


def test_measurements_point_to_their_wound_and_are_preliminary_until_reviewed(full):
    bundle = bundle_of(full)
    (wound,) = resources(bundle, "Condition", "371087003")
    assert (code_of(wound["bodySite"][0]), code_of(wound["clinicalStatus"])) == (
        "22335008",
        "active",
    )

    first, second, unscaled, _ = areas = resources(bundle, "Observation", "89260-4")
    assert [area["status"] for area in areas] == ["final", *3 * ["preliminary"]]
    assert all(area["focus"] == [{"reference": f"urn:uuid:{full.heel}"}] for area in areas)
    assert first["valueQuantity"]["value"] == pytest.approx(4, rel=0.01)
    assert (first["valueQuantity"]["code"], second["effectiveDateTime"][:10]) == (
        "cm2",
        days_ago(14)[:10],
    )
    assert "valueQuantity" not in unscaled
    assert code_of(unscaled["dataAbsentReason"]) == "unknown"
    for code in ("39126-8", "39125-0"):  # a circle of 4 cm² is 2.26 cm across
        across = resources(bundle, "Observation", code)[0]["valueQuantity"]
        assert (across["value"], across["code"]) == (pytest.approx(2.26, abs=0.02), "cm")

    shares = {
        code_of(it["valueCodeableConcept"]): it["component"][0]["valueQuantity"]["value"]
        for it in resources(bundle, "Observation", "72371-8")
    }
    assert shares == {"225541009": 70, "449745003": 30}
    (debridement,) = resources(bundle, "Procedure", "treatment-debridement")
    assert debridement["reasonReference"] == first["focus"]


def test_a_grade_names_its_source_and_an_incomplete_score_is_a_range(full):
    bundle = bundle_of(full)
    reviewed, *_, deep, examined = resources(bundle, "Observation", "wagner")
    assert [
        (code_of(it["valueCodeableConcept"]), code_of(it["method"])) for it in (reviewed, deep)
    ] == [
        ("wagner-2", "graded-clinician"),
        ("wagner-3-or-worse", "graded-model"),
    ]
    assert [examined["valueRange"][end]["value"] for end in ("low", "high")] == [2, 5]
    (risk,) = resources(bundle, "RiskAssessment")
    assert code_of(risk["prediction"][0]["qualitativeRisk"]) == "risk-immediate"


def test_vital_signs(full):
    bundle = bundle_of(full)
    for code, value, unit in [
        ("8302-2", 160, "cm"),
        ("29463-7", 64, "kg"),
        ("39156-5", 25, "kg/m2"),
    ]:
        (sign,) = resources(bundle, "Observation", code)
        assert (sign["valueQuantity"]["value"], sign["valueQuantity"]["code"]) == (value, unit)
        assert code_of(sign["category"][0]) == "vital-signs"
