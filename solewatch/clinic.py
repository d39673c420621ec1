"""What a running installation holds, and one transaction's view of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Literal, Self

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from solewatch.bell import Bell
from solewatch.config import Settings
from solewatch.db import Base, Seq, now
from solewatch.errors import forbidden
from solewatch.head_start import HeadStart
from solewatch.jobs import Jobs
from solewatch.sandbox import Sandbox
from solewatch.storage.blobs import Blobs
from solewatch.storage.keys import Keyring

Role = Literal["patient", "carer", "clinician", "admin"]


@dataclass(frozen=True)
class Actor:
    id: uuid.UUID
    role: Role
    name: str
    login_id: uuid.UUID | None = None


@dataclass(frozen=True)
class Clinic:
    settings: Settings
    engine: Engine
    keyring: Keyring
    blobs: Blobs
    jobs: Jobs
    darkroom: Sandbox
    """Where requests decode photos, apart from the worker's analyses."""
    scan_finished: Bell = field(default_factory=Bell)
    head_start: HeadStart = field(default_factory=HeadStart)

    def work(self) -> "Work":
        """For use in `with`: a transaction on nobody's behalf."""
        return Work(self)

    def call(self, actor: Actor) -> "Call":
        """For use in `with`: a transaction on `actor`'s behalf."""
        return Call(self, actor)

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.settings.timezone).date()

    def today(self) -> date:
        return self.day_of(now())


@dataclass
class Work:
    """Services take this or a `Call`, and never commit. Leaving the `with` block does."""

    clinic: Clinic
    db: Session = field(init=False)
    written_last: list[Base] = field(init=False, default_factory=list)
    """Rows held back until the commit, so that a long read does not hold SQLite's write lock."""
    seq: Seq = field(init=False, default=datetime.min.replace(tzinfo=UTC))
    """The place of this change in the locked patient's record."""

    def __post_init__(self) -> None:
        self.db = Session(self.clinic.engine, expire_on_commit=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self.db:
            if error_type is None:
                self.db.add_all(self.written_last)
                self.db.commit()

    @property
    def actor_id(self) -> uuid.UUID | None:
        return None

    @property
    def clinician_id(self) -> uuid.UUID | None:
        return None

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """Undoes the block's writes if it raises, or if `keep` is false. Lock the patient first."""
        held_back, kept = len(self.written_last), False
        savepoint = self.db.begin_nested()
        try:
            yield
            kept = keep
        finally:
            if kept:
                savepoint.commit()
            else:
                savepoint.rollback()
                del self.written_last[held_back:]

    def enqueue(self, job: str, *arguments: object) -> None:
        self.clinic.jobs.enqueue(self.db, job, *arguments)


@dataclass
class Call(Work):
    actor: Actor

    @property
    def actor_id(self) -> uuid.UUID:
        return self.actor.id

    @property
    def clinician_id(self) -> uuid.UUID | None:
        return self.actor.id if self.actor.role == "clinician" else None

    def require(self, *roles: Role) -> None:
        if self.actor.role not in roles:
            raise forbidden(f"This needs the role {' or '.join(roles)}.")
