"""Deciding the corrections that patients and carers have asked for."""

from functools import partial
from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.clinic import Call
from solewatch.errors import Problem
from solewatch.patients import access
from solewatch.review import corrections
from solewatch.review.schemas import CorrectionDecision, CorrectionView
from solewatch.triage import effects
from solewatch.triage.schemas import Effects
from solewatch.triage.tables import Correction
from solewatch.web.page import CurrentPage
from solewatch.web.pages.alerts import effects_or_refusal
from solewatch.web.routing import page_router

router = page_router()


def waiting_corrections(
    call: Call, patient_id: UUID
) -> list[tuple[CorrectionView, Effects | Problem]]:
    """Oldest first, each with what accepting it would do."""

    def if_accepted(correction_id: UUID) -> Effects | Problem:
        accept = partial(corrections.decide, call, correction_id, CorrectionDecision(accept=True))
        return effects_or_refusal(partial(effects.preview, call, patient_id, accept))

    asked = reversed(corrections.list_corrections(call, patient_id))
    return [(it, if_accepted(it.id)) for it in asked if it.status == "waiting"]


@router.post("/corrections/{correction_id}/decision")
def decide(page: CurrentPage, call: CurrentCall, correction_id: UUID) -> Response:
    access.check_row(call, Correction, correction_id, access.CLINICIANS)
    decided = corrections.decide(call, correction_id, page.typed.parsed(CorrectionDecision))
    return page.back(f"The correction is {decided.status}, and the patient is told.")
