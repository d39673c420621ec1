"""A clinician's day: who needs attention, and which photo to look at next."""

from collections.abc import Sequence
from uuid import UUID

from fastapi import Response
from sqlalchemy import select

from solewatch.accounts.routing import CurrentCall
from solewatch.clinic import Call
from solewatch.db import now
from solewatch.fields import Paging
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage import worklist
from solewatch.triage.schemas import WorklistRow
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router

router = page_router()


@router.get("/worklist")
def worklist_page(page: CurrentPage, call: CurrentCall, paging: Paged) -> Response:
    rows = worklist.worklist(call, paging)
    return page.show(
        "clinician/worklist",
        rows=rows,
        as_of=now(),
        unreviewed=_unreviewed(call, rows.items),
        queue=worklist.review_queue(call, Paging()),
    )


def next_to_review(call: Call, after: UUID | None = None) -> UUID | None:
    """In the worklist's order: photos behind alerts, then the rest. It starts over at the end."""
    behind_alerts = _unreviewed(call, worklist.worklist(call, Paging(limit=200)).items)
    queued = [it.scan_id for it in worklist.review_queue(call, Paging(limit=200)).items]
    waiting = [*(id for ids in behind_alerts.values() for id in ids), *queued]
    if after in waiting:
        position = waiting.index(after)
        waiting = waiting[position + 1 :] + waiting[:position]
    return waiting[0] if waiting else None


def _unreviewed(call: Call, rows: Sequence[WorklistRow]) -> dict[UUID, list[UUID]]:
    """Of each row's alerts, the photos that nobody has looked at, most urgent first."""
    behind = {row.patient_id: dict.fromkeys(it.scan_id for it in row.alerts) for row in rows}
    query = select(Scan.id).where(
        Scan.id.in_([id for ids in behind.values() for id in ids if id]),
        Scan.answered_at.is_(None),
        Scan.status.not_in(UNFINISHED),
    )
    waiting = set(call.db.scalars(query))
    return {key: [id for id in ids if id and id in waiting] for key, ids in behind.items()}
