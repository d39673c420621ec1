"""Red flags, sent with a photo or without one."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import select

from solewatch.clinic import Call, Work
from solewatch.clinical.risk import RED_FLAGS
from solewatch.db import now
from solewatch.scans.tables import Scan
from solewatch.triage.schemas import RedFlags
from solewatch.triage.tables import Report

# An app that reused one key for ever must not hide next week's fever.
_RETRY_WINDOW = timedelta(days=1)


def record(
    call: Call, patient_id: UUID, flags: RedFlags, scan: Scan | None, idempotency_key: str | None
) -> None:
    """Stores what a request adds to its earlier tries."""
    tries = _earlier_tries(call, patient_id, idempotency_key) if idempotency_key else []
    for report in tries:
        report.scan_id = report.scan_id or (scan and scan.id)
    said = merged(of_scan(call, scan) if scan else tries).answers()
    # A retry can add a yes, and never takes one back.
    news = {
        flag: answer
        for flag, answer in flags.answers().items()
        if flag not in said or answer > said[flag]
    }
    if news:
        report = Report(patient_id=patient_id, author_id=call.actor.id, seq=call.seq, **news)
        report.scan_id, report.idempotency_key = scan.id if scan else None, idempotency_key
        call.db.add(report)


def of_scan(work: Work, scan: Scan) -> Sequence[Report]:
    return work.db.scalars(select(Report).where(Report.scan_id == scan.id)).all()


def merged(reports: Iterable[Report]) -> RedFlags:
    answers: dict[str, bool] = {}
    for report in reports:
        for flag in RED_FLAGS:
            if (answer := getattr(report, flag)) is not None:
                answers[flag] = answer or answers.get(flag, False)
    return RedFlags(**answers)


def _earlier_tries(call: Call, patient_id: UUID, idempotency_key: str) -> Sequence[Report]:
    query = select(Report).where(
        Report.patient_id == patient_id,
        Report.author_id == call.actor.id,
        Report.idempotency_key == idempotency_key,
        ~Report.voided,
        Report.reported_at > now() - _RETRY_WINDOW,
    )
    return call.db.scalars(query).all()
