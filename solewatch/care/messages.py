"""What clinicians write to patients."""

from uuid import UUID

from sqlalchemy import select, update

from solewatch.accounts.tables import User
from solewatch.care.schemas import MessageView
from solewatch.care.tables import Message
from solewatch.clinic import Call, Work
from solewatch.db import added, now
from solewatch.fields import Page, Paging
from solewatch.notifications.events import notify
from solewatch.patients import access
from solewatch.scans.tables import Scan

_WITHDRAWN = "This message was about someone else's photo, and is withdrawn. Please ignore it."


def send(call: Call, patient_id: UUID, text: str, scan_id: UUID | None = None) -> MessageView:
    """The same reply to the same photo goes once, however often its review is saved."""
    access.write(call, patient_id, "message.send", access.CLINICIANS)
    sent = {"patient_id": patient_id, "scan_id": scan_id, "author_id": call.actor.id, "text": text}
    message = call.db.scalar(select(Message).filter_by(**sent)) if scan_id else None
    if message is None:
        message = added(call.db, Message(**sent))
        _tell(call, patient_id)
    return _describe(call, message, call.actor.name)


def withdraw_replies(work: Work, scan: Scan) -> None:
    """For a photo that is not this patient's. A reply may name them, so it does not move."""
    replies = update(Message).where(Message.scan_id == scan.id).returning(Message.id)
    if work.db.scalars(replies.values(scan_id=None, withdrawn_at=now())).all():
        _tell(work, scan.patient_id)


def list_messages(call: Call, patient_id: UUID, paging: Paging) -> Page[MessageView]:
    access.read(call, patient_id, "messages.read")
    query = select(Message, User.name).outerjoin(User).where(Message.patient_id == patient_id)
    rows, next_offset = paging.fetch(call.db, query.order_by(Message.sent_at.desc()))
    return Page(items=[_describe(call, *row) for row in rows], next_offset=next_offset)


def _tell(work: Work, patient_id: UUID) -> None:
    notify(work, "message", patient_id, access.active_ids(work, patient_id, "patient", "carer"))


def _describe(call: Call, message: Message, author: str | None) -> MessageView:
    hidden = message.withdrawn_at and not call.clinician_id
    return MessageView.of(message, author=author, text=_WITHDRAWN if hidden else message.text)
