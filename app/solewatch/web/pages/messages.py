"""What clinicians write to a patient."""

from uuid import UUID

from fastapi import Response

from solewatch.api.routing import UserTx
from solewatch.records.patients import service as patients
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router
from solewatch.workflows.care import messages
from solewatch.workflows.care.schemas import NewMessage

router = page_router()


@router.get("/patients/{patient_id}/messages")
def messages_page(page: CurrentPage, tx: UserTx, patient_id: UUID, paging: Paged) -> Response:
    return page.show(
        "patient/messages",
        patient=patients.get(tx, patient_id),
        messages=messages.list_messages(tx, patient_id, paging),
    )


@router.post("/patients/{patient_id}/messages")
def send_message(page: CurrentPage, tx: UserTx, patient_id: UUID) -> Response:
    messages.send(tx, patient_id, page.typed.parsed(NewMessage).text)
    return page.back("The message is sent.")
