import pytest

from testkit.harness import analysis, circle, days_ago, ok, refused

TWO_ULCERS = analysis(circle(3, x=250), circle(1, x=950))


def areas(patient):
    history = patient.read(f"{patient.path}/history")
    curves = [[s["area_cm2"] for s in w["scans"] if s["in_trend"]] for w in history["wounds"]]
    return curves, [scan["id"] for scan in history["unassigned"]]


def test_the_first_wound_is_opened_and_the_next_photo_is_assumed_to_show_it(patient):
    assert patient.scan(analysis(grade=0), days=9)["wound_id"] is None
    first, second = patient.scan(4, days=7), patient.scan(3)
    assert (first["wound_assumed"], second["wound_assumed"]) == (False, True)
    assert first["wound_id"] == second["wound_id"]
    assert patient.read(f"/wounds/{first['wound_id']}")["side"] is None, "unknown, not guessed"


def test_with_two_open_wounds_a_photo_waits_to_be_placed(patient, nurse):
    patient.wound()
    toe = patient.wound(site="toe")
    scan = patient.scan(2)
    assert areas(patient) == ([[], []], [scan["id"]])
    assert "unplaced" in scan["risk"]["reasons"]

    ok(patient.patch(f"/scans/{scan['id']}", json={"wound_id": toe}))
    assert areas(patient) == ([[], [2]], [])
    assert "unplaced" in patient.reasons(), "only a clinician ends an alert"
    nurse.review(scan)
    assert "unplaced" not in patient.reasons()


@pytest.mark.parametrize("named", [False, True])
def test_two_ulcers_in_one_photo_never_share_a_curve_silently(patient, named):
    heel = patient.wound()
    scan = patient.scan(TWO_ULCERS, wound_id=heel if named else None)
    path = f"/scans/{scan['id']}"
    assert areas(patient) == ([[]], [scan["id"]])

    ok(patient.patch(path, json={"regions": [{"id": 1, "wound_id": heel}]}))
    assert areas(patient) == ([[3]], [scan["id"]])
    toe = patient.wound(site="toe")
    placed = ok(patient.patch(path, json={"regions": [{"id": 2, "wound_id": toe}]}))
    assert (areas(patient), placed["wound_id"]) == (([[3], [1]], []), None)

    ruler = {"start": [0, 0], "end": [200, 0], "length_mm": 16}
    ok(patient.put(f"{path}/scale", json=ruler))
    assert areas(patient) == ([[1.92], [0.64]], []), "each region keeps its wound"


def test_islands_of_one_ulcer_are_added_up(patient):
    patient.scan(analysis(circle(3, x=500), circle(0.5, x=660)))
    assert areas(patient) == ([[3.5]], [])


def test_an_assumed_wound_whose_area_jumps_waits_unless_it_was_named(patient):
    wound_id = patient.scan(1, days=3)["wound_id"]
    jumped = patient.scan(9, days=2)
    assert (jumped["wound_id"], jumped["risk"]["level"]) == (None, "prompt")
    patient.scan(9, days=1, wound_id=wound_id)
    assert areas(patient) == ([[1, 9]], [jumped["id"]])


def test_a_scale_set_later_is_checked_for_a_jump_too(patient):
    patient.scan(1, days=3)
    scan = patient.scan(analysis(circle(9), scaled=False))
    ruler = {"start": [0, 0], "end": [100, 0], "length_mm": 10}
    assert scan["wound_assumed"]
    assert ok(patient.put(f"/scans/{scan['id']}/scale", json=ruler))["wound_id"] is None


def test_a_wound_that_runs_out_of_the_frame_has_no_area_in_the_history(patient):
    scan = patient.scan(analysis([[0, 300], [200, 300], [200, 500], [0, 500]]))
    (entry,) = patient.read(f"{patient.path}/history")["wounds"][0]["scans"]
    assert (entry["area_cm2"], entry["not_in_trend_because"]) == (None, "cut_off")
    assert "area_not_measured" in scan["risk"]["reasons"]


def test_after_healing_a_new_photo_is_not_assumed_to_be_the_old_wound(patient, nurse):
    wound_id = patient.scan(2, days=60)["wound_id"]
    ok(nurse.patch(f"/wounds/{wound_id}", json={"status": "healed", "status_at": days_ago(30)}))
    scan = patient.scan(1, days=1)
    assert patient.reasons() == ["new_ulcer", "unplaced"]

    ok(nurse.patch(f"/scans/{scan['id']}", json={"wound_id": wound_id}))
    (wound,) = patient.read(f"{patient.path}/history")["wounds"]
    assert (wound["status"], patient.reasons()) == ("recurred", ["recurrence"])
    assert wound["trend"]["baseline"]["area_cm2"] == 1, "a new episode starts a new trend"

    nurse.submit(f"/scans/{scan['id']}/void", reason="The other foot")
    assert (patient.read(f"/wounds/{wound_id}")["status"], patient.reasons()) == ("healed", [])


def test_another_patients_wound_or_an_unknown_region_is_refused(site, patient):
    path, theirs = f"/scans/{patient.scan(2)['id']}", site.patient().wound()
    refused(patient.patch(path, json={"wound_id": theirs}), 404)
    refused(patient.patch(path, json={"regions": [{"id": 1, "wound_id": theirs}]}), 404)
    refused(patient.patch(path, json={"regions": [{"id": 7, "wound_id": None}]}), 422)
    refused(patient.patch(path, json={}), 422)
