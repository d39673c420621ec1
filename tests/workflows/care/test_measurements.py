"""Sizes by hand: in the trend, the alerts and every export, and never mixed with photos'."""

import csv
import io

import pypdfium2
import pytest

from testkit.harness import analysis, circle, days_ago, ok, refused


@pytest.fixture
def wound(nurse, patient):
    return nurse.wound(patient)


@pytest.fixture
def measure(nurse, wound):
    def measure(days, area_cm2=None, **sizes):
        path = f"/wounds/{wound}/measurements"
        return nurse.submit(path, measured_at=days_ago(days), area_cm2=area_cm2, **sizes)

    return measure


def history(patient):
    (wound,) = patient.read(f"{patient.path}/history")["wounds"]
    return wound


def alerts(patient):
    return [it for it in patient.reasons() if it not in ("new_ulcer", "photo_overdue")]


def test_a_wound_that_is_only_measured_by_hand_has_a_trend(patient, measure):
    first = measure(28, length_cm=4, width_cm=2, depth_cm=0.4)
    measure(0, length_cm=2, width_cm=1.5)
    assert first["area_cm2"] == pytest.approx(6.283, abs=0.001)
    assert first["area_cm2_range"] == pytest.approx([4.15, 9.5], abs=0.05)
    wound = history(patient)
    assert [it["depth_cm"] for it in wound["measurements"]] == [0.4, None]
    trend = wound["trend"]
    assert (trend["status"], trend["method"], trend["area_reduction_pct"]) == (
        "healing",
        "hand",
        62.5,
    )
    assert trend["four_week"]["passed"]
    assert patient.reasons() == []


def test_growth_alerts_until_the_mistaken_measurement_is_removed(patient, nurse, measure):
    measure(7, 2)
    mistake = measure(0, 5)
    assert alerts(patient) == ["worsening"]
    ok(nurse.delete(f"/measurements/{mistake['id']}"))
    assert (alerts(patient), len(history(patient)["measurements"])) == ([], 1)


@pytest.mark.parametrize("by_hand", [1.2, 7])
def test_a_change_of_method_is_neither_growth_nor_healing(patient, wound, measure, by_hand):
    patient.scan(3, days=14, wound_id=wound)
    measure(7, by_hand)
    patient.scan(3, wound_id=wound)
    measure(0, by_hand)
    trend = history(patient)["trend"]
    assert (trend["status"], trend["area_reduction_pct"]) == ("not_enough_data", 0)
    assert sorted(it["method"] for it in trend["visits"]) == ["hand", "hand", "photo", "photo"]
    assert alerts(patient) == []


def test_a_size_that_no_bias_explains_alerts_and_ends_the_good_news(patient, wound, measure):
    patient.scan(4, days=14, wound_id=wound)
    patient.scan(1, days=7, wound_id=wound)
    assert history(patient)["trend"]["status"] == "healing"
    measure(0, 9)
    assert history(patient)["trend"]["status"] == "not_enough_data"
    assert alerts(patient) == ["sizes_disagree"]


def test_growth_in_photos_stands_until_hand_measurements_show_a_turn(patient, wound, measure):
    measure(30, 9)
    patient.scan(1, days=21, wound_id=wound)
    patient.scan(3, days=14, wound_id=wound)
    measure(7, 4)
    assert (history(patient)["trend"]["status"], alerts(patient)) == ("worsening", ["worsening"])
    measure(0, 2)
    assert history(patient)["trend"]["status"] == "healing"


def test_a_shrinking_wound_that_deepens_alerts(patient, nurse, wound, measure):
    measure(14, 4, depth_cm=0.2)
    measure(7, 3, depth_cm=0.5)
    assert alerts(patient) == []
    scan = nurse.review(patient.scan(2, wound_id=wound), depth_cm=0.9)
    assert (alerts(patient), history(patient)["scans"][0]["depth_cm"]) == (["deeper"], 0.9)
    redrawn = nurse.review(scan, regions=[{"outline": circle(2.2)}])
    assert redrawn["placement"][0]["depth_cm"] == 0.9


def test_an_examinations_area_is_a_measurement_until_it_is_voided(patient, nurse, wound):
    made = nurse.submit(f"{patient.path}/examinations", findings={}, wound_id=wound, area_cm2=2.5)
    (it,) = history(patient)["measurements"]
    assert (it["area_cm2"], it["examination_id"]) == (2.5, made["id"])
    assert history(patient)["trend"]["latest"]["area_cm2"] == 2.5
    ok(nurse.delete(f"/examinations/{made['id']}"))
    assert history(patient)["trend"]["visits"] == []


def test_a_second_click_records_nothing(patient, measure):
    assert measure(0, 2)["id"] == measure(0, 2)["id"]
    assert len(history(patient)["measurements"]) == 1


