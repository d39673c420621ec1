from datetime import datetime
from uuid import UUID

from sqlalchemy import String
from sqlalchemy.orm import Mapped, mapped_column

from solewatch.core.db import Base, Id, Stamp, part_of
from solewatch.core.runtime import Role


class User(Base):
    __tablename__ = "users"

    id: Mapped[Id]
    username: Mapped[str] = mapped_column(unique=True)
    email: Mapped[str | None] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[Role] = mapped_column(String)
    password_hash: Mapped[str | None]
    active: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[Stamp]


class Login(Base):
    """A login on one device. Deleting the row revokes its access and refresh tokens."""

    __tablename__ = "logins"

    id: Mapped[Id]
    user_id: Mapped[UUID] = part_of("users.id")
    generation: Mapped[int] = mapped_column(default=0)
    refreshed_at: Mapped[Stamp]


class Counter(Base):
    """How often something has happened in the current window."""

    __tablename__ = "counters"

    key: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
    resets_at: Mapped[datetime] = mapped_column(index=True)
