"""Child processes for whatever decodes a photo, so that a crash or a hang ends only the child."""

import faulthandler
import multiprocessing
import os
import pickle
import queue
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

from solewatch.errors import Problem, SetupError

Result = TypeVar("Result")

_START_TIMEOUT_S = 300
_GRACE_S = 5
_HUNG_UP = EOFError, OSError, pickle.UnpicklingError


class Crashed(Exception):
    """The task itself failed: it raised, ran out of time, or took its process down."""


class Closed(Exception):
    """The pool was closed while the task ran, so the task itself did not fail."""


class ProcessPool:
    def __init__(
        self, processes: int, timeout_s: float, prepare: Callable[[], object] | None = None
    ) -> None:
        self._timeout_s = timeout_s
        self._children = [_Child(prepare) for _ in range(processes)]
        self._idle: queue.LifoQueue[_Child] = queue.LifoQueue()
        for child in self._children:
            self._idle.put(child)

    def start(self) -> None:
        """Optional: a child otherwise starts when it is first needed."""
        for child in self._children:
            child.ready()

    def run(self, task: Callable[..., Result], *arguments: object) -> Result:
        """Raises the task's `Problem`, `Crashed` or `Closed`."""
        child = self._idle.get()
        try:
            result: Result = child.run(task, arguments, self._timeout_s)
            return result
        finally:
            self._idle.put(child)

    def close(self) -> None:
        for child in self._children:
            child.close()


class _Child:
    def __init__(self, prepare: Callable[[], object] | None) -> None:
        self._prepare = prepare
        self._process: BaseProcess | None = None
        self._pipe: socket.socket
        self._closed = False

    def ready(self) -> None:
        if self._closed:
            raise Closed
        if self._process and self._process.is_alive():
            return
        self._stop()
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = socket.socketpair()
        with theirs:
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
        self._process = process
        try:
            self._exchange(self._prepare, (), _START_TIMEOUT_S)
        except (Crashed, SetupError) as error:
            self._stop()
            if isinstance(error, SetupError):
                raise
            raise SetupError(f"A child process could not start: {error}.") from None

    def run(self, task: Callable[..., Any], arguments: tuple[object, ...], timeout_s: float) -> Any:
        self.ready()
        return self._exchange(task, arguments, timeout_s)

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.join()
            self._pipe.close()

    def _exchange(self, task: object, arguments: tuple[object, ...], timeout_s: float) -> Any:
        # A timer, since sending a photo to a frozen child blocks too.
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            self._stop()

        timer = threading.Timer(timeout_s, give_up)
        timer.daemon = True
        timer.start()
        try:
            _send(self._pipe, (task, arguments, timeout_s))
            reply = _receive(self._pipe)
        except _HUNG_UP:
            self._stop()
            if self._closed:
                raise Closed from None
            cause = f"it took over {timeout_s:g} s" if overdue.is_set() else "its process ended"
            raise Crashed(cause) from None
        finally:
            timer.cancel()
            timer.join()
        if isinstance(reply, Exception):
            raise reply
        return reply


def _send(pipe: socket.socket, message: object) -> None:
    """As a stream, since `multiprocessing`'s own pipe copies a photo several times over."""
    with pipe.makefile("wb") as stream:
        pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)


def _receive(pipe: socket.socket) -> Any:
    with pipe.makefile("rb") as stream:  # the two sides take turns, so it cannot read too far
        return pickle.load(stream)


def _serve(pipe: socket.socket) -> None:
    # The parent decides when to stop. If it dies, the pipe closes.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with pipe, suppress(*_HUNG_UP), Path(os.devnull).open("w") as nowhere:
        while True:
            task, arguments, timeout_s = _receive(pipe)
            # Ends a hung task whose parent was killed, even one that holds the interpreter's lock.
            faulthandler.dump_traceback_later(timeout_s + _GRACE_S, file=nowhere, exit=True)
            reply = _attempt(task, arguments)
            faulthandler.cancel_dump_traceback_later()
            _send(pipe, reply)
            del arguments, reply  # no photo stays in an idle child


def _attempt(task: Callable[..., object] | None, arguments: tuple[object, ...]) -> object:
    try:
        return task and task(*arguments)
    except (Problem, SetupError) as refusal:
        return refusal
    except Exception as error:
        return Crashed(f"it raised {type(error).__name__}")
