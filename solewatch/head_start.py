"""Lets an idle worker begin an analysis while its own process is still storing the photo.

Nothing rests on it. The job is queued as ever, and only the job commits a result.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import UUID


class HeadStart:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._begin: Callable[..., Future[Any]] | None = None
        self._begun: dict[UUID, Future[Any]] = {}  # one at most
        self._jobs = 0

    @contextmanager
    def accepting(self, task: Callable[..., object]) -> Iterator[None]:
        thread = ThreadPoolExecutor(1)
        self._begin = partial(thread.submit, task)
        try:
            yield
        finally:
            with self._lock:
                self._begin, self._begun = None, {}
            thread.shutdown(wait=False)

    def offer(self, scan_id: UUID, *arguments: object) -> None:
        """A busy worker declines, so that no scan jumps the queue."""
        with self._lock:
            if self._begin and not self._jobs and all(it.done() for it in self._begun.values()):
                self._begun = {scan_id: self._begin(*arguments)}

    @contextmanager
    def job(self, scan_id: UUID) -> Iterator[Future[Any] | None]:
        """Spans a scan's job, and gives it what was begun for it."""
        with self._lock:
            self._jobs += 1
            begun = self._begun.pop(scan_id, None)
        try:
            yield begun
        finally:
            with self._lock:
                self._jobs -= 1
