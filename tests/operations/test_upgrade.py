"""Records that release 0.2.0 wrote, through its own API, are triaged again by today's rules.

Each patient is named after what happened to them.
"""

import gzip
import json
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import pytest
import sqlalchemy as sa

from solewatch.core.settings import Settings
from solewatch.operations import archive, install, migrations
from testkit.clock import clock_ahead
from tests.operations.helpers import database, opened, waiting_jobs

RELEASED = json.loads(
    gzip.decompress(Path(__file__).with_name("written_by_0.2.0.json.gz").read_bytes())
)
ROWS = {
    name: [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
    for name, table in RELEASED["tables"].items()
}
PATHS = {row["name"]: f"/patients/{row['id']}" for row in ROWS["patients"]}


def stored(table):
    """SQLite keeps an id as 32 hex digits."""
    as_text = [column.name for column in table.c if isinstance(column.type, sa.CHAR)]
    return [
        row | {name: UUID(row[name]).hex for name in as_text if row[name]}
        for row in ROWS[table.name]
    ]


@pytest.fixture(scope="module")
def nurse(new_settings):
    hook = {"webhook_url": "http://127.0.0.1:9/unused", "webhook_secret": "a long shared secret"}
    values = new_settings(migrated=False, **hook)
    with database(values) as engine:
        migrations.upgrade(engine, "0002")
        install.set_up(install.open_store(Settings(_env_file=None, **values)))
        with engine.begin() as connection:
            for table in archive.record_tables(connection):
                if table.name in ROWS:
                    connection.execute(table.insert(), archive.typed(table, stored(table)))
        migrations.upgrade(engine)
    since = datetime.now(UTC) - datetime.fromisoformat(RELEASED["written_at"])
    with clock_ahead(seconds=60 - since.total_seconds()), opened(values) as site:
        (user,) = (it for it in ROWS["users"] if it["role"] == "clinician")
        with clock_ahead(seconds=0):  # tokens expire by the real clock
            nurse = site.log_in(user["username"])
        yield nurse


def wounds(nurse, name):
    return nurse.read(f"{PATHS[name]}/history")["wounds"]


@pytest.mark.parametrize(
    ("name", "level", "reasons"),
    [
        ("unseen", "immediate", ["deep_ulcer_estimate"]),
        ("unseen, healed", "routine", []),
        ("agreed", "immediate", ["deep_ulcer_estimate"]),
        ("disagreed", "monitor", []),
        ("resolved", "monitor", []),
        ("patches erased", "monitor", []),
        ("outline erased", "routine", []),
        ("no pulse", "immediate", ["ischaemia"]),
        ("no pulse, healed", "routine", []),
        ("note", "monitor", ["note_unread"]),
        ("sent twice", "monitor", []),
        ("voided", "routine", []),
        ("known", "prompt", ["pus"]),
    ],
)
def test_each_patient_has_the_level_that_their_record_calls_for(nurse, name, level, reasons):
    alerts = nurse.read(f"{PATHS[name]}/alerts")["items"]
    assert [alert["reason"] for alert in alerts if alert["reason"] != "new_ulcer"] == reasons
    assert nurse.read(f"{PATHS[name]}/dashboard")["risk"]["level"] == level


def test_the_team_is_told_of_each_patient_who_is_urgent_again(nurse):
    calls = [job for job in waiting_jobs(nurse.site.runtime) if job[0] == "call_webhook"]
    urgent = sorted(f"/patients/{job[3]}" for job in calls if job[2] == "urgent_alert")
    assert urgent == sorted(PATHS[name] for name in ("unseen", "agreed", "no pulse"))


def test_a_confirmed_healthy_foot_stays_on_the_chart_only_if_the_wound_did_heal(nurse):
    for name, areas in [("unseen", [2]), ("unseen, healed", [2, 1.5, 0])]:
        visits = wounds(nurse, name)[0]["trend"]["visits"]
        assert [visit["area_cm2"] for visit in visits] == pytest.approx(areas, abs=0.01)


def test_erased_outlines_lose_their_grades_and_a_copy_leaves_the_trend(nurse):
    assert wounds(nurse, "patches erased")[0]["latest_grade"]["grade"] == 1
    (erased,) = nurse.read(f"{PATHS['outline erased']}/history")["unassigned"]
    assert erased["wagner_grade"] is None
    scans = wounds(nurse, "sent twice")[0]["scans"]
    assert [scan["not_in_trend_because"] for scan in scans] == [None, "duplicate"]


def test_an_examination_keeps_its_area_point_and_gets_todays_classes(nurse):
    scores = nurse.read(f"{PATHS['no pulse']}/examinations")[0]["scores"]
    assert (scores["sinbad"]["items"]["area"], scores["ankle_brachial_class"]) == (
        True,
        "incompressible",
    )


def test_every_record_still_opens(nurse):
    for scan in ROWS["scans"]:
        assert nurse.read(f"/scans/{scan['id']}")["note"] == scan["note"]
    for path in PATHS.values():
        for export in ("history.csv", "fhir", "messages", "symptoms"):
            assert nurse.get(f"{path}/{export}").is_success
    alerts = [nurse.read(f"{path}/alerts", resolved_too=True)["items"] for path in PATHS.values()]
    assert {row["id"] for row in ROWS["alerts"]} <= {it["id"] for own in alerts for it in own}
