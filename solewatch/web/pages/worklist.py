"""A clinician's day: who needs attention, and which photos wait for a look."""

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.db import now
from solewatch.fields import Paging
from solewatch.triage import worklist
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
        unreviewed=worklist.unreviewed(call, [it for row in rows.items for it in row.alerts]),
        queue=worklist.review_queue(call, Paging()),
    )
