"""A second process saves time, and changes nothing else."""

import signal
import subprocess
import sys
import time

import psutil
import pytest

from outcome_bench import api
from outcome_bench.base.files import cache
from outcome_bench.base.processes.forerunner import Forerunner
from outcome_bench.suites.git.constant import Constant
from outcome_bench.suites.questions import family, prover

UNGUARDED = """
import signal, sys
from outcome_bench import api
from outcome_bench.base.processes.forerunner import Forerunner
from outcome_bench.suites.questions import prover

signal.signal(signal.SIGINT, signal.default_int_handler)
prover.FEWEST_COMMITS, prover.usable_cores = 0, lambda: 2
Forerunner.turn = lambda *_: print("at work", flush=True) or sys.stdin.read()
api.mine(api.Options(repo=sys.argv[1], tasks="standard"))
"""


@pytest.fixture
def mined(longer, monkeypatch, tmp_path):
    """Cold, unless the name of a cache is given again."""
    monkeypatch.setattr(prover, "usable_cores", lambda: 2)

    def mine(name, *, is_large=True, **more):
        monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(tmp_path / name))
        monkeypatch.setattr(prover, "FEWEST_COMMITS", 0 if is_large else 10**6)
        found = api.mine(api.Options(repo=longer.path, **{"tasks": "standard"} | more))
        assert not list(cache("scratch").iterdir())
        return found.tasks, {name: list(each.items()) for name, each in found.skipped.items()}

    return mine


def until(holds):
    deadline = time.monotonic() + 300
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_second_process_proves_what_one_would_have_and_is_started_only_if_needed(
    mined, monkeypatch
):
    class NotHere(Exception):
        pass

    def left_to_the_other(self, name, job):
        def is_done():
            with monkeypatch.context() as patch:
                patch.setattr(family, "_examine", refuse)
                try:
                    return job()
                except NotHere:
                    return None

        expect(self, name, job)
        until(is_done)
        given.append(name)

    def refuse(*_):
        raise NotHere

    given, expect = [], Forerunner.expect
    monkeypatch.setattr(Forerunner, "expect", left_to_the_other)
    together = mined("two")
    assert len(given) > 3
    monkeypatch.setattr(Forerunner, "start", lambda _: pytest.fail("It started a process."))
    assert together == mined("two") == mined("one", is_large=False)
    assert mined("few", limit=5)


def test_its_death_changes_nothing(mined, monkeypatch):
    alone, start = mined("one", is_large=False), Forerunner.start
    monkeypatch.setattr(Forerunner, "start", lambda self: start(self) or self._child.kill())
    assert mined("two") == alone


def test_a_family_with_code_of_ones_own_stays_in_this_process(mined, monkeypatch):
    monkeypatch.setattr(Constant, "objection", lambda *_: "not to my taste")
    monkeypatch.setattr(Forerunner, "expect", lambda *_: pytest.fail("It was handed over."))
    _, skipped = mined("own", families="constant,introduced")
    assert "not to my taste" in dict(skipped["constant"])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_it_ends_with_a_script_that_has_no_guard(longer, monkeypatch, tmp_path, how):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    def descendants():
        return psutil.Process(run.pid).children(recursive=True)

    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(tmp_path / "cold"))
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, script, longer.path], **pipes) as run:
        assert run.stdout.readline() == b"at work\n"
        until(lambda: len(descendants()) >= 6)  # Its tether, itself, and two gits for each.
        started = descendants()
        run.send_signal(how)
        until(lambda: all(map(has_ended, started)))
