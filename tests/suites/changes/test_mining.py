"""From a history to tasks that change code."""

import os
import re
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.suites.changes.leaks.replays import IN_THE_PAST
from outcome_bench.suites.changes.validation.stubs import BARELY_CHECKED
from outcome_bench.suites.changes.wording.substance import TOO_LITTLE
from tests.support.command import bench, lines, write_lines
from tests.support.commits import PYTHON
from tests.support.histories import History
from tests.support.hosted import Hosted
from tests.support.programs import Saying, against
from tests.support.till import TASKS, WORDS, till

pytestmark = pytest.mark.timeout(900)


@pytest.fixture
def warm(mined, monkeypatch):
    """The options of a command that finds all in the cache, and no Docker engine."""
    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(mined.cache))
    monkeypatch.setenv("DOCKER_HOST", "unix://" + os.path.abspath("absent.sock"))  # noqa: PTH100
    return {"suite": "changes", "repo": mined.path}


def test_a_task_is_a_commit_whose_tests_fail_before_it_and_skips_have_causes(mined):
    assert len(mined.tasks) == TASKS
    task = mined.tasks["floor"]
    assert task["checkpoint"] == mined.marks["texts"]
    assert task["key"]["fail_to_pass"] == ["tests/test_price.py::test_floor"]
    assert task["key"]["pass_to_pass"] == [
        f"tests/test_price.py::test_{word}" for word in ("refunds", "sum", "texts")
    ]
    assert "1 skipped: no test fails before it and passes after it" in mined.said
    assert "1 skipped: changes no test" in mined.said


def test_history_marks_precedents_and_regressions(mined):
    families = {word: task["family"] for word, task in mined.tasks.items()}
    marked = {"texts": "regression", "floor": "precedent"}
    assert families == dict.fromkeys(("refunds", *WORDS), "ordinary") | marked
    regression = mined.tasks["texts"]
    assert regression["evidence"] == [mined.marks["refunds"]]
    assert regression["key"]["old_bug_tests"] == ["tests/test_price.py::test_refunds"]
    assert regression["cluster"] == mined.tasks["refunds"]["cluster"]


def test_a_statement_has_new_names_and_nothing_of_the_tests_or_the_fix(mined):
    asked = {word: task["question"] for word, task in mined.tasks.items()}
    assert "the parameter `floor: int = 0` of `total`" in asked["floor"]
    assert "`halve_it(amount)`, in till/halve.py" in asked["halve"]
    assert not re.search(r"TypeError|test_|assert|int\(p\)|amount \*", "\n".join(asked.values()))


def test_hints_add_the_failure(warm):
    (task,) = api.mine(api.Options(**warm, families="regression", hints=True)).tasks
    assert re.search(r"test_price.py::test_texts\n.*TypeError", task.question, re.S)
    assert "int(p)" not in task.question


def test_stored_tasks_take_no_hints(mined):
    given = api.Options(suite="changes", repo=mined.path, tasks=mined.file, model="script/reader")
    with pytest.raises(InputError, match="keep their statements"):
        api.run(given.replace(hints=True))


def test_commits_that_would_make_unfair_tasks_are_skipped_and_counted(mined, tmp_path, monkeypatch):
    history = History(shutil.copytree(mined.path, tmp_path / "till"))
    history.clock = int(history.git("log", "-1", "--format=%ct"))
    monkeypatch.setenv(
        "OUTCOME_BENCH_CACHE", str(shutil.copytree(mined.cache, tmp_path / "c", True))
    )

    def add(message, name, body, check):
        test = f"from till.{name} import {name}\n\n\ndef test_it():\n    {check}\n"
        code = f"def {name}(amount):\n    {body}\n"
        return history.commit(message, {f"till/{name}.py": code, f"tests/test_{name}.py": test})

    add("Print a receipt", "receipt", "print(amount)", "receipt(1)")
    vague = add("Fix #12", "tax", "return amount // 5", "assert (tax(10), tax(5)) == (2, 1)")
    history.revert(vague)
    add("Work out the tax", "tax", "return amount // 5", "assert (tax(10), tax(5)) == (2, 1)")
    found = api.mine(api.Options(suite="changes", repo=history.path, limit=1))
    assert found.tasks[0].key["commit"] == mined.marks["square"]
    assert [found.skipped["till"][c] for c in (BARELY_CHECKED, TOO_LITTLE, IN_THE_PAST)] == [
        1,
        1,
        1,
    ]


def test_a_second_mining_needs_no_container_and_stops_at_the_limit(mined, warm):
    again = api.mine(api.Options(**warm, out="again.jsonl", jobs=4), everything=True)
    assert Path("again.jsonl").read_bytes() == mined.file.read_bytes()
    few = api.mine(api.Options(**warm, limit=2, out="again.jsonl"))
    assert few.tasks == again.tasks[:2]
    only = api.mine(api.Options(**warm, families="regression"))
    assert [task.key["commit"] for task in only.tasks] == [mined.marks["texts"]]
    with pytest.raises(InputError, match=r"Unknown family 'attempt'.*precedent"):
        api.mine(api.Options(**warm, families="attempt"))


