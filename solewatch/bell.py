"""Lets a thread wake the coroutines that wait for something it has finished."""

import asyncio
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager


class Bell:
    def __init__(self) -> None:
        self._listeners: dict[Hashable, list[Callable[[], object]]] = {}

    def ring(self, key: Hashable) -> None:
        for wake in tuple(self._listeners.get(key, ())):
            wake()

    @contextmanager
    def listening(self, key: Hashable) -> Iterator[asyncio.Event]:
        loop, rung = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(rung.set)

        self._listeners.setdefault(key, []).append(wake)
        try:
            yield rung
        finally:
            self._listeners[key].remove(wake)
            if not self._listeners[key]:
                del self._listeners[key]
