from typing import Any
from uuid import UUID

from sqlalchemy.orm import Mapped

from solewatch.core.db import Base, Id, Stamp, part_of


class Device(Base):
    __tablename__ = "devices"

    id: Mapped[Id]
    owner_id: Mapped[UUID] = part_of("users.id")
    name: Mapped[str]
    created_at: Mapped[Stamp]
    calibration: Mapped[dict[str, Any]]
