import shlex
import shutil
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.suites.git.attempt import Attempt
from outcome_bench.suites.questions.mining import grid, spread
from tests.support.command import bench, lines, run, write_lines
from tests.support.histories import function

PLUGIN = """
from outcome_bench.records.tasks import AnswerField, Subject
from outcome_bench.suites.git.family import Family, Finding

class Lines(Family):
    name = "lines"

    def subjects(self, past):
        return [Subject(name=path, path=path) for path in past.outlines]

    def derive(self, past, subject):
        count = past.files[subject.path].count("\\n")
        field = AnswerField(name="value", kind="value")
        return Finding(f"How long is {subject.path}?", (field,), {"value": count}, (), ())
"""


def test_checkpoints_are_evenly_spread_and_end_at_the_revision():
    assert spread("abcdefgh", 4) == list("bdfh")
    assert spread("abcdefgh", 1) == ["h"]
    assert spread("ab", 5) == list("ab")


def test_new_commits_move_only_the_last_checkpoint():
    line = list(map(str, range(10_000)))
    before, after = grid(line[:9000], 4), grid(line[:9900], 4)
    assert before == ["2047", "4095", "6143", "8999"]
    assert after == [*before[:3], "9899"]
    assert grid("ab", 5) == list("ab")


def test_a_sample_balances_families_and_prefers_distinct_clusters(sample):
    tasks = api.mine(api.Options(repo=sample.path, tasks="lookups", checkpoints=1, limit=6)).tasks
    assert Counter(task.family for task in tasks) == {"introduced": 2, "attempt": 2, "constant": 2}
    assert len({task.cluster for task in tasks}) == 6


def test_the_standard_set_leads_with_questions_in_words_and_says_how_many_are_lookups(longer):
    report = run(longer, tasks="standard", limit=6, repeats=1).report
    families = Counter(task["family"] for task in lines("run/tasks.jsonl"))
    assert (families["described"], families["reverted"]) == (1, 2)  # All that it has.
    assert any("quoted name answers, are 3 of 6 tasks" in note for note in report.notes)


def test_tasks_that_share_a_commit_or_a_subject_share_a_cluster(history):
    history.commit("Two", {"a.py": function("open_till") + function("close_till")})
    history.commit("One", {"b.py": function("count_stock")})
    history.commit("Nothing")
    tasks = api.mine(api.Options(repo=history.path, checkpoints=4), everything=True).tasks
    assert len(tasks) == 8
    assert len({task.cluster for task in tasks}) == 2


def test_the_same_corpus_and_seed_give_the_same_bytes_anywhere(sample, tmp_path, monkeypatch):
    for name, zone in (("one", "UTC"), ("two", "Asia/Tokyo")):
        clone = shutil.copytree(sample.path, tmp_path / name / "shop")
        monkeypatch.setenv("TZ", zone)
        monkeypatch.setenv("PYTHONHASHSEED", str(len(zone)))
        bench(
            "mine", "--repo", clone, "--tasks", "standard", "--limit", 12, "--out", f"{name}.jsonl"
        )
    bench(
        "mine",
        "--repo",
        clone,
        "--tasks",
        "standard",
        "--limit",
        12,
        "--seed",
        1,
        "--out",
        "other.jsonl",
    )
    assert (
        Path("one.jsonl").read_bytes()
        == Path("two.jsonl").read_bytes()
        != Path("other.jsonl").read_bytes()
    )


def test_mine_reports_an_empty_family_and_each_cause_of_a_skip(history):
    history.commit("Add", {"a.py": function("open_till"), "b.py": function("old_name")})
    history.commit("Rename", {"b.py": function("new_name")})
    said = bench("mine", "--repo", history.path, "--out", "tasks.jsonl").stdout
    assert "constant: nothing eligible" in said
    assert "1 skipped: likely a rename or a rewording" in said


def test_mine_does_not_overwrite_a_persons_own_questions(sample):
    own = write_lines("tasks.jsonl", [{"question": "Why?", "key": {"value": 1}}])
    with pytest.raises(InputError, match="another --out"):
        api.mine(api.Options(repo=sample.path, out=own))
    assert lines(own)[0]["question"] == "Why?"


def test_since_keeps_only_recent_facts(sample):
    day = datetime.fromtimestamp(
        int(sample.git("log", "-1", "--format=%ct", sample.marks["later"])), UTC
    )
    assert sample.mined("introduced", since=day.date())[0].keys() == {"refund_order", "close_till"}
    assert not sample.mined("attempt", since=day.date())[0]  # No controls without removed work.


def test_every_proof_runs_and_shows_the_key_commit(longer):
    for task in api.mine(api.Options(repo=longer.path), everything=True).tasks:
        shown = "".join(
            longer.git(*shlex.split(command)[1:], check=False) for command in task.proof
        )
        assert str(task.key.get("commit", ""))[:7] in shown


