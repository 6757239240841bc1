"""What a memory took in, and what that cost."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, NamedTuple, Self

from pydantic import JsonValue

from outcome_bench.base.record import FORMAT, ONLY_IF_SET, Format, Record

Incomplete = Annotated[bool | None, ONLY_IF_SET]
"""True where a record's `tokens` and `cost` lack a part that is not known."""


class Spent(NamedTuple):
    """The tokens and US dollars of a memory's own work, as far as they are known."""

    tokens: int | None
    cost: float | None = None
    incomplete: bool | None = None

    @classmethod
    def sum(cls, parts: Iterable["Spent | Ingestion | Intake"]) -> "Spent":
        """An unknown part erases no other. Beside nothing but zeros, it leaves the sum unknown."""
        parts = list(parts)
        counts = [part.tokens for part in parts]
        prices = [0 if part.tokens == 0 else part.cost for part in parts]
        tokens, cost = sum(filter(None, counts)), sum(filter(None, prices))
        lacks = None in counts or (cost and None in prices) or any(p.incomplete for p in parts)
        return cls(
            tokens or (None if None in counts else 0),
            cost or (None if None in prices else 0.0),
            True if tokens and lacks else None,
        )


class Ingestion(Record):
    """What it took to bring one memory up to one checkpoint, all earlier ones included."""

    format: Format = FORMAT
    arm: str
    corpus: str
    checkpoint: str
    offered: int = 0
    dropped: tuple[str, ...] = ()
    cut: int = 0
    seconds: float = 0
    tokens: int | None = None
    """None where the memory does not say what it spent."""
    cost: Annotated[float | None, ONLY_IF_SET] = None
    """In US dollars, where its tokens went through the gateway and have a price."""
    incomplete: Incomplete = None
    probed: int = 0
    found: int | None = None
    health: dict[str, JsonValue] = {}
    at: datetime | None = None
    genuine: str | None = None
    """The hash of the user's own store, where that was copied instead."""
    sessions: int | None = None
    """In how many the agent read the episodes, if it did. What it kept of them is then unknown."""

    @property
    def stored(self) -> int:
        return self.offered - len(self.dropped)


class Intake(Record):
    """What a memory took in at one step of its life, and what that took."""

    offered: int = 0
    dropped: tuple[str, ...] = ()
    cut: int = 0
    seconds: float = 0
    tokens: int | None = 0
    """None where the memory does not say what it spent."""
    cost: float | None = 0
    incomplete: Incomplete = None
    store_bytes: int = 0
    """Afterwards."""

    def plus(self, later: Self) -> Self:
        return later.replace(
            offered=self.offered + later.offered,
            dropped=self.dropped + later.dropped,
            cut=self.cut + later.cut,
            seconds=self.seconds + later.seconds,
            **Spent.sum([self, later])._asdict(),
        )
