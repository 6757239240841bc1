import gc
import http.client
import subprocess
import sys
import threading
import time

import psutil
import pytest

from outcome_bench.agents.builtin.shell import shell_tools
from outcome_bench.errors import Fault
from outcome_bench.records.design import Limits
from outcome_bench.sandbox.docker import container
from outcome_bench.sandbox.protocol import SandboxSpec
from tests.support.command import lines, run
from tests.support.engines import running
from tests.support.provider import chat, give_up, turn_of
from tests.support.zones import commit_at

HOLDER = """
import sys, time
from pathlib import Path
from outcome_bench.sandbox.docker import container
from outcome_bench.sandbox.engine import Engine
from outcome_bench.sandbox.protocol import SandboxSpec
engine = Engine()
with container(engine, engine.image(), SandboxSpec(workspace=Path(sys.argv[1])), 600) as box:
    print(box.id, flush=True)
    time.sleep(600)
"""


@pytest.fixture
def box(engine, tmp_path):
    (tmp_path / "work").mkdir(0o777)
    (tmp_path / "work").chmod(0o777)
    with container(engine, engine.image(), SandboxSpec(workspace=tmp_path / "work"), 120) as opened:
        yield opened


def shell(box, command, **limits):
    (action,) = shell_tools(box, Limits(**limits))
    return action.perform({"command": command})


def is_gone(engine, name, patience=20):
    deadline = time.monotonic() + patience
    while engine.api.containers(all=True, filters={"id": name}) and time.monotonic() < deadline:
        time.sleep(0.2)
    return time.monotonic() < deadline


def test_a_command_has_no_network_no_root_no_capabilities_and_limits(box, engine):
    said = shell(
        box, "id -u; ls /sys/class/net; grep -E 'CapBnd|NoNewPrivs' /proc/self/status"
    ).text
    assert said.split() == ["65534", "lo", "CapBnd:", "0" * 16, "NoNewPrivs:", "1"]
    config = engine.api.inspect_container(box.id)["HostConfig"]
    assert (config["Memory"], config["PidsLimit"]) == (2 << 30, 256)


def test_what_a_trial_writes_reaches_neither_the_workspace_nor_another_trial(box, engine, tmp_path):
    assert shell(box, "touch /repo/x").error
    assert shell(box, "echo kept > /tmp/x").text == "[no output]"
    assert shell(box, "cat /tmp/x").text == "kept"
    with container(engine, engine.image(), SandboxSpec(workspace=tmp_path / "work"), 60) as other:
        assert shell(other, "cat /tmp/x").error
    assert is_gone(engine, other.id)
    assert not list((tmp_path / "work").iterdir())


def test_a_timeout_kills_the_command_and_all_that_it_started(box):
    result = shell(box, "echo begun; setsid sleep 77 & sleep 77", command_seconds=1)
    assert result.text == "begun\n[cut: the command was stopped after 1 seconds]"
    assert "77" not in shell(box, "cat /proc/[0-9]*/cmdline").text


def test_a_command_that_stops_its_own_timer_meets_the_backstop(box):
    assert "was stopped after" in shell(box, "kill -STOP $PPID; sleep 77", command_seconds=1).text


def test_endless_binary_and_split_output_is_bounded_text(box):
    endless = shell(box, "yes", output_characters=10)
    assert endless.cut
    assert endless.text.endswith("because its output went on]")
    assert len(endless.text) < 200
    assert shell(box, r"printf 'a\xff\x00b'").text == "a\ufffd\0b"
    assert shell(box, r"printf '\xc3'; sleep 0.2; printf '\xa9'").text == "é"


def test_more_processes_than_the_limit_or_killing_all_leaves_the_container_usable(box):
    assert "fork" in shell(box, "for i in $(seq 400); do sleep 60 & done", command_seconds=3).text
    shell(box, "f() { f | f & }; f; sleep 1", command_seconds=3)
    shell(box, "kill -9 -1")
    assert shell(box, "echo fine").text == "fine"


