"""What calls would have used if no other trial had filled the provider's prompt cache.

That cache is shared, so a trial is billed less if one with the same tools ran just before it.
Arms are compared without that luck. What a trial reads back of its own calls stays a read.
"""

from collections.abc import Sequence
from typing import NamedTuple

from outcome_bench.models import prices
from outcome_bench.records import ModelSpec, Usage


class Overlap(NamedTuple):
    """An earlier call of the same trial, and the share of its prompt that a call sends again."""

    earlier: Usage = Usage()
    share: float = 1


class Call(NamedTuple):
    usage: Usage
    overlap: Overlap


def cold(spec: ModelSpec, calls: Sequence[Call]) -> list[Usage]:
    """The usage of each of one trial's calls, with what others had cached sent afresh."""
    written = _is_written(spec, [call.usage for call in calls])
    return [_without_help(call, written) for call in calls]


def _is_written(spec: ModelSpec, usages: Sequence[Usage]) -> bool:
    """Whether what goes into the cache is billed as a write, and not as plain input."""
    if spec.traits.bills_cache_writes or any(usage.cache_write for usage in usages):
        return True
    return any(usage.cache_write is not None for usage in usages) and prices.writes_cost_more(spec)


def _without_help(call: Call, written: bool) -> Usage:
    usage, (earlier, share) = call
    left = (earlier.replace(input=0) if written else earlier).prompt
    if (foreign := (usage.cache_read or 0) - round(share * left)) <= 0:
        return usage
    usage = usage.replace(cache_read=(usage.cache_read or 0) - foreign)
    if written:
        return usage.replace(cache_write=(usage.cache_write or 0) + foreign)
    return usage.replace(input=(usage.input or 0) + foreign)
