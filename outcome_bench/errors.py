"""Failures that reach the user as a message and an exit status, never as a traceback."""

import functools
import logging
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


class BenchError(Exception):
    """The command failed."""

    exit_status = 1
    maybe_billed = False
    """Whether the call to a model that failed so may have been paid for."""


class InputError(BenchError):
    """The user gave something unusable; the message says what to do instead."""

    exit_status = 2


class Stopped(BenchError):
    """The run stopped early, and repeating the command continues it."""

    exit_status = 3


class DamagedCache(BenchError):
    """It has been removed, so the work that needed it can simply be done again."""

    def __init__(self, path: object) -> None:
        super().__init__(f"The cached {path} is damaged.")


class Fault(BenchError):
    """A provider or a container failed. The trial that met it is lost, never scored."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}.")


def again_after_damage(command: Callable[P, T]) -> Callable[P, T]:
    """Some damage shows only in the middle of work. The same damage twice is no accident."""

    @functools.wraps(command)
    def repeated(*args: P.args, **kwargs: P.kwargs) -> T:
        met = set()
        while True:
            try:
                return command(*args, **kwargs)
            except DamagedCache as damage:
                if str(damage) in met:
                    raise
                met.add(str(damage))
                log.warning("%s Making it again.", damage)

    return repeated
