"""Every kind of memory is given the sessions, and `script/coder` finds them in what it shows."""

import re
import shlex
from pathlib import Path

import pytest

from outcome_bench.agents.external.prompt import Prompt
from outcome_bench.store.run_dir import RunDir
from tests.conftest import CHECKOUT
from tests.support.command import run, write_lines
from tests.support.folders import in_folders
from tests.support.hosted import Hosted
from tests.support.plugins import MODELS, running, saying
from tests.support.programs import against, script_for

pytestmark = pytest.mark.usefixtures("unreported")


@pytest.fixture
def usual(grocer):
    """One task, whose decision was revised."""
    task = next(task for task in grocer.tasks if task.decision.outdated)
    tasks = str(write_lines("tasks.jsonl", [task.model_dump(mode="json")]))
    given = {"suite": "changes", "tasks": tasks, "conventions": "team", "sandbox": "docker"}
    return given | {"repeats": 1, "no_oracle": True}


def mergeable():
    """The arms that were shown all that they needed, and kept to it."""
    trials = RunDir(Path("run")).trials()
    shown = (t for t in trials if all(h.shown for h in (t.heard_decision, *t.heard.values())))
    return {t.arm for t in shown if t.correct and all(t.conventions.values())}


def test_an_mcp_server(grocer, usual):
    with in_folders():
        run(grocer, **usual, model="script/coder", arms=f"{CHECKOUT}/examples/notes.toml,none")
    assert mergeable() == {"notes"}


class Noting:
    """It codes as `script/coder` does. Asked to remember, it adds what users said to its notes."""

    def reply(self, conversation):
        if Prompt.found_in(conversation.opening):
            (task,) = RunDir(Path("run")).tasks()
            coder = script_for("claude-code", "changes", "script/coder")
            return coder.for_trial(task, 0).reply(conversation)
        if conversation.steps or not conversation.tools:
            return saying("Noted.")
        folder = re.search(r"/tmp/home/[^`]*/memory", conversation.system + conversation.opening)[0]
        said = shlex.quote("\n".join(re.findall("user: .*", conversation.opening)))
        return running(conversation, f"echo {said} >> {folder}/MEMORY.md")


def test_a_plugin_and_a_real_store_of_an_agents_own_memory(grocer, usual, engine, monkeypatch):
    Path("hooks.toml").write_text(
        """[plugin]
        ingest = "grep -F user: {episodes} | sed 's/.*\\"text\\"//' >> {state}/notes"
        hooks.SessionStart = "cat {state}/notes"
        """
    )
    Path("store").mkdir()
    Path("store/MEMORY.md").write_text("- Quaggas are not for sale.\n")
    (task,) = RunDir(Path()).tasks()
    with Hosted(Noting()) as hosted:
        usual |= against(hosted, monkeypatch, MODELS["claude-code"])
        usual |= {"agent": "claude-code", "arms": "hooks.toml,claude-code-memory"}
        usual |= {"store": [f"claude-code-memory=store@{task.checkpoint}"]}
        run(grocer, **usual)
    assert mergeable() == {"hooks", "claude-code-memory"}
    stored = RunDir(Path("run"))
    (own,) = (trial for trial in stored.trials() if trial.arm == "claude-code-memory")
    assert "Quaggas" in stored.transcript(own).conversation.model_dump_json()
    assert Path("store/MEMORY.md").read_text() == "- Quaggas are not for sale.\n"
    (filled,) = (each for each in stored.ingestions() if each.genuine)
    assert (filled.sessions, filled.tokens > 0) == (1, True)
