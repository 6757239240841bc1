"""A script's git commands run once."""

import shutil
from contextlib import contextmanager

import pytest

from outcome_bench.base.files import cache
from outcome_bench.errors import Fault
from outcome_bench.runner import replaying
from outcome_bench.runner.replaying import Replaying
from outcome_bench.sandbox.host import HostSandbox
from outcome_bench.sandbox.protocol import Output, SandboxSpec
from tests.support.command import lines, run


class Counting:
    """Sandboxes in which a command prints how many have run."""

    version = "counting"

    def __init__(self, **ending):
        self.opened = self.closed = self.ran = 0
        self._ending = {"status": 0, "overflowed": False, "timed_out": False} | ending

    def image(self, spec):
        return self.version

    @contextmanager
    def open(self, spec):
        self.opened += 1
        yield self
        self.closed += 1

    def run(self, *_):
        self.ran += 1
        return Output(str(self.ran), **self._ending)


def said(boxes, workspace="one", command=("git", "log"), env=(), max_bytes=100, **more):
    with boxes.open(SandboxSpec(workspace=workspace, **more)) as box:
        return box.run(command, dict(env), 1, max_bytes).text


def test_the_same_command_opens_no_second_sandbox():
    boxes = Replaying(real := Counting())
    assert [said(boxes), said(boxes)] == ["1", "1"]
    assert (real.opened, real.closed) == (1, 1)


def test_a_later_run_has_it_too_unless_its_image_differs_or_the_file_is_damaged():
    real = Counting()
    assert [said(Replaying(real)), said(Replaying(real))] == ["1", "1"]
    (kept,) = cache("validations").iterdir()
    kept.write_text(kept.read_text()[:-5])
    assert said(Replaying(real)) == "2"
    real.version = "with another git"
    assert said(Replaying(real)) == "3"


@pytest.mark.parametrize(
    "other",
    [{"workspace": "two"}, {"command": ["git", "show"]}, {"env": {"TZ": "X"}}, {"max_bytes": 5}],
)
def test_a_command_that_differs_in_anything_is_run(other):
    boxes = Replaying(Counting())
    assert [said(boxes), said(boxes, **other)] == ["1", "2"]


@pytest.mark.parametrize(
    ("asked", "ending"),
    [
        ({"writable": True}, {}),
        ({"command": ["bash", "-c", "date"]}, {}),
        ({}, {"timed_out": True}),
        ({}, {"status": 128}),
        ({}, {"status": 137}),
        ({}, {"status": -9}),
    ],
)
def test_what_may_end_otherwise_is_run_again(asked, ending):
    boxes = Replaying(Counting(**ending))
    assert [said(boxes, **asked), said(boxes, **asked)] == ["1", "2"]


def test_a_tool_that_outlives_its_trial_opens_nothing():
    real = Counting()
    with Replaying(real).open(SandboxSpec(workspace="one")) as box:
        pass
    with pytest.raises(Fault):
        box.run(["git", "log"], {}, 1, 100)
    assert not real.opened


def test_a_run_gives_the_same_trials_with_fewer_commands(sample, monkeypatch, unreported):
    commands, real = [], HostSandbox.run
    monkeypatch.setattr(HostSandbox, "run", lambda *args: commands.append(args) or real(*args))

    def trials(out):
        commands.clear()
        run(sample, out=out, limit=2, repeats=3, jobs=1)
        kept = ("task", "arm", "repeat", "answer", "turns", "correct")
        return [[each[name] for name in kept] for each in lines(f"{out}/trials.jsonl")]

    replayed, few = trials("replayed"), len(commands)
    assert (trials("again"), commands) == (replayed, [])
    shutil.rmtree(cache("validations"))
    monkeypatch.setattr(replaying, "MOST_CHARACTERS", -1)
    assert trials("whole") == replayed
    assert 0 < 3 * few <= len(commands)
