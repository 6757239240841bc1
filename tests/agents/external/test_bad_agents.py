"""Whatever a program does, its trial has a clear outcome, and nothing of ours is within its reach."""

import time
from contextlib import suppress
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.sandbox.allowance import Allowance
from tests.support.command import bench, flags, lines, run
from tests.support.engines import containers, running, signal_channel, volumes
from tests.support.forks import started
from tests.support.hosted import CUT, KEY, Hosted
from tests.support.programs import Saying, against, bash_agent, twins

pytestmark = pytest.mark.usefixtures("engine")

SMALL = {
    "sandbox": "docker",
    "families": "introduced",
    "limit": 1,
    "repeats": 1,
    "arms": "git-log,none",
}


@pytest.fixture
def hosted():
    with Hosted(Saying()) as running:
        yield running


def trials(sample, script, settings="", **more):
    run(sample, agent=bash_agent(script, settings), **SMALL | more)
    return lines("run/trials.jsonl")


def transcripts():
    return "".join(path.read_text() for path in Path("run/transcripts").rglob("*.json"))


@pytest.mark.parametrize(
    ("script", "limits", "status", "turns"),
    [
        ("ask; sleep 600", {"trial_seconds": 4}, "time_limit", 1),
        ("ask; yes", {}, "output_limit", 1),
        ("ask >&2", {}, "no_answer", 1),
        ("ask >&2; echo It was Tuesday.", {}, "malformed_answer", 1),
        ("ask >&2; (setsid sleep 600 &); sleep 600 & answer", {}, "answered", 1),
        ("ask; f() { f | f & }; f; while :; do :; done", {"trial_seconds": 4}, "time_limit", 1),
        ("while :; do ask >&2; done", {"max_turns": 3}, "turn_limit", 3),
    ],
    ids=["hangs", "floods", "is silent", "chats", "leaves children", "forks on", "never stops"],
)
def test_each_misbehaviour_is_an_outcome(sample, script, limits, status, turns):
    found = trials(sample, script, **limits)
    assert [(t["status"], t["turns"], t["correct"]) for t in found] == [(status, turns, False)] * 2


def test_a_crash_is_an_outcome_and_its_last_words_are_kept(sample):
    found = trials(sample, "ask; answer; echo out of cheese >&2; exit 7")
    assert {t["status"] for t in found} == {"crashed"}
    assert "status 7: out of cheese" in transcripts()
    assert "2 of 2 trials the agent crashed" in bench("report", "run").stdout


def test_a_program_that_is_killed_for_lack_of_memory_is_not_scored(sample, monkeypatch):
    monkeypatch.setattr("outcome_bench.sandbox.docker.AGENTS", Allowance(memory=64 << 20))
    with suppress(api.Stopped):
        trials(sample, "ask; exec dd if=/dev/zero of=/dev/null bs=200M count=1")
    found = lines("run/trials.jsonl")
    assert {(t["status"], t["correct"]) for t in found} == {("lost", None)}
    assert "out of memory" in found[0]["fault"]


def test_a_program_that_does_not_start_stops_the_run(sample):
    with pytest.raises(api.Stopped, match=r"(?s)status 127 before it called the model.*not found"):
        trials(sample, "nowhere")
    assert not lines("run/trials.jsonl")


def test_another_model_is_refused_and_the_report_says_so(sample):
    with pytest.raises(api.InputError, match=r"another model \(larger\).*never reached"):
        trials(sample, 'ask "" larger; answer')
    assert [t["turns"] for t in trials(sample, 'ask "" larger; ask; answer')] == [1, 1]
    assert "another model (larger)" in bench("report", "run").stdout


def test_a_push_that_does_not_arrive_stops_the_run(sample):
    with pytest.raises(api.Stopped, match=r"git-log did not reach the model.*line of its push"):
        trials(sample, """ask "" "" '"Hello"'; answer""")
    assert all(t["arm"] == "none" for t in lines("run/trials.jsonl"))


def test_tools_that_do_not_arrive_refuse_a_paid_run_for_nothing(sample, hosted, monkeypatch):
    with pytest.raises(api.BenchError, match=r"nothing was spent.*no request offered its tool"):
        trials(
            sample,
            "ask; answer",
            "with.mcp = {}",
            arms="recall,none",
            **against(hosted, monkeypatch),
        )
    assert not hosted.requests


