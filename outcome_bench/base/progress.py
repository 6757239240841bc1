"""Progress of slow work. The library only reports it; the command line decides how it looks."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, steps: int = 1, detail: str = "") -> None: ...


Display = Callable[[str, int], AbstractContextManager[Advance]]


@contextmanager
def _silent(label: str, total: int) -> Iterator[Advance]:
    yield lambda steps=1, detail="": None


_display: Display = _silent


def show_with(display: Display) -> None:
    global _display
    _display = display


def track(label: str, total: int) -> AbstractContextManager[Advance]:
    """Open a progress bar of `total` steps."""
    return _display(label, total)
