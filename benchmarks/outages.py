"""Running installations for the fault run, and the ways in which each can fail."""

import random
import resource
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from solewatch import migrations
from solewatch.config import Settings
from solewatch.db import connect
from solewatch.install import open_clinic
from solewatch.storage.keys import new_key
from tests.processes import Running
from tests.servers import Postgres, SeaweedFS, Server, free_ports

Fault = Callable[[random.Random], AbstractContextManager[None]]


class Stack(ExitStack):
    """Two APIs and two workers, in three processes."""

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def _start(self) -> None:
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        # Short, so that lost jobs and orphans are found within the run.
        timeouts = {"job_lease_s": 8, "upload_timeout_s": 20}
        self.settings = {"data_dir": self.folder, **timeouts, **self.start_servers()}
        settings = Settings(_env_file=None, **self.settings)
        with connect(settings) as engine:
            migrations.upgrade(engine)
        self.clinic = self.enter_context(open_clinic(settings))
        ports = free_ports(2)
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self.commands = {
            "api": ("serve", "--port", ports[0], "--no-worker"),
            "api with worker": ("serve", "--port", ports[1]),
            "worker": ("worker",),
        }
        self.running = {name: self._launch(name) for name in self.commands}

    def start_servers(self) -> dict[str, object]:
        """The settings that lead to them."""
        return {}

    def faults(self) -> dict[str, Fault]:
        """Each lasts for a `with` block."""
        return {
            "API killed": partial(self._killed, "api", "api with worker"),
            "worker killed": partial(self._killed, "worker", "api with worker"),
        }

    def leftovers(self) -> list[str]:
        ended = [name for name, it in self.running.items() if it.process.poll() is not None]
        return [f"the {name} ended by itself" for name in ended]

    def _launch(self, name: str) -> Running:
        return self.enter_context(Running(self.settings, *self.commands[name]))

    @contextmanager
    def _killed(self, one: str, other: str, chance: random.Random) -> Iterator[None]:
        name = chance.choice([one, other])
        self.running[name].process.kill()
        self.running[name].process.wait()
        yield
        self.running[name] = self._launch(name)


class Embedded(Stack):
    def faults(self) -> dict[str, Fault]:
        return super().faults() | {
            "database locked": self._locked,
            "store taken away": self._unmounted,
            "disk full": lambda _: _no_room(it.process.pid for it in self.running.values()),
        }

    def leftovers(self) -> list[str]:
        partials = [f"{path.name} was left" for path in self.folder.glob("photos/*/*.partial")]
        return super().leftovers() + partials

    @contextmanager
    def _locked(self, _: random.Random) -> Iterator[None]:
        """SQLite has no server to restart."""
        with self.clinic.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def _unmounted(self, _: random.Random) -> Iterator[None]:
        away = (self.folder / "photos").rename(self.folder / "away")
        yield
        away.rename(self.folder / "photos")


class Production(Stack):
    def start_servers(self) -> dict[str, object]:
        self.postgres, self.s3 = self.enter_context(Postgres()), self.enter_context(SeaweedFS())
        return {
            "database_url": self.postgres.create_database(),
            "keys": new_key(),
            **self.s3.settings("faults"),
        }

    def faults(self) -> dict[str, Fault]:
        return super().faults() | {
            "database crashed": lambda _: _crashed(self.postgres),
            "store crashed": lambda _: _crashed(self.s3),
            "store full": self._store_full,
        }

    @contextmanager
    def _store_full(self, _: random.Random) -> Iterator[None]:
        with _no_room([self.s3.process.pid]):
            yield
        self.s3.kill()  # once its index has failed a write, it takes no more until it restarts
        self.s3.start()


STACKS = {"embedded": Embedded, "production": Production}


@contextmanager
def _crashed(server: Server) -> Iterator[None]:
    server.kill()
    yield
    server.start()


@contextmanager
def _no_room(process_ids: Iterable[int]) -> Iterator[None]:
    """Every write of theirs to a file fails, as on a full disk."""
    usual, process_ids = resource.getrlimit(resource.RLIMIT_FSIZE), list(process_ids)
    for pid in process_ids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    yield
    for pid in process_ids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
