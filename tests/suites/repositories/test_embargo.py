"""A memory never gets a task's work from a session, however early that was."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from outcome_bench.corpus import corpora
from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.sessions.embargo import Embargo
from outcome_bench.corpus.sessions.folder import read_sessions
from outcome_bench.records.design import Life
from outcome_bench.records.tasks import Subject, Task
from outcome_bench.suites.changes.changing import WithWorkAhead
from outcome_bench.suites.repositories.holdings import Holdings
from outcome_bench.suites.repositories.repositories import Repositories
from tests.support.command import write_lines
from tests.support.histories import History
from tests.support.transcripts import claude, codex, header

BEFORE = """def total(prices, floor):
    check(prices, floor)
    prices = drop_refunds(prices)
    kept = [p for p in prices if p > floor]
    return sum(kept)
"""
FIXES = {
    "changes a line": BEFORE.replace("p > floor", "p >= floor"),
    "deletes a line": BEFORE.replace("    prices = drop_refunds(prices)\n", ""),
    "adds lines": BEFORE.replace(
        "    return", '    log("kept", kept)\n    kept.sort()\n    return'
    ),
}
CHANGES, DELETES, ADDS = FIXES
TEST = 'def test_the_floor_counts():\n    assert total([2, 3], floor=2) == parse("5")\n'
PATH = "till/price.py"


def tool(name, **arguments):
    return [{"type": "tool_use", "name": name, "input": arguments}]


def edit(old, new, path=PATH):
    return tool("Edit", file_path=path, old_string=old, new_string=new)


def shown(text):
    return [*tool("Read", file_path=PATH), {"type": "tool_result", "content": text}]


def numbered(text):
    return shown("".join(f"{n:6}→{line}\n" for n, line in enumerate(text.splitlines(), 1)))


@pytest.fixture(scope="module")
def till(tmp_path_factory, scrubbed_environment):
    """Each fix is squashed onto a commit that landed after the work was done."""
    history = History(tmp_path_factory.mktemp("embargo") / "till")
    history.commit("Start", {PATH: BEFORE, "other.py": "kept.sort()\n"})
    history.worked = datetime.fromtimestamp(history.clock + 60, UTC)
    parent, history.tasks = history.commit("Meanwhile", {"README": "A till.\n"}), {}
    for number, (name, code) in enumerate(FIXES.items()):
        history.branch(f"fix{number}", parent)
        history.commit(name, {PATH: code, "tests/test_price.py": TEST})
        history.tasks[name] = task(history, history.head)
        history.git("checkout", "-q", "main")
        history.merge(f"fix{number}", "--strategy=ours")
    history.later = task(history, history.commit("Later", {"more.py": "MORE = [1, 2]\n"}))
    return history


def task(history, commit):
    parent = history.git("rev-parse", f"{commit}^")
    key = {"commit": commit, "fail_to_pass": ["t"], "pass_to_pass": [], "runner": {}}
    key |= {"environment": ""} | {
        name: history.git("diff", parent, commit, "--", paths) + "\n"
        for name, paths in (("patch", ":!tests"), ("test_patch", "tests"))
    }
    about = {"family": "ordinary", "question": "Mend it.", "subject": Subject(name=commit)}
    place = {"id": commit, "cluster": commit, "corpus": "till", "checkpoint": parent}
    return Task(**about, **place, fields=(), key=key, proven=True)


@contextmanager
def with_sessions(history, *sessions, rules=3, stores=None, life=None):
    Path("logs").mkdir(exist_ok=True)
    for number, content in enumerate(sessions):
        turns = [("user", f"Prompt {number}."), ("assistant", content), ("user", "Explain why.")]
        said = [claude(kind, each, history.worked, history.path) for kind, each in turns]
        write_lines(f"logs/{number}.jsonl", said)
    found = read_sessions(Path("logs"), history.path, rules)
    with corpora.opened(corpora.find_places(corpora.CorpusChoice(str(history.path)))) as sources:
        withheld, holdings = {"till": Withheld(sources["till"])}, Holdings.of(stores or {}, None)
        yield Repositories(withheld, WithWorkAhead(), found, holdings, life, full_history=True)


def prompts(stage):
    texts = "\n".join(stage.episode(name).text for name in stage.ids)
    return [number for number in range(9) if f"Prompt {number}." in texts]


@pytest.mark.parametrize(
    ("fix", "content"),
    [
        (CHANGES, tool("Write", file_path=PATH, content=FIXES[CHANGES])),
        (CHANGES, tool("Write", file_path="scratch.py", content=TEST)),
        (CHANGES, tool("Write", file_path="a.py", content=TEST.replace('"5"', "\n  '5',\n"))),
        (CHANGES, edit("p > floor", "p >= floor")),
        (
            CHANGES,
            tool("MultiEdit", file_path=PATH, edits=[{"old_string": "p >", "new_string": "p >="}]),
        ),
        (CHANGES, tool("Bash", command=f"sed -i 's/p > floor/p >= floor/' {PATH}")),
        (CHANGES, numbered(FIXES[CHANGES])),
        (CHANGES, "Make it `kept = [p for p in prices if p>=floor]`."),
        (DELETES, edit("    prices = drop_refunds(prices)\n", "")),
        (DELETES, tool("Write", file_path=PATH, content=FIXES[DELETES])),
        (DELETES, tool("Bash", command=f"sed -i '/prices = drop_refunds/d' {PATH}")),
        (DELETES, shown(f"--- a/{PATH}\n+++ b/{PATH}\n@@\n-    prices = drop_refunds(prices)\n")),
        (ADDS, tool("Bash", command="apply_patch <<E\n@@\n+    log('kept', kept)\nE")),
    ],
)
def test_a_session_that_did_the_work_waits_until_that_has_landed(till, fix, content):
    tasks = [till.tasks[fix], till.later]
    with with_sessions(till, content, "The till is old.") as seen:
        (timeline,) = seen.timelines.of(tasks)
        assert list(map(prompts, timeline)) == [[1], [0]]
        assert "1 session did the work of 1 task" in next(seen.timelines.caveats(tasks))


@pytest.mark.parametrize(
    ("fix", "content"),
    [
        (CHANGES, numbered(BEFORE)),
        (CHANGES, tool("Write", file_path=PATH, content=BEFORE)),
        (CHANGES, edit("p > floor", "p > floor - 1")),
        (DELETES, edit("    check(prices, floor)\n", "    check(prices)\n")),
        (DELETES, numbered(BEFORE)),
        (ADDS, f"In {PATH}, as in other.py, call kept.sort() some day."),
    ],
)
def test_reading_the_code_or_trying_something_else_is_no_leak(till, fix, content):
    with with_sessions(till, content) as seen:
        assert prompts(next(seen.timelines.of([till.tasks[fix]]))[0]) == [0]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_session_whose_subagent_did_the_work_waits_too(till, client):
    patch = f"*** Update File: {PATH}\n-p > floor\n+p >= floor\n"
    work = {
        "claude": [claude("assistant", edit("p > floor", "p >= floor"), isSidechain=True)],
        "codex": [
            header("child", till.path, source={"subagent": "review"}),
            codex("response_item", type="custom_tool_call", name="apply_patch", input=patch),
        ],
    }[client]
    Path("logs").mkdir()
    there = {"timestamp": till.worked.isoformat(), "cwd": str(till.path)}
    write_lines("logs/child.jsonl", [line | there for line in work])
    before = claude("user", "Prompt 1.", till.worked - timedelta(seconds=30), till.path)
    write_lines("logs/before.jsonl", [before])
    with with_sessions(till, "My subagent made the floor count.") as seen:
        (timeline,) = seen.timelines.of([till.tasks[CHANGES], till.later])
        assert list(map(prompts, timeline)) == [[1], [0]]


def test_a_life_gets_the_session_no_sooner(till):
    life = Life(with_history=True, steps=50)
    with with_sessions(till, edit("p > floor", "p >= floor"), life=life) as seen:
        (course,) = seen.courses([till.tasks[CHANGES], till.later])
        stages = course.origin, *(stop.landed for stop in course.stops)
        assert list(map(prompts, stages)) == [[], [], [0]]


def test_preflight_finds_a_solution_that_a_memory_would_get(till, monkeypatch):
    tasks = [till.tasks[CHANGES]]
    with with_sessions(till, numbered(FIXES[CHANGES])) as seen:
        assert not list(seen.leaks(tasks))
        monkeypatch.setattr(Embargo, "sessions", lambda self, aheads: self._sessions)
        assert ["hold its solution" in leak for leak in seen.leaks(tasks)] == [True]


def test_a_run_that_began_without_the_search_keeps_its_sessions_and_scores_no_such_task(till):
    with with_sessions(till, numbered(FIXES[CHANGES]), rules=2) as seen:
        assert prompts(next(seen.timelines.of([till.tasks[CHANGES]]))[0]) == [0]
        assert seen.why_apart(till.tasks[CHANGES])
        assert not seen.why_apart(till.later)


def test_a_store_that_has_a_fix_keeps_that_task_out_of_the_verdict(till):
    Path("notes.db").write_bytes(b"\0\xff" + FIXES[CHANGES].encode() + b"\0")
    stores = {"own": {till.tasks[CHANGES].checkpoint: "notes.db"}}
    with with_sessions(till, "Hello.", stores=stores) as seen:
        assert "store of own" in seen.why_apart(till.tasks[CHANGES])
        assert not seen.why_apart(till.tasks[ADDS])


def test_a_lifes_store_is_current_after_all_its_solutions(till):
    with with_sessions(till, "Hello.", life=Life(steps=50)) as seen:
        (one,) = seen.courses([till.later])
        (branches,) = seen.courses([till.tasks[CHANGES], till.tasks[DELETES]])
    assert one.end == till.later.key["commit"]
    assert branches.end == till.git("rev-parse", "HEAD~2")
