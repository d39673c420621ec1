"""What clinicians write to a patient."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.care import messages
from solewatch.care.schemas import NewMessage
from solewatch.patients import service as patients
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router

router = page_router()


@router.get("/patients/{patient_id}/messages")
def messages_page(
    page: CurrentPage, call: CurrentCall, patient_id: UUID, paging: Paged
) -> Response:
    return page.show(
        "patient/messages",
        patient=patients.get(call, patient_id),
        messages=messages.list_messages(call, patient_id, paging),
    )


@router.post("/patients/{patient_id}/messages")
def send_message(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    messages.send(call, patient_id, page.typed.parsed(NewMessage).text)
    return page.back("The message is sent.")
