"""Wakes the coroutines that wait for something, in whichever process it is finished."""

import asyncio
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

Unfinished = Callable[[Collection[UUID]], Collection[UUID]]

_POLL_S = 0.1


class Waiters:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[UUID, list[Callable[[], object]]] = {}
        self._polling = False

    def wake(self, key: UUID) -> None:
        with self._lock:
            for wake in self._waiting.get(key, ()):
                wake()

    @contextmanager
    def waiting_for(self, key: UUID, unfinished: Unfinished) -> Iterator[asyncio.Event]:
        """Another process cannot call `wake`, so one thread polls `unfinished` for every waiter."""
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        def wake_this() -> None:
            loop.call_soon_threadsafe(woken.set)

        with self._lock:
            if not self._polling:
                threading.Thread(target=self._poll, args=(unfinished,), daemon=True).start()
                self._polling = True
            self._waiting.setdefault(key, []).append(wake_this)
        try:
            yield woken
        finally:
            with self._lock:
                self._waiting[key].remove(wake_this)
                if not self._waiting[key]:
                    del self._waiting[key]

    def _poll(self, unfinished: Unfinished) -> None:
        while True:
            time.sleep(_POLL_S)
            with self._lock:
                keys = set(self._waiting)
                self._polling = bool(keys)
            if not keys:
                return
            with suppress(Exception):  # if the poll fails, every waiter wakes and reports the error
                keys -= set(unfinished(keys))
            for key in keys:
                self.wake(key)
