"""A time limit on work that cannot be interrupted, and a clock that can be stopped."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

GLANCE = 0.1
"""Seconds between looks at whether a wait is still of use."""


class OutOfTime(Exception):
    """The work was left behind. Whoever owns its process or connection must close that."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """What `work` returns or raises, unless that takes more than `seconds`."""
    if seconds <= 0:
        raise OutOfTime
    outcome = begun(work)
    if not wait([outcome], min(seconds, threading.TIMEOUT_MAX)).done:
        raise OutOfTime
    return outcome.result()


def begun(work: Callable[[], T]) -> Future[T]:
    """In a thread that can be left behind."""
    outcome: Future[T] = Future()

    def perform() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=perform, name="timed", daemon=True).start()
    return outcome


class Stopwatch:
    """It stands still for as long as any thread has it stopped."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._shown, self._at, self._stops = 0.0, 0.0, 1

    @property
    def seconds(self) -> float:
        with self._lock:
            return self._shown + (0 if self._stops else time.monotonic() - self._at)

    @contextmanager
    def running(self, since: float = 0) -> Iterator[None]:
        self._set(-1, since)
        try:
            yield
        finally:
            self._set(1)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self._set(1)
        try:
            yield
        finally:
            self._set(-1)

    def put_back(self, seconds: float) -> None:
        """To an earlier reading."""
        with self._lock:
            self._set(0, min(seconds, self.seconds))

    def _set(self, more_stops: int, reading: float | None = None) -> None:
        with self._lock:
            self._shown = self.seconds if reading is None else reading
            self._at, self._stops = time.monotonic(), self._stops + more_stops
