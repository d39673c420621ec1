"""Throwaway installations for the service's benchmarks."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solewatch.core.db import connect
from solewatch.core.settings import Settings
from solewatch.core.storage.keys import new_key
from solewatch.operations import migrations
from solewatch.operations.install import open_runtime
from testkit.harness import Site
from testkit.servers import Postgres, SeaweedFS, Server

STACKS = ("embedded", "production")


@dataclass(frozen=True)
class Installation:
    settings: dict[str, Any]
    servers: dict[str, Server]
    site: Site
    """The installation as this process has opened it, with no worker."""


@contextmanager
def installation(stack: str, **overrides: object) -> Iterator[Installation]:
    """An empty one: on SQLite and files, or on PostgreSQL and SeaweedFS."""
    with ExitStack() as open_until_done:
        folder = open_until_done.enter_context(tempfile.TemporaryDirectory())
        values: dict[str, Any] = {"data_dir": Path(folder, "data"), **overrides}
        servers: dict[str, Server] = {}
        if stack == "production":
            postgres = servers["database"] = open_until_done.enter_context(Postgres())
            s3 = servers["store"] = open_until_done.enter_context(SeaweedFS())
            values |= {
                "database_url": postgres.create_database(),
                "keys": new_key(),
                **s3.settings("benchmark"),
            }
        settings = Settings(_env_file=None, **values)
        with connect(settings) as engine:
            migrations.upgrade(engine)
        runtime = open_until_done.enter_context(open_runtime(settings))
        yield Installation(values, servers, Site(runtime))