@pytest.mark.parametrize(
    "sizes",
    [
        {},
        {"length_cm": 2},
        {"depth_cm": 1},
        {"area_cm2": 0},
        {"area_cm2": 0.00001},
        {"length_cm": 0.0001, "width_cm": 2},
        {"length_cm": 2, "width_cm": 1, "area_cm2": 2},
        {"length_cm": 25, "width_cm": 18},
        {"area_cm2": 2, "depth_cm": 15},
    ],
)
def test_half_a_size_or_millimetres_are_refused(nurse, wound, sizes):
    refused(nurse.post(f"/wounds/{wound}/measurements", json=sizes), 422, "invalid_input")


def test_a_closed_wound_takes_only_older_measurements(nurse, wound, measure):
    ok(nurse.patch(f"/wounds/{wound}", json={"status": "healed", "status_at": days_ago(3)}))
    measure(10, 1)
    refused(nurse.post(f"/wounds/{wound}/measurements", json={"area_cm2": 1}), 409, "wound_closed")


def test_two_visits_with_no_size_are_on_the_worklist_until_one_has(patient, wound, measure):
    for days, expected in [(14, []), (7, ["unmeasured"])]:
        patient.scan(analysis(circle(2), scaled=False), days=days, wound_id=wound)
        assert alerts(patient) == expected
    measure(0, 2)
    assert alerts(patient) == []


def test_every_export_has_it(patient, nurse, wound, measure):
    patient.scan(5, days=7, wound_id=wound)
    measure(3, length_cm=3, width_cm=2, depth_cm=0.7)

    text = nurse.get(f"{patient.path}/history.csv").content.decode("utf-8-sig")
    _, row = csv.DictReader(io.StringIO(text))
    shown = [row[name] for name in ("method", "area_cm2", "depth_cm", "wound_id", "scan_id")]
    assert shown == ["hand", "4.7124", "0.7", wound, ""]

    resources = [it["resource"] for it in nurse.read(f"{patient.path}/fhir")["entry"]]
    quantities = {
        (it["code"]["coding"][0]["code"], it["valueQuantity"]["value"])
        for it in resources
        if "valueQuantity" in it
    }
    assert {("89260-4", 4.7124), ("39126-8", 3), ("39125-0", 2), ("39127-6", 0.7)} <= quantities

    pages = pypdfium2.PdfDocument(nurse.get(f"{patient.path}/report.pdf").content)
    words = " ".join(" ".join(it.get_textpage().get_text_range() for it in pages).split())
    assert "4.71 cm², by hand" in words
    assert "0.7 cm deep" in words


def test_far_larger_by_hand_stands_when_it_is_measured_again(patient, wound, measure):
    patient.scan(1, days=7, wound_id=wound)
    measure(1, 9)
    measure(0, 10)
    assert alerts(patient) == ["sizes_disagree"]


def test_assumed_photos_do_not_cancel_growth_by_hand(patient, measure):
    measure(21, 2)
    for days, area in [(7, 5), (1, 3.2)]:
        assert patient.scan(area, days=days)["wound_assumed"]
    measure(14, 5)
    assert (history(patient)["trend"]["status"], alerts(patient)) == ("worsening", ["worsening"])


def test_a_failed_check_stands_until_the_other_method_has_halved(patient, wound, measure):
    measure(35, 4)
    measure(7, 4)
    for days, area, status in [(6, 4, "stalled"), (3, 2.8, "stalled"), (0, 1.9, "healing")]:
        patient.scan(area, days=days, wound_id=wound)
        assert history(patient)["trend"]["status"] == status


@pytest.mark.parametrize(
    ("series", "slip"),
    [
        ([(28, 75)], (0, 2.4)),
        ([(35, 2), (7, 2)], (365, 5)),
        ([(7, 2), (0, 4)], (0, 1.5)),
    ],
)
def test_a_slip_that_would_be_good_news_is_asked_about(
    patient, nurse, wound, measure, series, slip
):
    for it in series:
        measure(*it)
    before = history(patient)["trend"], alerts(patient)
    body = {"measured_at": days_ago(slip[0]), "area_cm2": slip[1]}
    refused(nurse.post(f"/wounds/{wound}/measurements", json=body), 409, "size_doubtful")
    assert (history(patient)["trend"], alerts(patient)) == before
    measure(*slip, confirmed=True)


def test_an_examinations_area_reopens_a_closed_wound(patient, nurse, wound):
    ok(nurse.patch(f"/wounds/{wound}", json={"status": "healed", "status_at": days_ago(3)}))
    nurse.submit(f"{patient.path}/examinations", findings={}, wound_id=wound, area_cm2=3)
    assert history(patient)["status"] == "recurred"
