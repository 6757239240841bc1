"""What a local model is given, by who drives it. No model is downloaded or started."""

from pathlib import Path

import pytest

from outcome_bench.errors import InputError
from outcome_bench.experiment.resolve import resolved
from tests.support.command import options

LARGER, DEFAULT = "local/SmolLM3-3B", "local/SmolLM2-1.7B-Instruct"


@pytest.fixture
def setups(sample, monkeypatch):
    monkeypatch.setattr("outcome_bench.sandbox.engine.choose_sandbox", lambda **_: ("docker", ""))

    def resolve(**given):
        with resolved(options(sample, sandbox="auto", **given)) as experiment:
            return experiment.setups

    return resolve


@pytest.mark.parametrize("agent", ["mini-swe-agent", "claude-code"])
def test_a_program_gets_its_own_limits_and_time_for_a_slow_model(setups, agent):
    for setup in setups(agent=agent, model=LARGER):
        model, limits = setup.model, setup.limits
        assert (model.context_tokens, model.max_output_tokens) == (32_768, 1024)
        assert (model.call_seconds, limits.seconds, limits.turns) == (3600, 3600, 50)


def test_two_agents_are_compared_on_the_same_settings(setups):
    Path("mini.toml").write_text('agent = "mini-swe-agent"')
    program, built_in = setups(model=LARGER, arms="mini.toml,none", context_tokens=16_000)
    assert (program.model, program.limits) == (built_in.model, built_in.limits)
    assert program.model.context_tokens == 16_000


def test_the_built_in_agent_uses_a_models_own_tool_calls_only_where_they_are_known(setups):
    Path("own.gguf").touch()
    found = [setups(model=name)[0] for name in (LARGER, DEFAULT, "local/own.gguf")]
    assert [each.model.context_tokens for each in found] == [32_768, None, None]
    assert {each.limits.turns for each in found} == {3}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"model": DEFAULT}, f"context of 10,224 tokens.* has 8,192. Give --model {LARGER}"),
        ({"model": LARGER, "context_tokens": 9000}, "has 9,000. Raise --context-tokens"),
        ({"model": LARGER, "context_tokens": 70_000}, "65,536 tokens. Lower --context-tokens"),
        ({"model": LARGER, "agent": "codex"}, "cannot speak to"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(setups, given, cause):
    with pytest.raises(InputError, match=cause):
        setups(**{"agent": "mini-swe-agent"} | given)
