"""Two models in one run of a real program, each at its own provider."""

import json
import re
from pathlib import Path

import pytest

from tests.support.command import run
from tests.support.hosted import Hosted
from tests.support.programs import Saying

MODELS = {
    "claude-code": ("anthropic/claude-sonnet-5-5", "anthropic/claude-opus-5-6"),
    "codex": ("openai/gpt-6.2-sol", "openai/gpt-6-luna"),
}
ONE = {"sandbox": "docker", "families": "introduced", "limit": 1, "repeats": 1}
OF_A_SESSION = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{64}\b|\b\d{13}\b")
"""Ids and times."""


@pytest.mark.timeout(1200)
@pytest.mark.usefixtures("engine", "unreported")
@pytest.mark.parametrize("agent", MODELS)
def test_an_arms_model_is_sent_just_what_it_would_be_sent_as_the_runs(agent, sample, monkeypatch):
    """These programs word their prompts and choose their tools by the model, so the two swap places."""
    with Hosted(Saying(), "first-key") as first, Hosted(Saying(), "second-key") as second:
        served = []
        for model, hosted, variable in zip(MODELS[agent], (first, second), "AB", strict=True):
            monkeypatch.setenv(variable, hosted.key)
            url = hosted.address if model.startswith("anthropic/") else hosted.url
            served.append({"model": model, "base_url": url, "api_key_env": variable})
        for usual, own in (served, reversed(served)):
            Path("own.toml").write_text("\n".join(f'{k} = "{v}"' for k, v in own.items()))
            given = ONE | usual | {"out": usual["api_key_env"], "max_tokens": 10**9}
            run(sample, agent=agent, arms="own.toml,none", **given)

    for model, hosted in zip(MODELS[agent], (first, second), strict=True):
        assert [each["model"] for each in hosted.requests] == [model.partition("/")[2]] * 2
        one, other = (OF_A_SESSION.sub("", json.dumps(each)) for each in hosted.requests)
        assert json.loads(one) == json.loads(other)
