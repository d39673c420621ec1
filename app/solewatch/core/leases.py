"""Claims that other processes can see, and that lapse by themselves if their holder is killed."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID, uuid4

from sqlalchemy import Engine, String, delete, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Mapped, Session, mapped_column

from solewatch.core.db import Base, Id, now, upsert

Kind = Literal["worker", "deletion_pause"]

log = logging.getLogger(__name__)


class Lease(Base):
    __tablename__ = "leases"

    id: Mapped[Id]
    kind: Mapped[Kind] = mapped_column(String)
    ends_at: Mapped[datetime]


@contextmanager
def holding(engine: Engine, kind: Kind, term: timedelta = timedelta(minutes=10)) -> Iterator[UUID]:
    lease_id = uuid4()

    def renew() -> None:
        with Session(engine) as db, db.begin():
            end = {"ends_at": now() + term}
            insert = upsert(db, Lease).values(id=lease_id, kind=kind, **end)
            db.execute(insert.on_conflict_do_update(index_elements=["id"], set_=end))

    renew()
    try:
        with repeating(renew, term / 4):
            yield lease_id
    finally:
        with suppress(SQLAlchemyError), engine.begin() as connection:  # it lapses anyway
            connection.execute(delete(Lease).where(Lease.id == lease_id))


def holders(engine: Engine, kind: Kind) -> set[UUID]:
    with Session(engine) as db:
        return set(db.scalars(select(Lease.id).where(Lease.kind == kind, Lease.ends_at > now())))


def forget_lapsed(db: Session) -> None:
    db.execute(delete(Lease).where(Lease.ends_at < now()))


@contextmanager
def repeating(task: Callable[[], object], interval: timedelta) -> Iterator[None]:
    """Runs `task` on a thread, again and again, whatever it raises."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(interval.total_seconds()):
            try:
                task()
            except Exception:
                log.exception("A repeated task did not finish")

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(10)
