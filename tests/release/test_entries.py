"""What a release published still verifies."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.store.ledger import checksums
from tests.conftest import CHECKOUT
from tests.support.command import bench, flags, lines, run, write_lines
from tests.support.histories import kitchen
from tests.support.provider import chat
from tests.support.release import using


@pytest.mark.parametrize(
    "entry", sorted(CHECKOUT.glob("analysis/results/2*")), ids=lambda path: path.name
)
def test_an_entry_of_our_own_ledger(entry):
    found = api.verify(entry)
    assert (found.is_entry, found.problems) == (True, ())


def test_the_ledger_of_the_latest_release_is_still_there_and_takes_an_entry(latest, sample):
    then, now = (root / "analysis/results" for root in (latest, CHECKOUT))
    entries = sorted(then.glob("2*"))
    assert len(entries) == 8
    assert all(checksums(entry) == checksums(now / entry.name) for entry in entries)
    listed = (then / "ledger.jsonl").read_text()
    assert (now / "ledger.jsonl").read_text().startswith(listed)

    ledger = Path(shutil.copytree(then, "ledger"))
    api.publish(run(sample, limit=1).path, ledger)
    assert (ledger / "ledger.jsonl").read_text().startswith(listed)
    assert all(entry.name in (ledger / "README.md").read_text() for entry in entries)


def test_an_entry_whose_constant_saving_was_called_inconclusive(release, sample, provider):
    provider.script = lambda r: chat("answer", {"value": "1"}, (500 - 50 * len(r["tools"]), 10))
    tasks = write_lines(
        "own.jsonl", [{"question": f"{n}?", "key": {"value": 1}} for n in "abcdefgh"]
    )
    bench(*flags(sample, provider, tasks=tasks, repeats=1), env=using(release))
    bench("publish", "run", env=using(release))
    (entry,) = Path("analysis/results").glob("2*")
    assert json.loads((entry / "report.json").read_text())["comparisons"][2]["p"] is None
    assert api.verify(entry).problems == ()
    assert api.report(entry).comparison("recall", "tokens").verdict == "helps"


@pytest.mark.parametrize("families", ["introduced,attempt,constant,proposal", "continuity"])
def test_the_first_rules_mine_a_releases_tasks_and_those_verify(
    release, longer, tmp_path, families
):
    history = kitchen(tmp_path / "works") if families == "continuity" else longer
    given = ("mine", "--repo", history.path, "--families", families, "--checkpoints", 3, "--all")
    bench(*given, "--out", "then.jsonl", env=using(release))
    bench(*given, "--out", "now.jsonl", "--rules", 1)
    assert Path("then.jsonl").read_text() == Path("now.jsonl").read_text()
    found = api.verify("then.jsonl", api.Options(repo=history.path))
    assert (found.checked, found.problems) == (len(lines("then.jsonl")), ())


def test_the_second_rules_mine_the_latest_releases_sample_and_it_verifies(latest, longer):
    given = ("mine", "--repo", longer.path, "--tasks", "standard")
    bench(*given, "--out", "then.jsonl", env=using(latest))
    bench(*given, "--out", "now.jsonl", "--rules", 2)
    assert Path("then.jsonl").read_text() == Path("now.jsonl").read_text()
    found = api.verify("then.jsonl", api.Options(repo=longer.path))
    assert (found.checked, found.problems) == (len(lines("then.jsonl")), ())


def test_an_entry_is_checked_by_the_rules_that_scored_it(release, sample, provider):
    provider.script = lambda r: chat("answer", {"value": "65,536"})
    tasks = write_lines("own.jsonl", [{"question": "How many?", "key": {"value": 65536}}])
    bench(*flags(sample, provider, tasks=tasks, repeats=1), env=using(release))
    bench("publish", "run", "--with-text", env=using(release))
    (entry,) = Path("analysis/results").glob("2*")
    assert api.verify(entry).problems == ()
    assert [arm.accuracy for arm in api.report(entry).arms] == [0, 0]
    assert [arm.accuracy for arm in api.report("run", rescore=True).arms] == [1, 1]
    assert run(sample, provider, tasks=tasks, out="new").report.arms[0].accuracy == 1
