"""Running out is an outcome if the agent did it, and a fault if anything else did."""

import pytest

from outcome_bench.agents.builtin.shell import shown
from outcome_bench.errors import Fault
from outcome_bench.records.design import Limits
from outcome_bench.sandbox import allowance, docker
from outcome_bench.sandbox.allowance import MARK_AS_PLUGIN, Allowance, Strain
from outcome_bench.sandbox.protocol import SandboxSpec

SMALL = Allowance(memory=64 << 20, processes=40, scratch=32 << 20)


@pytest.fixture
def opened(engine, tmp_path, monkeypatch):
    for module in (allowance, docker):
        monkeypatch.setattr(module, "AGENTS", SMALL)
    return lambda **more: docker.container(
        engine, engine.image(), SandboxSpec(workspace=tmp_path, **more), 120
    )


def holding(megabytes, seconds=1):
    """`dd` keeps its block until the pipe takes it."""
    return f"dd if=/dev/zero bs={megabytes}M count=1 2>/dev/null | sleep {seconds}"


def bash(run, script):
    return run(["bash", "-c", script], {}, 60, 10_000)


def test_an_agent_that_uses_up_its_allowance_is_told_so_and_goes_on(opened):
    with opened() as box:
        killed = bash(box.run, f"{holding(100)}; true")
        assert (killed.status, killed.exhausted) == (0, "memory")
        assert "out of memory" in shown(killed, Limits()).text
        many = box.run(["sh", "-c", "for n in $(seq 50); do sleep 9 & done"], {}, 60, 10_000)
        assert many.exhausted == "processes"
        assert bash(box.run, "echo fine") == ("fine\n", 0, False, False, None)


def test_a_plugin_takes_nothing_from_the_agent_and_gives_it_nothing(opened):
    with opened(for_plugin=SMALL) as box:
        bash(box.run_and_leave, f"{MARK_AS_PLUGIN}; ({holding(45, 60)}) >/dev/null 2>&1 &")
        assert bash(box.run_and_leave, holding(45)).exhausted is None
        bash(box.run_and_leave, "kill -9 $(grep -l '^dd$' /proc/*/comm | cut -d/ -f3)")
        assert bash(box.run_and_leave, holding(90, 2)).exhausted == "memory"
        assert bash(box.run_and_leave, "echo fine").text == "fine\n"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (holding(200), "the plugin used more than its 0.0625 GB"),
        (
            "for n in $(seq 50); do sleep 9 & done; sleep 1; sh -c 'while :; do sleep 9 & done'",
            "the plugin started over 40 processes",
        ),
    ],
)
def test_a_plugin_that_crowds_the_agent_out_is_a_fault(opened, script, said):
    with opened(for_plugin=SMALL) as box, pytest.raises(Fault, match=said):
        bash(box.run_and_leave, f"{MARK_AS_PLUGIN}; exec >/dev/null 2>&1; {script}")


@pytest.mark.parametrize(
    ("report", "is_the_machines"),
    [
        ("memory.events oom 0\nmemory.events oom_kill 1\n", True),
        ("memory.events oom 1\nmemory.events oom_kill 1\n", False),
        ("memory.events oom 0\nmemory.events oom_kill 0\n", False),
        ("memory.oom_control oom_kill 1\nmemory.failcnt 0\nmemory.memsw.failcnt 0\n", True),
        ("memory.oom_control oom_kill 1\nmemory.failcnt 0\nmemory.memsw.failcnt 9\n", False),
    ],
)
def test_a_kill_in_a_container_that_was_not_full_is_the_machines(report, is_the_machines):
    assert bool(Strain.read(report).fault(None)) == is_the_machines
