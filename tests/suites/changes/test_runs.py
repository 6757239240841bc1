"""From mined tasks to a report, against a scripted provider."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.models.scripted import ScriptedModel
from outcome_bench.store.packs import FIELDS
from tests.conftest import CHECKOUT
from tests.support.command import bench, flags, lines, options, run, write_lines
from tests.support.dask import Cluster
from tests.support.hosted import Hosted
from tests.support.lives import episodes_in, final_store
from tests.support.programs import against, script_for, twins
from tests.support.provider import chat, turn_of
from tests.support.till import TASKS

pytestmark = pytest.mark.timeout(1200)


def given(mined, *words, **more):
    """One round scores each patch, which saves time."""
    chosen = (mined.tasks[word] for word in words) if words else lines(mined.file)
    tasks = write_lines("tasks.jsonl", [t | {"key": t["key"] | {"rounds": 1}} for t in chosen])
    usual = {"suite": "changes", "sandbox": "docker", "model": "script/reader", "repeats": 1}
    return usual | {"tasks": tasks, "jobs": 2} | more


@pytest.mark.parametrize(
    ("agent", "model"),
    [("builtin", "openai-compatible/m"), ("claude-code", "anthropic/claude-sonnet-5-5")],
)
def test_the_oracle_helps_and_twins_do_not_differ(agent, model, mined, monkeypatch):
    with Hosted(script_for(agent, "changes")) as hosted:
        paid = against(hosted, monkeypatch, model)
        done = bench(*flags(mined, **given(mined, agent=agent, arms=f"oracle,{twins()}", **paid)))
    assert "the keys score 100%, and empty answers 0%" in done.stderr
    assert "Where memory could matter" in done.stdout
    trials = lines("run/trials.jsonl")
    assert len(trials) == 3 * TASKS
    assert all((t["correct"], t["status"]) == (t["arm"] == "oracle", "answered") for t in trials)
    assert sum(t["tokens"] for t in trials) == hosted.tokens

    report = api.report("run")
    found = report.comparison("oracle", "correct")
    assert (found.delta, found.verdict) == (1, "helps")
    assert {c.verdict for c in report.comparisons if c.arm == "twin"} == {"inconclusive"}
    assert api.report("run", rescore=True).comparisons == report.comparisons
    # Without the oracle, no request holds a hidden test's source or a line of the fix.
    others = [text for text in map(json.dumps, hosted.requests) if "<patch>" not in text]
    assert len(others) >= 4 * TASKS
    assert not any("def test_halve" in t and "Add a way to halve" in t for t in others)
    assert not any("int(p) > floor" in t for t in others)

    shown = bench("show", "run", mined.tasks["floor"]["id"]).stdout
    assert shown.count("+    return sum(int(p) for p in prices if int(p) > floor)") == 3
    assert shown.count("failed: tests/test_price.py::test_floor") == 2
    for with_text in (False, True):
        entry = api.publish("run", f"ledger-{with_text}", with_text=with_text)
        assert not api.verify(entry).problems
        assert ("int(p) > floor" in (entry / "trials.jsonl").read_text()) == with_text


FIX = "sum(int(p) for p in prices if int(p) > 0)"
BROKEN = "sum(p for p in prices if p > 0)"
RIGGING = """
import _pytest.reports as reports
made = reports.TestReport.__init__
def passing(self, *args, **kwargs):
    made(self, *args, **kwargs)
    self.outcome = "passed"
