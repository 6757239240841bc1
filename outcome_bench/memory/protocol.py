"""What the harness needs from a memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from outcome_bench.errors import BenchError
from outcome_bench.records import Episode, Tool

RECALL = Tool.taking(
    "recall", "Search your memory of this project's past.", {"query": {"type": "string"}}
)
"""The one tool of a memory that brings none of its own."""


class MemoryFailure(BenchError):
    """In a trial this is a tool error for the agent. Anywhere else it stops the run."""


class Receipt(NamedTuple):
    stored: bool
    tokens: int | None = None
    """What the memory's own model spent, if it says."""


@dataclass(frozen=True)
class Opening:
    """Where and when a memory is opened."""

    state: Path
    now: datetime
    """The checkpoint's time."""
    room: int | None = None
    """The characters of one recall that the agent will be shown. None outside a trial."""
    evidence: tuple[str, ...] = ()
    """The episodes that prove the key. Only the oracle control is given them."""
    avoided: tuple[str, ...] = ()
    """The sessions that were written for the task. Only the placebo is told them."""


class Memory(Protocol):
    def ingest(self, episode: Episode) -> Receipt: ...

    def consolidate(self) -> int | None:
        """Called before each snapshot. Gives the tokens that its own model spent, if it says."""

    def instructions(self) -> str:
        """What it tells an agent about its use; empty if it says nothing."""

    def tools(self) -> Sequence[Tool]: ...

    def call(self, name: str, arguments: Mapping[str, Any]) -> str: ...

    def push(self, question: str) -> str:
        """Text to show with the question; empty if there is none."""

    def handoff(self, trace: Sequence[Episode]) -> object | None:
        """Its own handoff pack for the work in `trace`, as a dict or JSON; None if it makes none."""

    def health(self) -> dict[str, Any]:
        """Whatever shows if the system is running degraded. It is recorded with the run."""

    def failure(self, reason: str) -> MemoryFailure:
        """An error to raise, with the memory's own log in view."""

    def close(self) -> None:
        """Leave everything on disk, and no process behind.

        Another thread may be waiting in a call, which then raises MemoryFailure.
        """
