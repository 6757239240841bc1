"""A time limit on work that cannot be interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


class OutOfTime(Exception):
    """The work was left behind. Whoever owns its process or connection must close that."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """What `work` returns or raises, unless that takes more than `seconds`."""
    if seconds <= 0:
        raise OutOfTime
    outcome: Future[T] = Future()

    def perform() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=perform, name="timed", daemon=True).start()
    if not wait([outcome], min(seconds, threading.TIMEOUT_MAX)).done:
        raise OutOfTime
    return outcome.result()
