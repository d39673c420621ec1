"""How reads grow with the clinic's size, and with one patient's scans, on real servers."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID, uuid4

import httpx2
from sqlalchemy import Table, insert, select, text

from benchmarks.timing import Job, medians_ms
from solewatch.records.tables import metadata
from testkit.harness import CALM, Person, Site, analysis, circle, ok
from testkit.processes import Running
from testkit.stacks import STACKS, Installation, installation
from testkit.tabs import login_cookie

SCANS_EACH = 20
CASELOAD = 200
TABLES = ("patients", "members", "wounds", "scans", "analyses", "measurements", "alerts")

Rows = dict[Table, list[dict[str, Any]]]


def rows_of(site: Site, patient: Person) -> Rows:
    ids = {UUID(patient.id)}
    found: Rows = {}
    with site.runtime.engine.connect() as connection:
        for table in (metadata.tables[name] for name in TABLES):
            owner = next(table.c[key] for key in ("patient_id", "scan_id", "id") if key in table.c)
            rows = connection.execute(select(table).where(owner.in_(ids))).mappings()
            found[table] = [dict(row) for row in rows]
            ids |= {row["id"] for row in found[table] if "id" in row}
    return found


def copy(site: Site, rows: Rows, times: int, change: Callable[[int, dict[str, Any]], dict]) -> None:
    """Inserts the rows so many times over, under new ids."""
    old_ids = [row["id"] for table in rows.values() for row in table if "id" in row]
    for start in range(0, times, 200):
        copies = {n: {id: uuid4() for id in old_ids} for n in range(start, min(times, start + 200))}
        with site.runtime.engine.begin() as connection:
            for table, originals in rows.items():
                values = [
                    change(n, {k: new.get(v, v) if type(v) is UUID else v for k, v in row.items()})
                    for n, new in copies.items()
                    for row in originals
                ]
                connection.execute(insert(table), values)


def followed_patient(site: Site, nurse: Person, scans: int) -> Person:
    patient = site.patient(nurse)
    for days in range(scans, 0, -1):
        patient.scan(analysis(circle(2, points=40)), days)
    return patient


def add_long_series(site: Site, nurse: Person, scans: int) -> Person:
    patient = followed_patient(site, nurse, 1)
    everything = rows_of(site, patient)
    rows = {table: everything[table] for table in everything if table.name in TABLES[3:6]}
    photo = site.runtime.blobs.get(str(rows[metadata.tables["scans"]][0]["id"]))

    def earlier(n: int, row: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(row.get("captured_at"), datetime):
            return row
        site.runtime.blobs.put(str(row["id"]), photo)
        return row | {"captured_at": row["captured_at"] - timedelta(days=n + 1), "sha256": str(n)}

    copy(site, rows, scans - 1, earlier)
    (wound,) = ok(nurse.get(f"{patient.path}/history"))["wounds"]
    assert len(wound["trend"]["visits"]) == scans
    return patient


def add_patients(site: Site, nurse: Person, count: int) -> Person:
    """Gives one of the nurse's, who has `CASELOAD` of them. Other clinicians have the rest."""
    patient = followed_patient(site, nurse, SCANS_EACH)
    rows = rows_of(site, patient)
    members = metadata.tables["members"]
    rows[members] = [row for row in rows[members] if str(row["user_id"]) == nurse.user_id]
    staff = [nurse, *(site.clinician() for _ in range(count // CASELOAD))]

    def followed(n: int, row: dict[str, Any]) -> dict[str, Any]:
        clinician = staff[(n + 1) % (count // CASELOAD)]  # so that each one's rows lie scattered
        return row | {"user_id": UUID(clinician.user_id)} if "user_id" in row else row

    copy(site, rows, count - 1, followed)
    with site.runtime.engine.begin() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("ANALYZE"))  # as autovacuum would have by now
    return patient


@contextmanager
def served(installed: Installation, nurse: Person) -> Iterator[httpx2.Client]:
    headers, cookies = nurse.headers, {"solewatch_login": login_cookie(nurse)}
    with (
        Running(installed.settings, "serve", "--port", 0, "--no-worker") as server,
        httpx2.Client(base_url=server.url, headers=headers, cookies=cookies, timeout=600) as client,
    ):
        yield client


def reading(client: httpx2.Client, patient: Person, path: str) -> Job:
    return lambda: client.get(path.format(patient.path)).raise_for_status()


def compare(name: str, rounds: int, small: Job, large: Job) -> None:
    small_ms, large_ms = medians_ms(rounds, small, large)
    print(f"  {name:14} {small_ms:7.1f} ms {large_ms:7.1f} ms {large_ms / small_ms:5.2f}×")


def by_series_length(client: httpx2.Client, short: Person, long: Person) -> None:
    def triage(patient: Person) -> None:
        client.post(f"{patient.path}/symptoms", json=CALM).raise_for_status()

    print("One patient with 100 and 1000 scans; the target is at most 10×")
    compare("triage", 7, partial(triage, short), partial(triage, long))
    for name, path in {
        "history": "{}/history?limit=1000",
        "history page": "/app{}/history",
        "dashboard": "{}/dashboard",
        "CSV": "{}/history.csv",
        "FHIR": "{}/fhir",
        "PDF": "{}/report.pdf",
    }.items():
        compare(name, 7, reading(client, short, path), reading(client, long, path))


def by_clinic_size(small: Callable[[str], Job], large: Callable[[str], Job]) -> None:
    for name, path in {
        "history": "{}/history",
        "dashboard": "{}/dashboard",
        "worklist": "/worklist",
        "review queue": "/review-queue",
        "search": "/patients?q=example",
    }.items():
        compare(name, 40, small(path), large(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--patients", type=int, default=10_000, help="2000 or more")
    options = parser.parse_args()
    sizes = options.patients // 10, options.patients
    with installation(options.stack) as small, installation(options.stack) as large:
        nurse, other_nurse = small.site.clinician(), large.site.clinician()
        patient = add_patients(small.site, nurse, sizes[0])
        other_patient = add_patients(large.site, other_nurse, sizes[1])
        with served(small, nurse) as client, served(large, other_nurse) as other_client:
            print(f"{sizes[0]} and {sizes[1]} patients of {SCANS_EACH} scans; target at most 1.5×")
            by_clinic_size(
                partial(reading, client, patient), partial(reading, other_client, other_patient)
            )
            by_series_length(client, *(add_long_series(small.site, nurse, n) for n in (100, 1000)))


if __name__ == "__main__":
    main()
