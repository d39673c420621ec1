"""Serves the metrics on a port of their own, so that no route of the public API can reach them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prometheus_client import REGISTRY, CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily as Gauge
from sqlalchemy.exc import SQLAlchemyError

from solewatch import leases
from solewatch.admin.service import queue_health
from solewatch.clinic import Clinic
from solewatch.db import now
from solewatch.errors import SetupError


@dataclass(eq=False)
class _Installation:
    """Read from the database at each scrape, so every process reports the same."""

    clinic: Clinic

    def collect(self) -> Iterator[Gauge]:
        try:
            with self.clinic.work() as work:
                queue = queue_health(work)
            workers = leases.holders(self.clinic.engine, "worker")
        except SQLAlchemyError:
            queue = None
        yield Gauge("solewatch_database_up", "Whether the database answers", queue is not None)
        if queue is None:
            return
        oldest = queue.oldest_waiting_since
        age_s = (now() - oldest).total_seconds() if oldest else 0
        yield Gauge("solewatch_queue_depth", "Unfinished scans", queue.queued + queue.processing)
        yield Gauge("solewatch_queue_age_seconds", "Age of the oldest unfinished scan", age_s)
        yield Gauge("solewatch_failed_scans", "Of the last day's scans", queue.failed_in_24_hours)
        yield Gauge("solewatch_workers", "Workers that are alive", len(workers))


@contextmanager
def serving_metrics(clinic: Clinic) -> Iterator[None]:
    host, port = clinic.settings.metrics_host, clinic.settings.metrics_port
    if port is None:
        yield
        return
    registry = CollectorRegistry()
    registry.register(REGISTRY)
    registry.register(_Installation(clinic))
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise SetupError(f"Cannot serve metrics on {host} port {port}: {error.strerror}") from None
    with server:
        try:
            yield
        finally:
            server.shutdown()
