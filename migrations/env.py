from typing import Literal

from alembic import context
from alembic.runtime.migration import MigrationContext
from sqlalchemy import func, select

from solewatch.core import jobs
from solewatch.core.db import UtcDateTime, create_engine, is_embedded
from solewatch.core.settings import load_settings
from solewatch.errors import SetupError
from solewatch.operations.migrations import copy_before_change
from solewatch.records.tables import metadata

_ONE_AT_A_TIME = 0x501E  # any number will do


def render_item(kind: str, item: object, _: object) -> str | Literal[False]:
    """A migration must not import our types, which may change after it is written."""
    return "sa.DateTime(timezone=True)" if isinstance(item, UtcDateTime) else False


engine = context.config.attributes.get("engine") or create_engine(load_settings())

with engine.connect() as connection:
    context.configure(
        connection,
        target_metadata=metadata,
        render_as_batch=True,
        transactional_ddl=True,
        render_item=render_item,
        # On SQLite the job engine's tables stand among ours.
        include_name=lambda name, kind, _: kind != "table" or name in metadata.tables,
    )
    migration: MigrationContext = context.get_context()
    if "destination_rev" in migration.opts:  # absent when Alembic only looks
        copy_before_change(engine)
        jobs.migrate(engine.url)
    with context.begin_transaction():
        if is_embedded(engine):
            # Altering a table drops and rebuilds it, which must not cascade to its children.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_ONE_AT_A_TIME)))
        context.run_migrations()
        if is_embedded(engine) and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise SetupError("The migration would orphan some rows, so it was undone.")
    connection.invalidate()  # so that no later work gets it with foreign keys off
