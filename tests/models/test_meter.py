"""What calls cost, how long they are waited for, and what a reply that meets the cap does."""

import threading
from types import SimpleNamespace

import pytest

from outcome_bench.models import patience, prices
from outcome_bench.models.meter import Meter
from outcome_bench.models.output_caps import with_room_to_think
from outcome_bench.models.protocol import Transient
from outcome_bench.models.size import Size
from outcome_bench.records.chat import Reply, Step
from outcome_bench.records.design import Limits, ModelSpec
from outcome_bench.records.providers import PROVIDERS
from outcome_bench.records.usage import Usage
from tests.support.dialects import ASKED, CHAT, DIALECTS, MESSAGES, cap_of, looks, model_at
from tests.support.gateways import Book
from tests.support.provider import busy

TWO, FOUR = (3, 15), (3, 15, 0.3, 3.75)
CACHED = Usage(input=1000, cache_read=100_000, cache_write=10_000, output=2000)


def metered(model, spec=None, **limits):
    return Meter(model, spec or model.spec, Limits(**limits), threading.Event(), Book(), "trial")


class Reporting:
    def __init__(self, *usages):
        self.usages = list(usages)

    def reply(self, conversation):
        return Reply(text="Well.", usage=self.usages.pop(0))


def trial_of(spec, *usages):
    meter, asked = metered(Reporting(*usages), spec), ASKED
    for _ in usages:
        asked = asked.replace(steps=(*asked.steps, Step(reply=meter.reply(asked))))
    return meter


def priced(price, provider="anthropic"):
    return ModelSpec(name=f"{provider}/m", price=price)


def test_a_memorys_call_of_unknown_size_erases_no_other_call():
    counted = Usage(input=100, output=50)
    meter = trial_of(priced((1e6, 1e6)), counted)
    for usage in (counted, Usage(), counted):
        reply = Reply(text="Noted.", usage=usage)
        way = SimpleNamespace(attempt=lambda cap, reply=reply: reply, check=lambda: None)
        meter.call(way, Size.of(ASKED), of_memory=True)
    assert (meter.memory_usage.total, meter.memory_cost, meter.whole_cost) == (300, 300, 450)
    assert meter.memory_is_incomplete
    assert meter.counted == (450, 450, True)


def test_a_call_of_unknown_size_leaves_the_others_as_a_lower_bound():
    first, third = (
        Usage(input=0, cache_write=9000, output=0),
        Usage(input=0, cache_read=9000, output=0),
    )
    meter = trial_of(priced((1e6, 1e6, 1e5, 1e6)), first, Usage(), third)
    assert (meter.usage.total, meter.counted) == (None, (18_000, 9900, True))


def test_four_rates_give_the_bill_and_two_an_upper_bound():
    assert prices.cost(priced(FOUR), CACHED) == pytest.approx(0.003 + 0.03 + 0.0375 + 0.03)
    assert prices.cost(priced(TWO), CACHED) == pytest.approx(0.003 + 0.3 + 0.06 + 0.03)
    assert [prices.is_bound(priced(each), CACHED) for each in (FOUR, TWO)] == [False, True]
    assert not prices.is_bound(priced(TWO), Usage(input=5, output=5))


@pytest.mark.parametrize(
    "spec", [priced(TWO), priced(FOUR), priced((1, 1, 9, 0)), ModelSpec(name="openai/gpt-4o")]
)
@pytest.mark.parametrize("prompt", [5000, 300_000])
def test_no_use_of_the_cache_costs_more_than_was_reserved(spec, prompt):
    reserved = prices.worst_case(spec, prompt + 100, 100).cost
    for kinds in (["input"], ["cache_read"], ["cache_write"], ["cache_write", "long_cache_write"]):
        usage = Usage(input=0, output=100).replace(**dict.fromkeys(kinds, prompt))
        assert prices.cost(spec, usage) <= prices.charge(spec, usage).cost <= reserved + 1e-12


@pytest.mark.parametrize("price", [TWO, FOUR])
@pytest.mark.parametrize(
    ("provider", "fresh"), [("anthropic", "cache_write"), ("openai-compatible", "input")]
)
def test_dollars_do_not_depend_on_a_cache_that_another_trial_warmed(price, provider, fresh):
    def call(read, new):
        return Usage(input=0, cache_read=read, output=10).replace(**{fresh: new})

    first, warmed = (
        trial_of(priced(price, provider), call(read, 21_000 - read), call(21_000, 500))
        for read in (0, 20_000)
    )
    assert warmed.cost <= first.cost == pytest.approx(first.cold_cost)
    assert warmed.cold_cost == pytest.approx(first.cost)


def test_what_others_kept_cached_while_a_trial_was_idle_is_no_gain_to_it(monkeypatch):
    monkeypatch.setitem(PROVIDERS, "anthropic", PROVIDERS["anthropic"]._replace(cache_seconds=0))
    first = Usage(input=0, cache_write=21_000, output=10)
    alone, helped = (
        trial_of(priced(FOUR), first, first.replace(cache_read=read, cache_write=21_500 - read))
        for read in (0, 20_000)
    )
    assert helped.cost < helped.cold_cost == pytest.approx(alone.cost)


@pytest.mark.parametrize(("is_busy", "least", "most"), [(True, 1800, 1900), (False, 30, 40)])
def test_an_overload_gets_half_an_hour_and_another_failure_half_a_minute(is_busy, least, most):
    def fail():
        raise Transient("No.", maybe_billed=False, busy=is_busy)

    pauses = []
    with pytest.raises(Transient):
        patience.retrying(pauses.append, lambda said: None)(fail)
    assert least <= sum(pauses) <= most
    assert max(pauses) <= 60


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_built_in_agent_waits_out_an_overload_unpaid(provider, dialect):
    provider.replies(*[busy(529)] * (patience.ATTEMPTS + 1), looks(dialect))
    with model_at(provider, dialect) as model:
        (meter := metered(model)).reply(ASKED)
    assert (len(meter.replies), meter.usage.total, meter.spend.tokens) == (1, 110, 110)


def cut(dialect, output):
    ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    ending = {MESSAGES: {"stop_reason": "max_tokens"}, CHAT: {"finish": "length"}}.get(
        dialect, ending
    )
    return looks(dialect, output=output, arguments='{"at', **ending)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_default_cap_rises_when_a_reply_meets_it_and_all_is_counted(provider, dialect):
    provider.replies(cut(dialect, 16_000), cut(dialect, 32_000), looks(dialect))
    with model_at(provider, dialect, max_output_tokens=16_000, output_ceiling=128_000) as model:
        reply = (meter := metered(model)).reply(ASKED)
    assert [cap_of(request) for request in provider.requests] == [16_000, 32_000, 64_000]
    assert (reply.stop, len(meter.replies)) == ("done", 1)
    assert meter.usage.total == meter.spend.tokens == 48_310


@pytest.mark.parametrize(("ceiling", "allowance"), [(None, 10**6), (128_000, 30_000)])
def test_a_cap_or_an_allowance_that_the_user_set_holds(provider, ceiling, allowance):
    provider.replies(cut(CHAT, 16_000))
    with model_at(provider, CHAT, max_output_tokens=16_000, output_ceiling=ceiling) as model:
        assert metered(model, tokens=allowance).reply(ASKED).stop == "length"
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("effort", "cap"),
    [(None, 16_000), ("low", 16_000), ("medium", 32_000), ("high", 64_000), ("xhigh", 128_000)],
)
def test_the_cap_rises_with_the_effort(effort, cap):
    assert with_room_to_think(ModelSpec(name="openai/m", effort=effort)).max_output_tokens == cap
