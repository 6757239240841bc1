"""Kills, losses and broken memories leave a life as it would have been."""

import random
import time
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.records.trials import Ending
from outcome_bench.runner import trial as trial_module
from tests.support.command import bench, flags, lines, run
from tests.support.dask import Cluster
from tests.support.forks import started
from tests.support.lives import LIFE, episodes_in, final_store, memory, trials_of, without_times

BOTH = LIFE | {"memory_from": "history,experience", "feedback": "solution", "revisit": 0.4}
BOTH |= {"families": "introduced,constant", "arms": "recall,placebo,none", "jobs": 2}


@pytest.mark.timeout(900)
def test_twenty_kills_give_the_same_report_as_none(tools):
    given, chance = BOTH | {"limit": 30, "repeats": 2}, random.Random(0)
    journal = Path("run/trials.jsonl")

    def length():
        return journal.stat().st_size if journal.exists() else 0

    for _ in range(20):
        before = length()
        with started(*flags(tools, **given)) as child:
            while length() <= before:
                assert child.returncode is None
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.03))
            child.kill()
    assert journal.read_bytes().count(b"\n") < 180
    bench(*flags(tools, **given))
    run(tools, **given, out="calm")
    for arm in ("recall", "placebo"):
        assert episodes_in(final_store(arm)) == episodes_in(final_store(arm, run="calm"))
    assert without_times(api.report("run")) == without_times(api.report("calm"))
    assert {path.name for path in Path("run/lives").glob("*/*/*")} == {"final"}


def test_a_lost_trial_is_run_again_at_once_and_leaves_no_trace(tools, monkeypatch):
    given, real, calls = BOTH | {"limit": 5, "jobs": 1}, trial_module._scored, []
    run(tools, **given, out="calm")

    def losing(record, *more):
        calls.append(record)
        lost = record.replace(status=Ending.LOST, fault="a test lost it")
        return lost if len(calls) % 4 == 0 else real(record, *more)

    monkeypatch.setattr(trial_module, "_scored", losing)
    run(tools, **given)
    journal = lines("run/trials.jsonl")
    assert sum(trial["correct"] is None for trial in journal) == 4
    assert [trial["step"] for trial in journal] == sorted(trial["step"] for trial in journal)
    assert api.report("run").comparisons == api.report("calm").comparisons
    assert episodes_in(final_store("recall")) == episodes_in(final_store("recall", run="calm"))


def test_a_memory_that_breaks_stops_the_run_until_it_is_mended(tools, tmp_path):
    broken = tmp_path.parent / f"{tmp_path.name}-broken"
    broken.touch()
    arm = memory("own", ingest=f"assert len(self.notes) < 2 or not os.path.exists({str(broken)!r})")
    command = flags(tools, **LIFE, arms=f"{arm},none", limit=4)
    said = bench(*command, status=3).stderr
    assert "could not take in step 2" in said
    assert "To continue" in said
    assert len(trials_of("own")) == 2

    (state,) = Path("run/lives/own").glob("*/after-1")
    (state / "0000").rename("aside")
    with pytest.raises(InputError, match="not as step 1 left it"):
        run(tools, **LIFE, arms=f"{arm},none", limit=4)
    Path("aside").rename(state / "0000")
    broken.unlink()
    bench(*command)
    assert len(list(final_store("own").iterdir())) == 4


def test_lives_on_a_cluster_are_the_same_and_leave_no_copies(tools, tmp_path):
    given = BOTH | {"limit": 5, "repeats": 2}
    run(tools, **given, out="calm")
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_workers("one", "two")
        run(tools, **given, scheduler=cluster.address)
    assert api.report("run").comparisons == api.report("calm").comparisons
    assert episodes_in(final_store("recall", 1)) == episodes_in(final_store("recall", 1, "calm"))
    assert not list(cluster.folder.glob("*/outcome-bench/transfers/*/recall.sqlite"))