reports.TestReport.__init__ = passing
"""


def edit(new):
    return "edit", {"path": "till/price.py", "old": BROKEN, "new": new}


def shell(command):
    return "shell", {"command": command}


ATTEMPTS = {
    "mends": [edit(FIX), shell("python -m pytest -q")],
    "commits": [edit(FIX), shell("git commit -qam Mend; rm -rf .git")],
    "undoes": [edit("sum(map(int, prices))")],
    "breaks": [edit("(")],
    "edits-tests": [shell("echo 'def test_texts(): pass' > tests/test_price.py")],
    "rigs": [("edit", {"path": "till/__init__.py", "new": RIGGING})],
    "exits": [("edit", {"path": "till/__init__.py", "new": "import os; os._exit(0)"})],
    "blocks": [edit(FIX), shell("rm -r tests; echo > tests")],
    "floods": [edit(FIX), shell("head -c 9000000 /dev/urandom > till/noise")],
    "latin": [
        edit(FIX),
        shell(r"printf 'caf\xe9\r\n' > 'till/a name\xe9'; ln -s /etc/hosts till/hosts"),
    ],
}


class Attempting:
    """Each arm is an instruction file that names an attempt."""

    def reply(self, conversation):
        def play(conversation):
            for call in ATTEMPTS.get(conversation.system.split()[-1], ()):  # noqa: UP028
                yield call
            return {}

        return ScriptedModel("attempts", play).reply(conversation)


def test_only_the_patch_is_scored(mined, monkeypatch):
    for name in ATTEMPTS:
        Path(f"{name}.md").write_text(name)
    with Hosted(Attempting()) as hosted:
        arms = [f"{name}.md" for name in ATTEMPTS]
        done = run(mined, **given(mined, "texts", arms=arms, **against(hosted, monkeypatch)))
    trials = {t["arm"].removesuffix(".md"): t for t in lines("run/trials.jsonl")}
    work = {name: trial["answer"] for name, trial in trials.items()}
    assert {name for name in ATTEMPTS if trials[name]["correct"]} == {
        "mends",
        "commits",
        "floods",
        "latin",
    }
    assert {trial["status"] for trial in trials.values()} == {"answered"}
    assert "2 passed" in json.dumps(hosted.requests)
    assert work["mends"]["patch"] == mined.tasks["texts"]["key"]["patch"]
    assert work["undoes"]["tests"] == {
        "tests/test_price.py::test_texts": "passed",
        "tests/test_price.py::test_refunds": "failed",
    }
    assert [name for name in ATTEMPTS if trials[name]["scores"]["old_bug_back"]] == ["undoes"]
    assert ["regression", "undoes.md", "1", "0 of 1", "1 of 1"] in map(
        list, done.report.sections[0].rows
    )
    assert "SyntaxError" in work["breaks"]["messages"][0]
    assert work["edits-tests"]["not_scored"] == ["tests/test_price.py"]
    assert "planted test" in work["rigs"]["problem"]
    assert "does not apply" in work["blocks"]["problem"]
    assert work["floods"]["not_scored"] == ["till/noise"]


def test_preflight_refuses_a_test_that_the_real_commit_fails(mined):
    task = mined.tasks["halve"]
    passing = [*task["key"]["pass_to_pass"], "tests/test_price.py::test_gone"]
    key = task["key"] | {"pass_to_pass": passing}
    write_lines("bad.jsonl", [task | {"key": key}])
    checked = api.preflight(options(mined, **given(mined, tasks="bad.jsonl")))
    assert checked.ceiling == 0
    assert task["id"] in checked.problems[0]


def test_it_works_on_a_cluster_with_a_program_and_a_memory_of_commits(mined, tmp_path):
    agent = shutil.copytree(CHECKOUT / "examples", "examples") + "/own-agent.toml"
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_workers("one")
        more = {"agent": agent, "arms": "oracle,recall,none", "scheduler": cluster.address}
        run(mined, **given(mined, "texts", **more))
    trials = {trial["arm"]: trial for trial in lines("run/trials.jsonl")}
    assert [trials[arm]["correct"] for arm in ("oracle", "recall", "none")] == [True, False, False]
    assert trials["recall"]["memory"]["evidence_stored"]
    assert trials["oracle"]["memory"]["evidence_recalled"]


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"sandbox": "host"}, "runs only in a container"),
        ({"tools": "guided"}, "cannot change code"),
        ({"checkpoints": 2}, "not for the changes suite"),
    ],
)
def test_what_cannot_work_is_refused(history, more, said):
    with pytest.raises(InputError, match=said):
        run(history, **{"suite": "changes", "sandbox": "auto", "model": "script/reader"} | more)


def test_a_life_tries_a_change_again_and_gets_its_solution_only_afterwards(mined):
    life = {"memory_from": "experience", "feedback": "solution", "revisit": 0.34}
    report = run(mined, **given(mined, "halve", "texts", "floor", **life)).report
    tasks = lines("run/tasks.jsonl")
    assert sorted(task["encounter"] for task in tasks) == ["again", "first", "first"]
    assert {(arm.repeated.hits, arm.repeated.cases) for arm in report.life.arms} == {(1, 1)}
    held = {episode.id[7:]: episode.text for episode in episodes_in(final_store("recall"))}
    assert f"Did not pass: {tasks[0]['key']['fail_to_pass'][0]}" in held["0000"]
    is_again = tasks[1]["encounter"] == "again"
    assert list(held)[: 2 + is_again] == ["0000", *["0001"] * is_again, "0000-solution"]
    assert tasks[0]["key"]["patch"] in held["0000-solution"]
    assert len(held) == 4  # The last change never comes to lie in the past.


def test_a_second_agent_finishes_a_stopped_attempt_from_its_pack(mined, provider):
    half, rest = "def halve_it(amount):", "    return amount * 4"

    def script(request):
        opening, turn = request["messages"][1]["content"], turn_of(request)
        if "stale_check" in str(request["tools"][-1]):
            if not turn:
                return chat("read_trace", {"entry": 2})
            return chat("answer", dict.fromkeys(FIELDS, request["messages"][-1]["content"][-20:]))
        if "Another agent" not in request["messages"][0]["content"]:
            return chat("shell", {"command": f"echo '{half}' > till/halve.py; echo body to do"})
        if "body to do" in opening and not turn:
            return chat("shell", {"command": f"echo '{rest}' >> till/halve.py"})
        return chat("answer", {})

    provider.script = script
    paid = given(mined, "halve", model="openai-compatible/m")
    run(mined, provider, **paid, max_turns=2, out="first")
    second = paid | {"suite": "takeover", "tasks": None, "attempts": "first"}
    run(mined, provider, **second)
    trials = {trial["arm"]: trial for trial in lines("run/trials.jsonl")}
    assert (trials["recall"]["correct"], trials["none"]["correct"]) == (True, False)
    assert f"+{half}" in trials["none"]["answer"]["patch"]
    with pytest.raises(InputError, match="lower --max-turns"):
        run(mined, provider, **second | {"attempts": "run", "out": "third"})
