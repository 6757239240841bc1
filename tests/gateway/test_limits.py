"""A trial's limits and a run's caps hold exactly, however an agent calls."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from outcome_bench.errors import InputError, Stopped
from outcome_bench.gateway import standing
from outcome_bench.records.chat import Reply
from outcome_bench.records.providers import PROTOCOLS
from outcome_bench.records.trials import Ending
from outcome_bench.records.usage import Usage
from tests.support.gateways import STOP, Book, Looker, body, post, served


class Counter:
    """A token is four characters."""

    def reply(self, conversation):
        sent = len(conversation.system + conversation.question) // 4
        return Reply(text="Yes.", usage=Usage(input=sent, output=5))


@pytest.fixture(autouse=True)
def _prompt_backstop(monkeypatch):
    monkeypatch.setattr(standing, "BACKSTOP_SECONDS", 0.3)


def at_once(trial, calls, **fields):
    with ThreadPoolExecutor(calls) as pool:
        return sorted(pool.map(lambda _: post(trial, **fields).status_code, range(calls)))


def test_calls_at_once_run_side_by_side_and_stop_at_the_turn_limit(hosted):
    hosted.delay, inside = 0.4, []
    reply = hosted.model.reply
    hosted.model.reply = lambda said: inside.append(len(hosted.requests)) or reply(said)
    with served(hosted=hosted, turns=5) as trial:
        assert at_once(trial, 12) == [200] * 5 + [STOP] * 7
        assert trial.killed.wait(10)
    assert inside[0] > 1
    assert (trial.gateway.ending, hosted.calls) == (Ending.TURN_LIMIT, 5)
    assert len(trial.gateway.conversation("Why?").steps) == len(trial.meter.replies) == 5


def test_calls_at_once_never_pass_the_token_limit(hosted):
    hosted.model, hosted.delay = Counter(), 0.05
    with served(hosted=hosted, tokens=60_000, turns=99) as trial:
        statuses = at_once(trial, 30, text="word" * 5000)
    assert (trial.gateway.ending, statuses.count(200)) == (Ending.TOKEN_LIMIT, hosted.calls)
    assert 30_000 < hosted.tokens == trial.meter.usage.total <= 60_000


def test_a_long_prompt_is_reserved_by_its_known_count_and_its_growth():
    marked = [{"type": "text", "text": "word" * 25_000, "cache_control": {"type": "ephemeral"}}]
    with served(Counter(), tokens=110_000) as trial:
        assert post(trial, system=marked).status_code == 200
        assert post(trial, system="word" * 25_000, text="more" * 1000).status_code == 200
    first, second = trial.account.reserved
    assert first.tokens > 100_000 + 4096
    assert 25_000 + 4000 + 4096 < second.tokens < 35_000


def test_a_first_call_that_does_not_fit_stops_the_run():
    with pytest.raises(InputError, match="--trial-tokens"), served(Looker(), tokens=5000) as trial:
        status = post(trial).status_code
    assert status == STOP


def test_a_cap_stops_the_run_before_the_provider_is_called(hosted):
    class Spent(Book):
        def reserve(self, purpose, worst):
            raise Stopped("The cap is reached.")

    with pytest.raises(Stopped, match="cap"), served(hosted=hosted, account=Spent()) as trial:
        seen = post(trial).status_code, trial.killed.wait(10)
    assert (seen, hosted.requests) == ((STOP, True), [])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("asked", "sent"), [(64_000, 4096), (None, 4096), (-1, 4096), (50, 50)])
def test_the_output_cap_holds_whatever_the_agent_asks(hosted, protocol, asked, sent):
    name = {"messages": "max_tokens", "responses": "max_output_tokens"}.get(protocol)
    with served(hosted=hosted) as trial:
        post(trial, protocol, **{name or "max_completion_tokens": asked})
    assert [value for key, value in hosted.requests[0].items() if "max_" in key] == [sent]


def test_a_thinking_budget_stays_under_the_cap(hosted):
    with served(hosted=hosted) as trial:
        post(trial, max_tokens=32_000, thinking={"type": "enabled", "budget_tokens": 31_999})
    assert 1024 <= hosted.requests[0]["thinking"]["budget_tokens"] < 4096


def test_an_agent_that_hangs_is_killed_at_the_time_limit():
    with served(Looker(), seconds=0.2) as trial:
        assert trial.killed.wait(10)
    assert trial.gateway.ending is Ending.TIME_LIMIT


def test_a_call_under_way_at_the_time_limit_is_a_turn_at_its_worst_case(hosted):
    hosted.delay = 5
    with served(hosted=hosted, seconds=1) as trial:
        assert post(trial).status_code == STOP
    assert (trial.gateway.ending, trial.meter.replies) == (Ending.TIME_LIMIT, [Reply()])
    assert trial.account.settled == trial.account.reserved


def test_a_wait_for_room_under_a_cap_is_not_the_agents_time():
    class Slow(Book):
        def reserve(self, purpose, worst):
            time.sleep(1.5)
            return super().reserve(purpose, worst)

    with served(Looker(), account=Slow(), seconds=1.2) as trial:
        assert post(trial).status_code == 200
    assert trial.gateway.ending is None


def test_a_memorys_calls_are_paid_for_apart_and_outlast_the_agents_limit(hosted):
    with served(hosted=hosted, turns=1, tokens=5500, spec={"price": (1e6, 1e6)}) as trial:
        assert [post(trial).status_code for _ in range(2)] == [200, STOP]
        token = trial.gateway.memory_token
        statuses = [post(trial, token=token, text="Observe.").status_code for _ in range(4)]
    meter, gateway, made = trial.meter, trial.gateway, statuses.count(200)
    assert 1 < made < 4
    assert (len(meter.replies), meter.usage.total, meter.cost) == (1, 150, 150)
    assert meter.memory_usage.total == meter.memory_cost == 150 * made
    assert meter.spend.tokens == hosted.tokens
    assert (gateway.ending, gateway.was_sent("Observe.")) == (Ending.TURN_LIMIT, False)
    assert gateway.refused[0].startswith("The memory asked for more")


def test_a_stopped_run_kills_the_agent_and_does_not_wait_for_the_provider(hosted):
    hosted.delay = 20
    with served(hosted=hosted) as trial:
        with pytest.raises(Exception, match="timed out"):
            trial.http.post("/v1/messages", json=body(), timeout=0.3)
        while not hosted.requests:
            time.sleep(0.01)
        trial.meter.halt.set()
        assert trial.killed.wait(10)
    assert (trial.gateway.fault, hosted.calls) == ("the run was stopped", 0)
    assert trial.account.settled == trial.account.reserved
