"""Throwaway installations for the service's benchmarks."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from solewatch import migrations
from solewatch.config import Settings
from solewatch.db import connect
from solewatch.storage.keys import new_key
from tests.servers import Postgres, SeaweedFS

STACKS = ("embedded", "production")


@contextmanager
def installation(stack: str) -> Iterator[dict[str, Any]]:
    """The settings of an empty one: on SQLite and files, or on PostgreSQL and SeaweedFS."""
    with ExitStack() as open_until_done:
        folder = open_until_done.enter_context(tempfile.TemporaryDirectory())
        settings: dict[str, Any] = {"data_dir": Path(folder, "data")}
        if stack == "production":
            postgres, s3 = (open_until_done.enter_context(kind()) for kind in (Postgres, SeaweedFS))
            settings |= {
                "database_url": postgres.create_database(),
                "keys": new_key(),
                **s3.settings("benchmark"),
            }
        with connect(Settings(_env_file=None, **settings)) as engine:
            migrations.upgrade(engine)
        yield settings
