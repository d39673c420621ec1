"""Wakes the coroutines that wait for something, in whichever process it is finished."""

import asyncio
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

Unfinished = Callable[[Collection[UUID]], Collection[UUID]]

_POLL_S = 0.1


class Bell:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[UUID, list[Callable[[], object]]] = {}
        self._polling = False

    def ring(self, key: UUID) -> None:
        with self._lock:
            for wake in self._listeners.get(key, ()):
                wake()

    @contextmanager
    def listening(self, key: UUID, unfinished: Unfinished) -> Iterator[asyncio.Event]:
        """Another process cannot ring, so one thread asks `unfinished` for all who listen."""
        loop, rung = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(rung.set)

        with self._lock:
            if not self._polling:
                threading.Thread(target=self._poll, args=(unfinished,), daemon=True).start()
                self._polling = True
            self._listeners.setdefault(key, []).append(wake)
        try:
            yield rung
        finally:
            with self._lock:
                self._listeners[key].remove(wake)
                if not self._listeners[key]:
                    del self._listeners[key]

    def _poll(self, unfinished: Unfinished) -> None:
        while True:
            time.sleep(_POLL_S)
            with self._lock:
                keys = set(self._listeners)
                self._polling = bool(keys)
            if not keys:
                return
            with suppress(Exception):  # then all wake, and each meets the error and reports it
                keys -= set(unfinished(keys))
            for key in keys:
                self.ring(key)
