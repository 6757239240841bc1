import threading

import pytest

from outcome_bench import api
from tests.support.command import flags, lines, run
from tests.support.engines import containers, volumes
from tests.support.forks import started
from tests.support.provider import chat, give_up
from tests.support.relay import Relay

SMALL = {"sandbox": "docker", "limit": 1, "repeats": 1, "jobs": 1}


@pytest.mark.parametrize("victim", ["engine", "command"])
def test_a_kill_in_mid_trial_loses_no_scored_trial_and_clean_removes_what_it_leaves(
    engine, sample, provider, monkeypatch, unreported, victim
):
    known, held = threading.Event(), set()

    def script(request):
        if len(provider.requests) != 2:
            return give_up(request)
        known.wait()
        held.update(volumes(engine, command.pid))
        relay.stop() if victim == "engine" else command.kill()
        return chat("shell", {"command": "true"})

    provider.script = script
    with Relay(engine) as relay, monkeypatch.context() as patch:
        patch.setenv("DOCKER_HOST", relay.address)
        with started(*flags(sample, provider, **SMALL)) as command:
            known.set()
    assert command.returncode == {"engine": 3, "command": -9}[victim]
    assert ("has stopped answering" in command.stderr) == (victim == "engine")
    (scored,) = lines("run/trials.jsonl")

    api.clean()
    assert held
    assert not containers(engine, command.pid) | volumes(engine, command.pid)

    run(sample, provider, **SMALL)
    first, second = lines("run/trials.jsonl")
    assert (first, second["status"], len(provider.requests)) == (scored, "answered", 3)
