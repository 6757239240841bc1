"""What a release published still verifies."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.corpus import corpora
from outcome_bench.corpus.corpora import CorpusChoice
from outcome_bench.records.tasks import RULES
from outcome_bench.store.ledger import checksums
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.questions.verify import checked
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


def mined_by(release, history, *given):
    bench("mine", "--repo", history.path, *given, "--out", "then.jsonl", env=using(release))
    return lines("then.jsonl")


def verified(history, tasks):
    return api.verify(write_lines("then.jsonl", tasks), api.Options(repo=history.path))


def test_each_key_of_the_first_rules_is_derived_again_and_an_edit_to_any_is_found(release, longer):
    families = "introduced,attempt,constant,proposal"
    tasks = mined_by(release, longer, "--families", families, "--checkpoints", 3, "--all")
    found = verified(longer, tasks)
    assert (found.checked, found.problems) == (len(tasks), ())
    assert "by other rules: question (" in found.gaps[0]
    assert "key." not in found.gaps[0]

    edits = {(task["family"], name): task for task in tasks for name in task["key"]}
    edits.pop(("constant", "source"))
    assert ("attempt", "reason") in edits
    edited = [
        task | {"id": f"{family}-{name}", "key": task["key"] | {name: "edited"}}
        for (family, name), task in edits.items()
    ]
    named = {problem.partition(" is ")[0] for problem in verified(longer, edited).problems}
    assert named == {f"{family}-{name}: key.{name}" for family, name in edits}


def test_slices_of_the_first_rules_run_and_are_said_to_be_unchecked(release, tmp_path):
    history = kitchen(tmp_path / "works")
    tasks = mined_by(release, history, "--families", "continuity", "--limit", 2)
    said = bench("verify", "then.jsonl", "--repo", history.path).stdout
    assert said.startswith("Verified 0 keys against git.\nNot checked, because")
    assert said.endswith("everything (2 tasks).\n")
    report = run(history, suite="continuity", tasks="then.jsonl", repeats=1).report
    assert (report.trials, report.arm("none").accuracy) == (2 * len(tasks), 1)


def test_a_sample_of_the_second_rules_verifies_whole(latest, longer):
    tasks = mined_by(latest, longer, "--tasks", "standard")
    assert verified(longer, tasks) == api.Verification(len(tasks), 0, ())


def test_a_label_and_a_source_that_only_the_second_rules_took_are_no_problem(latest, history):
    history.commit("Set (#12)\n\nBenchmark #1: fast", {"a.py": "MAX_ITEMS = 3\n"})
    history.commit("Pause")
    link = "[BUG #12](https://example.org/acme/shop/issues/12)"
    history.commit("Release", {"NEWS": f"* {link}: Tills open without a wait.\n"})
    tasks = mined_by(latest, history, "--families", "described,constant")
    sources = {task["subject"]["name"]: task["key"].get("source") for task in tasks}
    assert sources == {"BUG Tills open without a wait.": None, "MAX_ITEMS": ["#1"]}

    found = verified(history, tasks)
    assert (found.checked, found.problems) == (2, ())
    assert "key.source (1 task), question (1 task)" in found.gaps[0]
    as_todays = verified(history, [task | {"rules": RULES} for task in tasks])
    assert any("key.source" in problem for problem in as_todays.problems)


def test_an_older_entry_without_its_text_has_its_subjects_found_again(latest, sample):
    bench(*flags(sample, limit=9, repeats=1), env=using(latest))
    entry = RunDir(api.publish("run"))
    tasks = entry.tasks()
    controls = sum(task.variant in ("never", "in_place") for task in tasks)
    found = api.verify(entry.path, api.Options(repo=sample.path))
    assert (found.checked, found.problems) == (len(tasks) - controls, ())
    assert f"not found again: {controls} task" in found.gaps[0]

    forged = next(task for task in tasks if task.family == "introduced")
    forged = forged.replace(key={"commit": sample.head})
    with corpora.opened(corpora.find_places(CorpusChoice(str(sample.path)))) as sources:
        (problem,) = checked([forged], sources).problems
    assert problem.startswith(f"{forged.id}: key.commit is")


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
