import csv
import io

import pytest

from solewatch.workflows.exports.spreadsheet import as_text
from testkit.harness import analysis, circle, ok


def rows_of(patient):
    content = patient.get(f"{patient.path}/history.csv").content
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def cells(row, *names):
    return [row[name] for name in names]


def test_each_scan_is_a_row_and_unknown_is_empty(full):
    first, _, unscaled, deep = rows_of(full)
    assert [row["scan_id"] for row in rows_of(full)] == [scan["id"] for scan in full.scans]
    assert float(first["area_low_cm2"]) < float(first["area_cm2"]) < float(first["area_high_cm2"])
    assert float(first["area_cm2"]) == pytest.approx(4, rel=0.01)
    assert cells(first, "side", "site", "wound_id") == ["left", "heel", full.heel]
    assert cells(first, "wagner", "wagner_source", "reviewed") == ["2", "clinician", "true"]
    assert cells(deep, "wagner", "wagner_grade", "wagner_source") == ["3 or worse", "3", "model"]
    assert cells(unscaled, "area_cm2", "area_low_cm2", "length_cm") == ["", "", ""]
    assert cells(unscaled, "in_trend", "not_in_trend_because") == ["false", "no_scale"]


def test_unassigned_scans_are_in_and_voided_ones_are_out(patient, nurse):
    unplaced = patient.scan(analysis(circle(1, x=200), circle(2, x=1000)), days=2)
    voided = patient.scan(analysis(grade=0), days=1)
    nurse.submit(f"/scans/{voided['id']}/void", reason="A hand")
    queued = ok(patient.upload())

    first, second = rows_of(patient)
    assert cells(first, "scan_id", "wound_id", "wound_status") == [unplaced["id"], "", "unassigned"]
    assert cells(second, "scan_id", "status", "area_cm2", "wagner") == [
        queued["id"],
        "queued",
        "",
        "",
    ]


def test_typed_text_arrives_whole_and_the_day_is_the_clinics(new_site):
    patient = new_site(timezone="Asia/Tokyo").patient()
    patient.submit(f"{patient.path}/wounds", side="left", site="toe", label="=1+1")
    note = 'かかと, "πόνος"\nكعب'
    patient.scan(1, captured_at="2025-03-01T20:30:00Z", note=note)

    (row,) = rows_of(patient)
    assert cells(row, "label", "note") == ["'=1+1", note]
    assert cells(row, "date", "time") == ["2025-03-02", "05:30"]
    assert row["captured_at"] == "2025-03-02T05:30:00+09:00"


@pytest.mark.parametrize(
    "typed",
    [
        "=A1",
        "+A1",
        "-A1",
        "@SUM(A1)",
        " =A1",
        "\uff1dA1",
        "007",
        "1-2",
        "3/4",
        "1e5",
        "Mar 1",
        "TRUE",
    ],
)
def test_what_a_spreadsheet_would_run_or_convert_is_marked_as_text(typed):
    assert as_text(typed) == f"'{typed}"


def test_no_formula_starts_under_another_separator_either():
    assert as_text('a;=A1\t+A1\n@A1;"=A1') == "a;'=A1\t'+A1\n'@A1;'\"=A1"


@pytest.mark.parametrize("typed", ["2nd toe", "heel - outer", "a=b", "May", "踵", "O'Neil"])
def test_plain_text_is_left_alone(typed):
    assert as_text(typed) == typed
