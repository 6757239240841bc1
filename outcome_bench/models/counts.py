"""The tokens that a response reports. A count that is no number is unknown, never an error."""

import math
from typing import Any

from outcome_bench.records.usage import Usage


def openai_usage(body: dict[str, Any], input_name: str, output_name: str) -> Usage:
    """OpenAI counts cached tokens inside its input; here the classes are disjoint."""
    everything = _count(body, input_name)
    read = _count(body, f"{input_name}_details", "cached_tokens")
    written = _count(body, f"{input_name}_details", "cache_write_tokens")
    cached = (read or 0) + (written or 0)
    usage = Usage(
        # A server that reports more cached tokens than input has counted them apart already.
        input=everything - cached if everything and everything >= cached else everything,
        cache_read=read,
        cache_write=written,
        output=_count(body, output_name),
        reasoning=_count(body, f"{output_name}_details", "reasoning_tokens"),
    )
    return _with_the_rest(usage, _count(body, "total_tokens"))


def anthropic_usage(body: dict[str, Any]) -> Usage:
    usage = Usage(
        input=_count(body, "input_tokens"),
        cache_read=_count(body, "cache_read_input_tokens"),
        cache_write=_count(body, "cache_creation_input_tokens"),
        output=_count(body, "output_tokens"),
        reasoning=_count(body, "output_tokens_details", "thinking_tokens"),
    )
    if long := _count(body, "cache_creation", "ephemeral_1h_input_tokens"):
        usage = usage.replace(long_cache_write=long, cache_write=max(long, usage.cache_write or 0))
    return _with_the_rest(usage, _count(body, "total_tokens"))


def updated(counts: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """A stream's counts are totals so far. Some servers put 0 for those that they do not repeat."""
    merged = dict(counts)
    for name, value in later.items():
        if isinstance(value, dict) and isinstance(merged.get(name), dict):
            merged[name] = updated(merged[name], value)
        elif value or merged.get(name) is None:
            merged[name] = value
    return merged


def _with_the_rest(usage: Usage, total: int | None) -> Usage:
    """Some servers bill reasoning as output, and show it only in the total."""
    output = usage.output or 0
    counted = usage.replace(output=output).total
    if total is None or counted is None or total <= counted or min(usage.input or 0, output) < 0:
        return usage
    rest = total - counted
    return usage.replace(output=output + rest, reasoning=max(usage.reasoning or 0, rest))


def _count(body: dict[str, Any], *path: str) -> int | None:
    value = body.get("usage")
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return math.ceil(float(value))
    except (ValueError, OverflowError):
        return None
