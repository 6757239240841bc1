"""What a run saw at each of its planned looks, and what an early stop saved."""

from outcome_bench.analysis.results.comparison import Comparison
from outcome_bench.base.record import Record


class LookTaken(Record):
    number: int
    comparisons: tuple[Comparison, ...]
    """Of the primary metric, for each memory."""
    is_settled: bool
    """Whether they leave nothing open, so that a run stops."""


class Saved(Record):
    """What an early stop left unspent. Tokens and dollars are estimates, except in a replay."""

    trials: int
    tokens: float | None
    cost: float | None


class LookSummary(Record):
    planned: int
    reached: int
    """The look that the report is of. 0 if the first is not whole yet."""
    tasks: int
    """Up to that look."""
    planned_tasks: int
    waiting: int = 0
    """Trials that were tried since, and are not in the report."""
    saved: Saved | None = None
    """None unless it stopped early."""
    history: tuple[LookTaken, ...]
    is_replay: bool = False
    with_all: tuple[Comparison, ...] = ()
    """In a replay: the primary comparisons of all the trials, with one look."""
