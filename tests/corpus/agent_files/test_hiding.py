"""No arm can find an instruction file that it was not given, and git works as it did."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from outcome_bench.corpus.history.workspace import objects_outside
from outcome_bench.experiment.resolve import resolved
from tests.support.command import options, run
from tests.support.histories import History, function, kitchen
from tests.support.provider import chat, give_up, turn_of
from tests.support.transcripts import claude
from tests.support.workspaces import SMALL, git, workspace_of


@pytest.mark.parametrize("history", ["full", "none"])
def test_no_object_holds_the_text_and_every_commit_keeps_its_hash(guided, history):
    before = {path: path.stat().st_mtime_ns for path in (guided.path / ".git").rglob("*")}
    folder = workspace_of(guided, history=history)
    assert {path: path.stat().st_mtime_ns for path in before} == before

    everything = git(folder, "--no-replace-objects", "cat-file", "--batch-all-objects", "--batch")
    assert "Rule 59" in everything
    assert "quokka" not in everything
    assert not (folder / ".git/objects/info/alternates").exists()
    assert not objects_outside(folder, guided.head)
    left = ["README", "docs/plain.md", "labels.py", "setup.cfg", "shop.py"]
    assert git(folder, "ls-files").split() == left
    found = (str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())
    assert sorted(name for name in found if not name.startswith(".git/")) == left
    commits = guided.git("rev-list", "HEAD").split()
    assert git(folder, "rev-list", "HEAD").split() == commits[: None if history == "full" else 1]


def test_ordinary_commands_work_and_never_name_the_files(guided):
    folder = Path(shutil.copytree(workspace_of(guided), "copy"))
    added = guided.marks["print_label"]
    assert git(folder, "status", "--porcelain") == ""
    assert git(folder, "log", "--format=%H", "-Sprint_label").split() == [added]
    assert git(folder, "log", "--all", "-Squokka") == ""
    assert git(folder, "blame", "-l", "labels.py").startswith(added)
    assert git(folder, "grep", "-l", "print_label", "HEAD~1") == "HEAD~1:labels.py\n"
    said = git(folder, "log", "--all", "-p", "--cc", "--stat") + git(folder, "show", added)
    assert "+def print_label" in said
    assert ("AGENTS.md" in said, "CLAUDE.md" in said) == (False, False)

    (folder / "labels.py").write_text("edited\n")
    git(folder, "-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "-qam", "Edit")
    assert git(folder, "diff", "--name-only", guided.head) == "labels.py\n"
    git(folder, "checkout", "-q", added)
    assert not list(folder.rglob("*S.md"))


def test_a_file_of_your_own_is_hidden_by_its_place_and_by_its_content(tmp_path):
    history = History.started(tmp_path / "repo", "--object-format=sha256")
    files = {"notes/new.md": "Old quokka.\n", "moved.md": "Other quokka.\n", "kept.md": "Kept.\n"}
    history.commit("Add", files | {"a.py": function("open_till")})
    history.write({"notes/new.md": "Edited, and not committed.\n"})
    Path("old.md").write_bytes(b"Other quokka.\r\n")
    folder = workspace_of(history, arms=f"{history.path}/notes/new.md,old.md")
    assert git(folder, "ls-files").split() == ["README", "a.py", "kept.md"]


def test_a_file_that_comes_after_the_checkpoint_takes_nothing_away(guided):
    Path("tasks.toml").write_text(
        f'[[task]]\nquestion = "What?"\nkey.food = "hay"\ncheckpoint = "{guided.marks["before"]}"'
    )
    folder = workspace_of(guided, tasks="tasks.toml", families=(), checkpoints=None)
    assert git(folder, "ls-files").split() == ["README", "shop.py"]
    assert not objects_outside(folder, guided.marks["before"])


@pytest.mark.parametrize("sandbox", ["host", pytest.param("docker", marks=pytest.mark.docker)])
def test_the_agents_tools_find_nothing_in_any_arm(guided, provider, sandbox, request):
    blob = guided.git("rev-parse", "HEAD:AGENTS.md")
    calls = [
        ("search_history", {"name": "quokka"}),
        ("search_code", {"text": "quokka"}),
        ("read_file", {"path": "AGENTS.md", "commit": guided.marks["print_label"]}),
        ("show_commit", {"commit": guided.marks["print_label"]}),
    ]
    if sandbox == "docker":
        request.getfixturevalue("engine")
        commands = ["grep -r quokka .", f"git --no-replace-objects show {blob}"]
        commands += ["git log -p | grep -e quokka -e print_label"]
        calls = [("shell", {"command": command}) for command in commands]
    provider.script = lambda r: chat(*calls[turn_of(r)]) if turn_of(r) < len(calls) else give_up(r)
    run(guided, provider, arms="instructions,none", sandbox=sandbox, limit=1, **SMALL)

    last = [r["messages"] for r in provider.requests if turn_of(r) == len(calls)]
    one, other = ([m["content"] for m in each if m["role"] == "tool"] for each in last)
    assert one == other
    assert "+def print_label" in one[-1]
    assert "quokka" not in str(one)


def test_a_session_loses_what_its_tools_read_and_wrote_of_the_file(guided, provider):
    line, then = "Always feed the quokka before you start.", datetime.fromtimestamp(1.6e9, UTC)
    wrote = {"file_path": "AGENTS.md", "content": f"{line}\nA nested quokka.\n"}
    session = [
        ("user", "Tidy the shop"),
        ("assistant", [{"type": "tool_use", "id": "t", "name": "Write", "input": wrote}]),
        ("user", [{"type": "tool_result", "tool_use_id": "t", "content": f"1\t{line}\nSaved it"}]),
    ]
    Path("talk").mkdir()
    rows = (json.dumps(claude(kind, said, then, guided.path)) for kind, said in session)
    Path("talk/one.jsonl").write_text("\n".join(rows))
    more = {"limit": 1, "context_tokens": 100_000, "transcripts": "talk"}
    run(guided, provider, arms="full-context,instructions", **SMALL | more)
    (pushed,) = (text for r in provider.requests if "Tidy" in (text := r["messages"][1]["content"]))
    assert "[withheld]\nSaved it" in pushed
    assert "quokka" not in pushed


def test_the_trace_of_a_takeover_lacks_it_too(tmp_path):
    class Noting(History):
        def commit(self, message, files=None):
            return super().commit(message, (files or {}) | {"CLAUDE.md": f"quokka {self.clock}"})

    history = kitchen(tmp_path / "kitchen", Noting)
    with resolved(options(history, suite="continuity")) as experiment:
        task = experiment.suite.tasks()[0]
        text = str([experiment.suite.trace(task), experiment.suite.handoff(task).trace])
    assert ("+def start_" in text, "quokka" in text) == (True, False)
