"""Deciding the corrections that patients and carers have asked for."""

from functools import partial
from uuid import UUID

from fastapi import Response

from solewatch.api.routing import UserTx
from solewatch.core.runtime import UserTransaction
from solewatch.errors import Problem
from solewatch.records.patients import access
from solewatch.records.triage.tables import Correction
from solewatch.web.page import CurrentPage
from solewatch.web.pages.alerts import effects_or_refusal
from solewatch.web.routing import page_router
from solewatch.workflows.review import corrections
from solewatch.workflows.review.schemas import CorrectionDecision, CorrectionView
from solewatch.workflows.triage import effects
from solewatch.workflows.triage.schemas import Effects

router = page_router()


def waiting_corrections(
    tx: UserTransaction, patient_id: UUID
) -> list[tuple[CorrectionView, Effects | Problem]]:
    """Oldest first, each with what accepting it would do."""

    def if_accepted(correction_id: UUID) -> Effects | Problem:
        accept = partial(corrections.decide, tx, correction_id, CorrectionDecision(accept=True))
        return effects_or_refusal(partial(effects.dry_run, tx, patient_id, accept))

    asked = reversed(corrections.list_corrections(tx, patient_id))
    return [(it, if_accepted(it.id)) for it in asked if it.status == "waiting"]


@router.post("/corrections/{correction_id}/decision")
def decide(page: CurrentPage, tx: UserTx, correction_id: UUID) -> Response:
    access.check_row(tx, Correction, correction_id, access.CLINICIANS)
    decided = corrections.decide(tx, correction_id, page.typed.parsed(CorrectionDecision))
    return page.back(f"The correction is {decided.status}, and the patient is told.")
