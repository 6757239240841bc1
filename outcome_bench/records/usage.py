"""What a provider counted of the calls to its model."""

from collections.abc import Iterable
from typing import Annotated

from outcome_bench.base.record import ONLY_IF_SET, Record


class Usage(Record):
    """Tokens in disjoint classes. None means that the provider did not say."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None
    reasoning: int | None = None
    """The part of `output` that was spent on reasoning."""
    long_cache_write: Annotated[int | None, ONLY_IF_SET] = None
    """The part of `cache_write` that is kept for an hour, at a higher price."""

    @property
    def prompt(self) -> int:
        """All that was sent, cached or not, as far as it was counted."""
        return (self.input or 0) + (self.cache_read or 0) + (self.cache_write or 0)

    @property
    def total(self) -> int | None:
        return None if self.input is None or self.output is None else self.prompt + self.output

    @classmethod
    def sum(cls, calls: Iterable["Usage"]) -> "Usage":
        """Add up calls. One call without a total makes the sum unknown rather than too low."""
        calls = list(calls)
        if any(call.total is None for call in calls):
            return cls()
        totals = {"input": 0, "output": 0}
        for call in calls:
            for name, tokens in call.model_dump(exclude_none=True).items():
                totals[name] = totals.get(name, 0) + tokens
        return cls(**totals)