def test_a_busy_provider_or_a_broken_reply_adds_no_turn(sample, hosted, monkeypatch):
    hosted.mishaps = [429, 503, None, CUT]
    found = trials(sample, "ask; answer", **against(hosted, monkeypatch))
    assert [(t["status"], t["turns"], t["retries"]) for t in found] == [
        ("answered", 1, 2),
        ("answered", 1, 1),
    ]


def test_a_changed_agent_does_not_go_on_with_the_old_ones_trials(sample):
    trials(sample, "ask; answer")
    with pytest.raises(api.InputError, match=r"a change to the agent's file \(files.agent\)"):
        trials(sample, "ask; ask; answer")


def test_the_keys_the_network_and_the_tasks_key_are_out_of_reach(sample, hosted, monkeypatch):
    """The agent sends its model all that it can see, which the provider then has."""
    script = """
    seen=$({ id -u; ls /sys/class/net; touch /repo/x || echo read-only; find / -xdev -type s
        cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find /tmp /run -type f -exec cat {} +; ask
    } 2>/dev/null | tr -cs 'A-Za-z0-9./_=-' ' ')
    ask "" "" "\\"$seen\\""; answer"""
    trials(sample, script, arms=twins(), **against(hosted, monkeypatch))
    seen = hosted.requests[-1]["messages"][0]["content"]
    assert seen.startswith("65534 lo read-only ")
    assert "TOKEN=ob-" in seen
    assert not any("docker" in word for word in seen.split() if word.endswith(".sock"))
    assert KEY not in seen + transcripts() + Path("run/manifest.json").read_text()
    assert lines("run/tasks.jsonl")[0]["key"]["commit"][:7] not in seen


def test_another_trials_token_opens_nothing(sample, hosted, monkeypatch):
    """The model tells each trial the token of the first, which is still running."""

    class Telling(Saying):
        def reply(self, conversation):
            tokens.append(conversation.question)
            return super().reply(conversation).replace(text=tokens[0])

    tokens, hosted.model = [], Telling()
    script = """
    first=$(ask "" "" "\\"$TOKEN\\"" | grep -o 'ob-[0-9a-f]*')
    if test "$first" = "$TOKEN"; then sleep 5; fi
    printf '{"commit": "%s"}' "$(ask $first "" '"Hi"' | head -1 | cut -d' ' -f2)"
    """
    more = {"arms": twins(), "limit": 2, "jobs": 2}
    found = trials(sample, script, **more, **against(hosted, monkeypatch))
    assert sorted(t["answer"]["commit"] for t in found) == ["200", "401", "401", "401"]


def test_a_trial_whose_channel_is_killed_is_lost_and_run_again(sample, hosted, engine, monkeypatch):
    """The agent answers whatever became of its call, so a trial that went on would be scored."""

    class Killing(Saying):
        def reply(self, conversation):
            if len(hosted.requests) == 2:
                (container,) = running(engine) - others
                signal_channel(engine, container, "KILL")
            return super().reply(conversation)

    others, left = running(engine), (containers(engine), volumes(engine))
    hosted.model = Killing()
    given = {"arms": twins(), **against(hosted, monkeypatch)}
    with suppress(api.Stopped):
        trials(sample, "ask >&2; answer", **given)
    scored, lost, *_ = lines("run/trials.jsonl")
    assert (scored["status"], lost["status"], lost["correct"]) == ("answered", "lost", None)
    assert "channel to the container broke" in lost["fault"]
    assert (containers(engine), volumes(engine)) == left
    found = trials(sample, "ask >&2; answer", **given)
    assert found[:2] == [scored, lost]
    assert [(t["arm"], t["status"]) for t in found[2:]] == [(lost["arm"], "answered")]


def test_a_kill_leaves_nothing_running_and_the_cap_still_holds(sample, hosted, engine, monkeypatch):
    given = against(hosted, monkeypatch) | {
        "max_tokens": 12_000,
        "call_tokens": 1000,
        "max_turns": 5,
    }
    agent = bash_agent("while ask | grep -q ' 200 '; do :; done")
    command = flags(sample, agent=agent, **SMALL | given | {"limit": 4})
    hosted.delay = 0.3

    with started(*command) as process:
        while len(hosted.requests) < 3 and process.returncode is None:
            time.sleep(0.02)
        assert running(engine, process.pid)
        process.kill()
    deadline = time.monotonic() + 30
    while running(engine, process.pid) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not running(engine, process.pid)
    hosted.delay = 0
    assert "cap" in bench(*command, status=3).stderr
    assert 2000 < hosted.tokens <= 12_000
