"""Child processes for whatever decodes a photo, so that a crash or a hang ends only the child."""

import multiprocessing
import queue
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from solewatch.errors import Problem, SetupError

Result = TypeVar("Result")


class Crashed(Exception):
    """The task itself failed: it raised, ran out of time, or took its process down."""


class Sandbox:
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
        """Raises the task's `Problem`, or `Crashed`."""
        child = self._idle.get()
        try:
            result: Result = child.run(task, arguments, self._timeout_s)
            return result
        finally:
            self._idle.put(child)

    def close(self) -> None:
        for child in self._children:
            child.stop()


class _Child:
    def __init__(self, prepare: Callable[[], object] | None) -> None:
        self._prepare = prepare
        self._process: BaseProcess | None = None
        self._pipe: Connection

    def ready(self) -> None:
        if self._process and self._process.is_alive():
            return
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
        try:
            self._exchange(self._prepare, (), timeout_s=300)
        except Crashed as error:
            self.stop()
            raise SetupError(f"A child process could not start: {error}.") from None

    def run(self, task: Callable[..., Any], arguments: tuple[object, ...], timeout_s: float) -> Any:
        self.ready()
        return self._exchange(task, arguments, timeout_s)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.join()

    def _exchange(self, task: object, arguments: tuple[object, ...], timeout_s: float) -> Any:
        try:
            self._pipe.send((task, arguments))
            if not self._pipe.poll(timeout_s):
                self.stop()
                raise Crashed(f"it took over {timeout_s:g} s")
            reply = self._pipe.recv()
        except (EOFError, OSError):
            self.stop()
            raise Crashed("its process ended") from None
        if isinstance(reply, Exception):
            raise reply
        return reply


def _serve(pipe: Connection) -> None:
    # The parent decides when to stop. If it dies, the pipe closes.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    try:
        while True:
            pipe.send(_attempt(*pipe.recv()))
    except (EOFError, OSError):
        return


def _attempt(task: Callable[..., object] | None, arguments: tuple[object, ...]) -> object:
    try:
        return task and task(*arguments)
    except (Problem, SetupError) as refusal:
        return refusal
    except Exception as error:
        return Crashed(f"it raised {type(error).__name__}")
