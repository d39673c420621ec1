"""Timings that can be compared on a machine whose pace drifts."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median
from threading import Event
from typing import TypeVar

Job = Callable[[], object]
Sample = TypeVar("Sample")


def seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def medians_ms(rounds: int, *jobs: Job) -> list[float]:
    """The jobs take turns, so that drift slows all alike. A first round warms them up."""
    times = [[seconds(job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [1000 * median(of_job) for of_job in zip(*times, strict=True)]


@contextmanager
def sampling(measure: Callable[[], Sample], pause_s: float) -> Iterator[list[Sample]]:
    samples: list[Sample] = []
    done = Event()

    def sample() -> None:
        while not done.wait(pause_s):
            samples.append(measure())

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(sample)
        try:
            yield samples
        finally:
            done.set()
        running.result()
