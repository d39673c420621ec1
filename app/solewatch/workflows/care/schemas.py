from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from solewatch.core.fields import Input, Output, Text


class Plan(Input):
    photo_interval_days: int = Field(ge=1, le=90, description="How often an open wound is due one")


class NewMessage(Input):
    text: Annotated[Text, Field(min_length=1)]


class MessageView(Output):
    id: UUID
    scan_id: UUID | None
    author: str | None
    sent_at: datetime
    text: str
    withdrawn_at: datetime | None = Field(description="Then only clinicians still get its own text")