def test_a_vanished_container_is_a_fault(box, engine):
    engine.api.kill(box.id)
    with pytest.raises(Fault):
        shell(box, "true")


def test_a_container_does_not_outlive_a_killed_run(engine, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, tmp_path], stdout=subprocess.PIPE, text=True
    ) as holder:
        name = holder.stdout.readline().strip()
        assert engine.api.inspect_container(name)["State"]["Running"]
        holder.kill()
    assert is_gone(engine, name)


def test_a_hosted_model_gets_a_shell_with_history_and_without_its_key(
    engine, sample, provider, monkeypatch
):
    monkeypatch.setenv("DUMMY_KEY", "dummy-key-123456")
    command = "env; cat /proc/*/environ; git log --oneline -S open_till"
    provider.script = lambda r: give_up(r) if turn_of(r) else chat("shell", {"command": command})
    run(sample, provider, sandbox="docker", api_key_env="DUMMY_KEY", limit=1, repeats=1)
    seen = provider.requests[1]["messages"][-1]["content"]
    assert sample.marks["open_till"][:7] in seen
    assert "dummy-key" not in seen


def test_a_container_that_vanishes_mid_command_loses_only_its_trial(engine, sample, provider):
    def script(request):
        if len(provider.requests) > 1:
            return give_up(request)
        (ours,) = running(engine)
        threading.Timer(1, engine.api.kill, [ours]).start()
        return chat("shell", {"command": "sleep 30"})

    provider.script = script
    run(sample, provider, sandbox="docker", limit=2, repeats=1)
    assert [(t["status"], t["correct"]) for t in lines("run/trials.jsonl")][:2] == [
        ("lost", None),
        ("answered", False),
    ]


def test_guided_tools_give_the_same_in_a_container_as_on_the_host(engine, sample):
    for sandbox in ("docker", "host"):
        run(sample, sandbox=sandbox, out=sandbox, limit=3, repeats=1)
    inside, outside = (
        [(t["answer"], t["tokens"]) for t in lines(f"{s}/trials.jsonl")] for s in ("docker", "host")
    )
    assert inside == outside


def test_a_command_leaves_no_socket_to_the_garbage_collector(box, request):
    request.addfinalizer(gc.enable)
    gc.disable()
    open_files = []
    for _ in range(24):
        shell(box, "true")
        open_files.append(psutil.Process().num_fds())
    # The SDK keeps a connection for each of its last 25 addresses, so the first ones add up.
    assert open_files[-1] <= open_files[-9] + 2


def test_git_in_a_shell_gives_dates_in_utc(engine, history):
    commit_at(history, "2021-03-04T23:30:00-0800")
    with container(engine, engine.image(), SandboxSpec(workspace=history.path), 60) as box:
        assert "2021-03-05 07:30:00 +0000" in shell(box, "git log -1").text


def test_a_workspace_may_have_a_colon_in_its_path(engine, tmp_path):
    (tmp_path / "a:b").mkdir()
    (tmp_path / "a:b/file").write_text("here")
    with container(engine, engine.image(), SandboxSpec(workspace=tmp_path / "a:b"), 60) as box:
        assert shell(box, "cat file").text == "here"


def test_a_workspace_that_is_gone_is_a_fault_and_is_not_made_anew_and_empty(engine, tmp_path):
    opening = container(engine, engine.image(), SandboxSpec(workspace=tmp_path / "gone"), 60)
    with pytest.raises(Fault, match="gone is missing"), opening:
        pass
    assert not (tmp_path / "gone").exists()


def test_output_is_whole_when_this_process_is_slow_to_read_it(box, monkeypatch):
    begin = http.client.HTTPResponse.begin

    def late(response):
        time.sleep(0.5)
        begin(response)

    monkeypatch.setattr(http.client.HTTPResponse, "begin", late)
    assert shell(box, "echo first; sleep 1; echo last").text == "first\nlast"
