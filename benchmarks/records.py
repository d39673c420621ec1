"""How reads grow with the clinic's size, and with one patient's scans."""

import argparse
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from statistics import median
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Table, insert, select, text

from benchmarks.stacks import STACKS, installation
from solewatch.config import Settings
from solewatch.install import open_clinic
from solewatch.patients import access
from solewatch.tables import metadata
from solewatch.triage.refresh import refresh
from tests.harness import Person, Site, analysis, circle, ok

SCANS_EACH = 20
CASELOAD = 200
TABLES = ("patients", "members", "wounds", "scans", "analyses", "measurements", "alerts")

Rows = dict[Table, list[dict[str, Any]]]


def rows_of(site: Site, patient: Person) -> Rows:
    ids = {UUID(patient.id)}
    found: Rows = {}
    with site.clinic.engine.connect() as connection:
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
        with site.clinic.engine.begin() as connection:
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


def median_ms(person: Person, path: str, repeats: int = 15) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        person.get(path).raise_for_status()
        times.append(time.perf_counter() - start)
    return 1000 * median(times[1:])


def compare(title: str, small: dict[str, float], large: dict[str, float], target: float) -> None:
    print(f"{title}; the target is at most {target}×")
    for name in small:
        ratio = large[name] / small[name]
        print(f"  {name:14} {small[name]:7.1f} ms {large[name]:7.1f} ms {ratio:5.2f}×")


def by_clinic_size(site: Site, patients: int) -> None:
    nurse = site.clinician()
    patient = followed_patient(site, nurse, SCANS_EACH)
    rows = rows_of(site, patient)
    members = metadata.tables["members"]
    rows[members] = [row for row in rows[members] if str(row["user_id"]) == nurse.user_id]
    paths = {
        "history": f"{patient.path}/history",
        "dashboard": f"{patient.path}/dashboard",
        "worklist": "/worklist",
        "review queue": "/review-queue",
        "search": "/patients?q=example",
    }

    def timed_with_more(count: int) -> dict[str, float]:
        others = [UUID(site.clinician().user_id) for _ in range(count // CASELOAD + 1)]
        copy(
            site,
            rows,
            count,
            lambda n, row: row | {"user_id": others[n // CASELOAD]} if "user_id" in row else row,
        )
        with site.clinic.engine.begin() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(text("ANALYZE"))  # as autovacuum would have by now
        return {name: median_ms(nurse, path) for name, path in paths.items()}

    copy(site, rows, CASELOAD - 1, lambda _, row: row)
    small = timed_with_more(patients // 10 - CASELOAD)
    large = timed_with_more(patients - patients // 10)
    compare(f"{patients // 10} and {patients} patients of {SCANS_EACH} scans", small, large, 1.5)


def by_series_length(site: Site) -> None:
    nurse = site.clinician()

    def timed(scans: int) -> dict[str, float]:
        patient = followed_patient(site, nurse, 1)
        everything = rows_of(site, patient)
        rows = {table: everything[table] for table in everything if table.name in TABLES[3:6]}
        photo = site.clinic.blobs.get(str(rows[metadata.tables["scans"]][0]["id"]))

        def earlier(n: int, row: dict[str, Any]) -> dict[str, Any]:
            if not isinstance(row.get("captured_at"), datetime):
                return row
            site.clinic.blobs.put(str(row["id"]), photo)
            return row | {"captured_at": row["captured_at"] - timedelta(days=n + 1)}

        copy(site, rows, scans - 1, earlier)
        start = time.perf_counter()
        with site.clinic.work() as work:
            refresh(work, access.lock(work, UUID(patient.id)).id)
        times = {"triage": 1000 * (time.perf_counter() - start)}
        assert (
            len(ok(nurse.get(f"{patient.path}/history"))["wounds"][0]["trend"]["visits"]) == scans
        )
        for name in ("history?limit=1000", "dashboard", "history.csv", "fhir", "report.pdf"):
            times[name.partition("?")[0]] = median_ms(nurse, f"{patient.path}/{name}", repeats=3)
        return times

    compare("One patient with 100 and 1000 scans", timed(100), timed(1000), 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--patients", type=int, default=10_000)
    options = parser.parse_args()
    with (
        installation(options.stack) as values,
        open_clinic(Settings(_env_file=None, **values)) as clinic,
    ):
        by_series_length(Site(clinic))
        by_clinic_size(Site(clinic), options.patients)


if __name__ == "__main__":
    main()
