"""Nothing is lost and nothing is left, whatever happens to the real command."""

import json
import random
import resource
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.store.lines import Appender
from outcome_bench.store.spending import Charge
from tests.support.arms import bare_arm, processes_using
from tests.support.command import COMMAND, bench, flags, lines, run
from tests.support.forks import started
from tests.support.platforms import linux_only
from tests.support.provider import chat, give_up, turn_of


def steady(sample):
    """A model whose every reply follows from its request alone."""

    def script(request):
        chance = random.Random(json.dumps(request))
        tokens = (chance.randint(100, 900), 10)
        if not turn_of(request) or chance.random() < 0.3:
            return chat("search_code", {"text": "till"}, tokens)
        return chat("answer", {"commit": chance.choice(list(sample.marks.values())[:3])}, tokens)

    return script


def timeless(report):
    """A report without its clock readings."""
    unsteady = {"memories": {"__all__": {"latency_p50", "latency_p95", "ingestion_seconds"}}}
    unsteady["arms"] = {"__all__": {"seconds"}}
    return report.model_dump(exclude={"provenance": True, "reproduction": True, **unsteady})


def start(args):
    quiet = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
    return subprocess.Popen([*COMMAND, *args], stderr=subprocess.PIPE, text=True, **quiet)


def blocking_after(provider, requests):
    """Let so many requests through, then hold the next. Returns events: held, and release."""
    held, release = threading.Event(), threading.Event()

    def script(request):
        if len(provider.requests) > requests and not release.is_set():
            held.set()
            release.wait(120)
        return give_up(request)

    provider.script = script
    return held, release


def test_twenty_kills_give_the_same_report_as_none(sample, provider):
    settings = {"families": "introduced", "repeats": 8, "jobs": 2}
    provider.script = script = steady(sample)
    undisturbed = run(sample, provider, out="calm", **settings).report
    chance, called, kept = random.Random(0), threading.Semaphore(0), ""
    journal = Path("run/trials.jsonl")
    for kill in range(20):
        called = threading.Semaphore(0)
        provider.script = lambda request, called=called: (
            called.release() or time.sleep(0.02) or script(request)
        )
        with started(*flags(sample, provider, **settings)) as process:
            if kill % 4 == 0:  # While it starts, mines, ingests or checks.
                time.sleep(chance.uniform(0, 0.8))
            else:
                assert all(called.acquire(timeout=120) for _ in range(chance.randint(1, 9)))
                time.sleep(chance.uniform(0, 0.05))
            process.kill()
        assert process.returncode == -signal.SIGKILL
        now = journal.read_text().rpartition("\n")[0] if journal.exists() else ""
        assert now.startswith(kept)
        kept = now
    bench(*flags(sample, provider, **settings))
    assert kept
    assert len(lines(journal)) == 96
    assert timeless(api.report("run")) == timeless(undisturbed)


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_signal_ends_the_run_at_once_and_leaves_nothing_behind(
    sample, provider, sent, status, scratch_cache
):
    held, release = blocking_after(provider, 3)
    settings = {"arms": bare_arm(), "limit": 2}
    with start(flags(sample, provider, **settings)) as process:
        assert held.wait(120)
        assert processes_using(scratch_cache, patience=0)
        process.send_signal(sent)
        said = process.communicate(timeout=20)[1]
    release.set()
    assert (process.returncode, "Traceback" in said) == (status, False)
    assert not processes_using(scratch_cache)
    assert len(lines("run/trials.jsonl")) == 3
    assert run(sample, provider, **settings).report.finished
    assert len(lines("run/trials.jsonl")) == 8
    assert not list((scratch_cache / "scratch").iterdir())


def test_a_going_run_can_be_reported_but_not_written_by_another(sample, provider):
    held, release = blocking_after(provider, 7)
    with started(*flags(sample, provider)) as process:
        try:
            assert held.wait(120)
            so_far = api.report("run")
            with pytest.raises(InputError, match="Another process is writing"):
                run(sample, provider)
            with pytest.raises(InputError, match="using the cache"):
                api.clean(caches=True)
        finally:
            release.set()
    assert process.returncode == 0
    assert (so_far.trials, so_far.finished, {c.verdict for c in so_far.comparisons}) == (
        7,
        False,
        {None},
    )
    assert "no verdict yet" in so_far.summary


@linux_only
def test_a_full_disk_stops_the_run_and_loses_nothing(sample, provider):
    held, release = blocking_after(provider, 12)
    with start(flags(sample, provider)) as process:
        assert held.wait(120)
        room = Path("run/trials.jsonl").stat().st_size + 100
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room))
        release.set()
        said = process.communicate(timeout=60)[1]
    assert (process.returncode, len(lines("run/trials.jsonl"))) == (3, 12)
    assert "The disk is full" in said
    assert run(sample, provider).report.trials == len(lines("run/trials.jsonl")) == 24


def test_appending_after_a_torn_line_starts_a_clean_one(tmp_path):
    (path := tmp_path / "spend.jsonl").write_text('{"torn')
    file = Appender(path)
    file.add(Charge(event="reserve", number=1, unit="u", tokens=1, cost=None))
    file.close()
    assert [line["number"] for line in lines(path)] == [1]