def test_verify_runs_the_tests_again_and_names_an_edited_key(mined):
    good, dropped, patched = (mined.tasks[word] for word in ("halve", "floor", "double"))
    keys = {"fail_to_pass": ["tests/test_price.py::test_sum"]}, {"patch": good["key"]["patch"]}
    edited = [t | {"key": t["key"] | key} for t, key in zip((dropped, patched), keys, strict=True)]
    done = bench("verify", write_lines("t.jsonl", [good, *edited]), "--repo", mined.path, status=1)
    assert [line.split(" differs")[0].split(" is not")[0] for line in done.stdout.splitlines()] == [
        f"{dropped['id']}: fail_to_pass",
        f"{patched['id']}: its patch",
    ]


def test_a_users_own_statements_stand_as_they_are(mined, warm):
    Path("own.toml").write_text(f'{mined.marks["square"][:7].upper()} = """\nSquare `it`.\n"""')
    first, second = api.mine(api.Options(**warm, limit=2, statements="own.toml")).tasks
    assert (first.question, first.key["statement_by"]) == ("Square `it`.", "user")
    assert second.key["statement_by"] == "rule"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('abcdef0 = "Do it."', "not the commit of any of these tasks"),
        ('main = "Do it."', "main is no commit"),
        ("abcdef0 = 3", "must be text"),
        ('abcdef0 = "a"\nabcdef01 = "b"', "there twice"),
        ("", "Fill it in"),
    ],
)
def test_statements_that_would_be_lost_are_refused(warm, text, said):
    Path("own.toml").write_text(text)
    with pytest.raises(InputError, match=said):
        api.mine(api.Options(**warm, limit=1, statements="own.toml"))


def test_a_model_rewrites_once_and_never_sees_the_fix(mined, warm, monkeypatch):
    with Hosted(Saying("I miss a way to do that.")) as hosted:
        given = api.Options(**warm, **against(hosted, monkeypatch), limit=2)
        with pytest.raises(InputError, match="needs --max-cost"):
            api.mine(given.replace(max_tokens=None), rewrite=True)
        first, again = (api.mine(given, rewrite=True).tasks for _ in range(2))
    assert (first, hosted.calls) == (again, 2)
    assert first[0].question.startswith("I miss a way to do that.\n\nHidden tests")
    assert "`square_it(amount)`" in first[0].question
    assert first[0].key["statement_by"] == "openai-compatible/m"
    assert "square_it(1) == 6" in str(hosted.requests)
    assert "amount * 6" not in str(hosted.requests)


def test_a_flaky_test_is_dropped(engine, tmp_path):
    history = till(tmp_path / "till")
    # Among so many, some pass at first and fail later.
    dice = "".join(f"\n\ndef test_{n}():\n    assert random.random() < 0.8\n" for n in range(60))
    mended = "def test_one():\n    assert till.ONE == 1\n"
    files = {
        "till/__init__.py": "ONE = 1\n",
        "tests/test_one.py": f"import random, till\n{mended}{dice}",
    }
    history.commit("Add one", files)
    (task,) = api.mine(api.Options(suite="changes", repo=history.path, limit=1)).tasks
    assert "tests/test_one.py::test_one" in task.key["fail_to_pass"]
    kept = [t for t in task.key["pass_to_pass"] if re.search(r"::test_\d+$", t)]
    assert len(kept) < 36  # Five throws keep 20 of them, and two would keep 38.


def test_a_failed_build_shows_its_log_and_the_lines_to_fill_in(engine, tmp_path):
    history = till(tmp_path / "till")
    project = '[project]\nname = "till"\nversion = "1"\ndependencies = ["pytest<0.0.404"]\n'
    files = {
        "pyproject.toml": project,
        "till/a.py": "A = 1\n",
        "tests/test_a.py": "import till.a\n",
    }
    history.commit("Need the impossible", files)
    since = history.git("log", "-1", "--format=%cs")
    done = bench(
        *("mine", "--suite", "changes", "--repo", history.path, "--since", since, "--out", "t"),
        status=2,
    )
    assert "1 skipped: its environment did not build" in done.stderr
    assert "0.0.404" in done.stderr
    assert "[environment]" in done.stderr
    done = bench("mine", "--suite", "changes", "--repo", history.path, "--limit", 1, "--out", "t")
    assert "1 skipped: its environment did not build" in done.stdout + done.stderr
    assert "[environment]" not in done.stderr  # It has all the tasks that were asked for.


def test_a_project_without_a_known_runner_is_told_what_to_write(history):
    history.commit("Add", {"lib.rb": "1\n", "spec/lib_spec.rb": "1\n"})
    with pytest.raises(InputError, match=r"(?s)no known test runner.*\[environment\]"):
        api.mine(api.Options(suite="changes", repo=history.path))


def test_work_on_an_agents_set_up_makes_no_task(tmp_path):
    history = History(tmp_path / "shop")
    history.commit("Begin", PYTHON | {"tests/test_a.py": ""})
    history.commit("Greet", {".claude/hooks/greet.py": "A = 1\n", "tests/test_a.py": "A = 1\n"})
    with pytest.raises(InputError, match="1 skipped: changes the agent files"):
        api.mine(api.Options(suite="changes", repo=history.path))


def test_a_task_file_goes_only_with_its_suite(mined, sample):
    bench("mine", "--repo", sample.path, "--limit", 2, "--out", "questions.jsonl")
    for tasks, suite, said in (
        (mined.file, "git", "need --suite changes"),
        ("questions.jsonl", "changes", "is no task of the changes suite"),
    ):
        with pytest.raises(InputError, match=said):
            api.run(api.Options(suite=suite, tasks=tasks, repo=mined.path, model="script/reader"))
    assert len(lines("questions.jsonl")) == 2
