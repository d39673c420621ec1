"""One scan, as its reader sees it."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from uuid import UUID

from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from solewatch.accounts import service as accounts
from solewatch.clinic import Actor, Call, Clinic, Work
from solewatch.clinical.sightings import Sighting
from solewatch.history.schemas import AnalysisVersion, Failure, PlacedRegion, ScanView
from solewatch.patients import access
from solewatch.scans import reading, results
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage import risk, symptoms


def get(call: Call, scan_id: UUID) -> ScanView:
    return describe(call, access.read_row(call, Scan, scan_id, "scan.read"))


async def get_when_finished(clinic: Clinic, actor: Actor, scan_id: UUID, wait_s: float) -> ScanView:
    """Holds no thread and no connection while it waits."""

    def must_wait() -> bool:
        with clinic.call(actor) as call:
            return access.check_row(call, Scan, scan_id).status in UNFINISHED

    def read() -> ScanView:
        with clinic.call(actor) as call:
            return get(call, scan_id)

    if wait_s:
        with clinic.scan_finished.listening(scan_id, partial(_unfinished, clinic)) as rung:
            if await run_in_threadpool(must_wait):
                with suppress(TimeoutError):
                    await asyncio.wait_for(rung.wait(), wait_s)
    return await run_in_threadpool(read)


def _unfinished(clinic: Clinic, scan_ids: Collection[UUID]) -> Collection[UUID]:
    # The status is no condition, or SQLite would walk the whole queue by its index.
    with clinic.engine.connect() as connection:
        found = connection.execute(select(Scan.id, Scan.status).where(Scan.id.in_(scan_ids)))
        return [scan_id for scan_id, status in found if status in UNFINISHED]


def describe(work: Work, scan: Scan) -> ScanView:
    stored, regions = results.standing(work, scan), reading.measurements_of(work, scan)
    flags = symptoms.merged(symptoms.of_scan(work, scan))
    case = reading.case_of(work, scan.patient_id, only=scan)
    ((as_read, outlines),) = case.record.scans
    return ScanView.of(
        scan,
        placement=[PlacedRegion.of(row) for row in regions],
        red_flags=flags,
        failure=scan.failure_code and Failure(code=scan.failure_code, message=scan.failure_message),
        analysis=stored and results.parsed(stored),
        outline_source=stored and stored.outline_source,
        grade=case.grade_of(Sighting(as_read, scan.wound_id, outlines)),
        wound_closed=scan.found_closed,
        findings=scan.reasons,
        risk=risk.of_scan(work, scan, regions, flags),
        reviewed_by=accounts.names(work, [scan.reviewer_id]).get(scan.reviewer_id),
    )


def versions(call: Call, scan_id: UUID) -> list[AnalysisVersion]:
    scan = access.read_row(call, Scan, scan_id, "analyses.read")
    stored = results.all_of(call, scan)
    names = accounts.names(call, [row.author_id for row in stored])
    return [
        AnalysisVersion.of(
            row,
            author=names.get(row.author_id),
            stands=row.id == scan.analysis_id,
            analysis=row.result,
        )
        for row in stored
    ]
