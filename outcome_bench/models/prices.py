"""What tokens cost. A price that is not known is None, never zero."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from outcome_bench.design import ModelSpec
from outcome_bench.records import Usage

_MILLION = 1_000_000
_STEP = 8000
"""Listed rates take a millisecond to find, and rise only past multiples of so many tokens."""


class Spend(NamedTuple):
    tokens: int = 0
    cost: float | None = 0.0

    def plus(self, other: "Spend") -> "Spend":
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Spend(self.tokens + other.tokens, cost)

    def times(self, factor: float) -> "Spend":
        return Spend(round(self.tokens * factor), None if self.cost is None else self.cost * factor)

    @classmethod
    def sum(cls, spends: Iterable["Spend"]) -> "Spend":
        return functools.reduce(cls.plus, spends, cls())

    def __str__(self) -> str:
        return f"{self.tokens:,} tokens" + (f" (${self.cost:,.2f})" if self.cost else "")


def cost(spec: ModelSpec, usage: Usage) -> float | None:
    """The price in US dollars of one call."""
    if usage.total is None or usage.output is None:
        return None
    everything_in = usage.total - usage.output
    if spec.price:
        return (everything_in * spec.price[0] + usage.output * spec.price[1]) / _MILLION
    if not spec.traits.has_listed_prices:
        return None if spec.hosted else 0.0
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=everything_in,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        priced = genai_prices.calc_price(
            counts, spec.name.partition("/")[2], provider_id=spec.provider
        )
    except LookupError:
        return None
    return float(priced.total_price) if priced.total_price or not usage.total else None


def worst_case(spec: ModelSpec, tokens: int, output: int) -> Spend:
    """The most that `tokens` can cost if at most `output` of them are output."""
    size = -(-tokens // _STEP) * _STEP if spec.traits.has_listed_prices else tokens
    if (rates := _highest_rates(spec, size)) is None:
        return Spend(tokens, None)
    rate_in, rate_out = rates
    return Spend(tokens, tokens * rate_in + min(output, tokens) * max(0, rate_out - rate_in))


@functools.lru_cache(maxsize=1024)
def _highest_rates(spec: ModelSpec, tokens: int) -> tuple[float, float] | None:
    """Of a token in and a token out. Long prompts and cache writes cost more."""
    probes = (
        Usage(input=tokens, output=0),
        Usage(input=0, cache_write=tokens, output=0),
        Usage(input=tokens, output=tokens),
    )
    plain, cached, both = (cost(spec, probe) for probe in probes)
    if plain is None or cached is None or both is None:
        return None
    return max(plain, cached) / tokens, (both - plain) / tokens
