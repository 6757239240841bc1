"""What tokens cost. A price that is not known is None, never zero."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from outcome_bench.errors import InputError
from outcome_bench.records import ModelSpec, Usage

_MILLION = 1_000_000
_STEP = 8000
"""Listed rates take a millisecond to find, and rise only past multiples of so many tokens."""
_LONG_WRITE = 2
"""Of the input's rate: the dearest write to a cache that Anthropic or OpenAI sell."""
_LONG_PROMPT, _LONG_INPUT, _LONG_OUTPUT = 200_000, 2, 1.5
"""Past so many tokens, some models charge so many times their rates. --price cannot say which."""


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
    """The price in US dollars of one call. Where `is_bound`, the most that it can be."""
    if usage.total is None:
        return None
    if spec.price:
        return _at_given_rates(spec.price, usage)
    if not spec.traits.has_listed_prices:
        return None if spec.hosted else 0.0
    return _at_listed_rates(spec, usage)


def is_bound(spec: ModelSpec, usage: Usage) -> bool:
    """Whether a cache was used whose rates nobody has given."""
    return bool(spec.price and not spec.price[2:] and (usage.cache_read or usage.cache_write))


def charge(spec: ModelSpec, usage: Usage) -> Spend:
    """What a cap counts for one call, whose usage is known."""
    dollars, output = cost(spec, usage), usage.output or 0
    if dollars and spec.price and usage.prompt > _LONG_PROMPT:
        of_output = output * spec.price[1] / _MILLION
        dollars = _LONG_INPUT * (dollars - of_output) + _LONG_OUTPUT * of_output
    return Spend(usage.total or 0, dollars)


def worst_case(spec: ModelSpec, tokens: int, output: int) -> Spend:
    """The most that `tokens` can cost if at most `output` of them are output."""
    size = -(-tokens // _STEP) * _STEP if spec.traits.has_listed_prices else tokens
    if (rates := _highest_rates(spec, max(1, size))) is None:
        return Spend(tokens, None)
    rate_in, rate_out = rates
    return Spend(tokens, tokens * rate_in + min(output, tokens) * max(0, rate_out - rate_in))


def has_a_price(spec: ModelSpec) -> bool:
    """A free model has one too."""
    return worst_case(spec, 1000, 1000).cost is not None


def require_price(spec: ModelSpec, flag: str = "--price") -> None:
    """For a cap in dollars."""
    if not has_a_price(spec):
        raise InputError(
            f"The price of {spec.name} is unknown. Give {flag} IN,OUT, or cap with --max-tokens."
        )


@functools.lru_cache(maxsize=64)
def writes_cost_more(spec: ModelSpec) -> bool:
    """Whether its rates are known to put a write to the cache above plain input."""
    written, plain = Usage(input=0, cache_write=_STEP, output=0), Usage(input=_STEP, output=0)
    return not is_bound(spec, written) and (cost(spec, written) or 0) > (cost(spec, plain) or 0)


def _at_given_rates(price: tuple[float, ...], usage: Usage) -> float:
    rate_in, rate_out, *of_cache = price
    read, write = of_cache or (rate_in, _LONG_WRITE * rate_in)
    dollars = (
        (usage.input or 0) * rate_in
        + (usage.cache_read or 0) * read
        + (usage.cache_write or 0) * write
        + (usage.long_cache_write or 0) * max(0, _LONG_WRITE * rate_in - write)
        + (usage.output or 0) * rate_out
    )
    return dollars / _MILLION


def _at_listed_rates(spec: ModelSpec, usage: Usage) -> float | None:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.prompt,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.long_cache_write,
        output_tokens=usage.output,
    )
    try:
        priced = genai_prices.calc_price(
            counts, spec.name.partition("/")[2], provider_id=spec.provider
        )
    except LookupError:
        return None
    return float(priced.total_price) if priced.total_price or not usage.total else None


@functools.lru_cache(maxsize=1024)
def _highest_rates(spec: ModelSpec, tokens: int) -> tuple[float, float] | None:
    """Of a token in and a token out. Long prompts and cache writes cost more."""
    probes = (
        Usage(input=tokens, output=tokens),
        Usage(input=tokens, output=0),
        Usage(input=0, cache_read=tokens, output=0),
        Usage(input=0, cache_write=tokens, long_cache_write=tokens, output=0),
    )
    known = [dollars for each in probes if (dollars := charge(spec, each).cost) is not None]
    if len(known) < len(probes):
        return None
    both, plain, *cached = known
    return max(plain, *cached) / tokens, (both - plain) / tokens
