"""What clinicians write to patients."""

from uuid import UUID

from sqlalchemy import select

from solewatch.accounts.tables import User
from solewatch.care.schemas import MessageView
from solewatch.care.tables import Message
from solewatch.clinic import Call
from solewatch.db import added
from solewatch.fields import Page, Paging
from solewatch.notifications.events import notify
from solewatch.patients import access


def send(call: Call, patient_id: UUID, text: str, scan_id: UUID | None = None) -> MessageView:
    access.write(call, patient_id, "message.send", access.CLINICIANS)
    message = Message(patient_id=patient_id, scan_id=scan_id, author_id=call.actor.id, text=text)
    added(call.db, message)
    notify(call, "message", patient_id, access.active_ids(call, patient_id, "patient", "carer"))
    return MessageView.of(message, author=call.actor.name)


def list_messages(call: Call, patient_id: UUID, paging: Paging) -> Page[MessageView]:
    access.read(call, patient_id, "messages.read")
    query = select(Message, User.name).outerjoin(User).where(Message.patient_id == patient_id)
    rows, next_offset = paging.fetch(call.db, query.order_by(Message.sent_at.desc()))
    items = [MessageView.of(message, author=name) for message, name in rows]
    return Page(items=items, next_offset=next_offset)