def test_verify_passes_what_was_mined_and_names_a_changed_key(sample):
    bench("mine", "--repo", sample.path, "--all", "--checkpoints", 2, "--out", "tasks.jsonl")
    tasks = lines("tasks.jsonl")
    assert (
        f"Verified {len(tasks)} keys"
        in bench("verify", "tasks.jsonl", "--repo", sample.path).stdout
    )
    changed = next(task for task in tasks if task["subject"]["name"] == "PAGE_SIZE")
    changed["key"]["value"] = 51
    write_lines("tasks.jsonl", tasks)
    said = bench("verify", "tasks.jsonl", "--repo", sample.path, status=1).stdout
    assert said.startswith(f"{changed['id']}: key.value is 51, but git shows")
    with pytest.raises(InputError, match=changed["id"]):
        run(sample, tasks="tasks.jsonl")


def test_a_stored_task_verifies_although_new_samples_object_to_it(sample, monkeypatch):
    options = api.Options(repo=sample.path, families="attempt")
    api.mine(options.replace(out=Path("tasks.jsonl")))
    monkeypatch.setattr(Attempt, "objection", lambda *_: "unfair")
    with pytest.raises(InputError, match="unfair"):
        api.mine(options)
    verified = api.verify("tasks.jsonl", options)
    assert (verified.checked, verified.problems) == (len(lines("tasks.jsonl")), ())


def test_verify_checks_a_run_and_notices_edited_tasks(sample):
    run(sample, limit=3, repeats=1)
    assert api.verify("run").problems == ()
    tasks = lines("run/tasks.jsonl")
    tasks[0]["key"]["commit"] = sample.head
    write_lines("run/tasks.jsonl", tasks)
    changed, named = api.verify("run").problems
    assert "has changed" in changed
    assert named.startswith(tasks[0]["id"])


def test_another_package_adds_a_family_by_entry_point(sample, tmp_path, monkeypatch):
    (tmp_path / "more_families.py").write_text(PLUGIN)
    (info := tmp_path / "more-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: more\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[outcome_bench.families]\nlines = more_families:Lines\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    api.mine(api.Options(repo=sample.path, families="lines", out="tasks.jsonl"))
    assert {task["subject"]["name"]: task["key"] for task in lines("tasks.jsonl")}["timing.py"] == {
        "value": 1
    }
    assert api.verify("tasks.jsonl", api.Options(repo=sample.path)).problems == ()


def test_a_pinned_corpus_is_cloned_once_and_several_are_reported_each_and_pooled(
    sample, history, tmp_path
):
    history.commit("Add", {"a.py": function("sweep_floor")})
    (tmp_path / "corpora").mkdir()
    for name, source in (("one", sample), ("two", history)):
        (tmp_path / f"corpora/{name}.toml").write_text(
            f'url = "file://{source.path}"\ncommit = "{source.head}"\n'
        )
    run(sample, repo=None, corpus="one,two", families="introduced", limit=4)
    shutil.rmtree(history.path)
    report = run(
        sample, repo=None, corpus=f"one={sample.path},two", families="introduced", limit=4
    ).report
    by_corpus = {
        s.label: s.tasks for s in report.slices if (s.dimension, s.metric) == ("corpus", "correct")
    }
    assert by_corpus == {"one": 3, "two": 1}
    assert report.comparisons[0].tasks == 4


@pytest.mark.parametrize(
    ("limit", "value"), [("graph.MAX_COMMITS", 2), ("git.MAX_RECORD_BYTES", 100_000)]
)
def test_a_history_over_a_limit_is_refused(history, monkeypatch, limit, value):
    history.commit("Large", {"data.txt": "x\n" * 200_000})
    history.commit("Add", {"a.py": function("open_till")})
    monkeypatch.setattr(f"outcome_bench.corpus.history.{limit}", value)
    with pytest.raises(InputError, match="over the limit"):
        api.mine(api.Options(repo=history.path))


def test_a_sample_spread_over_checkpoints_still_has_every_class_of_attempt(history):
    for name in ("oven", "mixer", "fridge", "scales"):
        history.commit(
            "Keep", {f"{name}.py": function(f"clean_{name}") + function(f"{name}_timer")}
        )
        history.commit("Try", {"try.py": function(f"automate_{name}")})
        history.commit("Stop", {"try.py": None})
    options = api.Options(repo=history.path, families="attempt", checkpoints=3, limit=6)
    assert Counter(task.variant for task in api.mine(options).tasks) == {
        "abandoned": 3,
        "never": 2,
        "in_place": 1,
    }


def test_a_second_mining_examines_nothing_again_and_gives_the_same(longer, monkeypatch):
    options = api.Options(repo=longer.path, tasks="standard")
    first = api.mine(options)
    monkeypatch.setattr("outcome_bench.suites.questions.family._examine", pytest.fail)
    assert api.mine(options) == first


def test_a_history_read_by_two_processes_gives_the_same_tasks(longer, monkeypatch, tmp_path):
    options = api.Options(repo=longer.path, tasks="standard")
    first = api.mine(options)
    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr("outcome_bench.corpus.history.archive._BATCH", 3)
    assert api.mine(options) == first
