"""The arm `project`: the repository's own agent files, as each checkpoint had them."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.trials import Trials
from outcome_bench.setup.agent import AgentSpec
from tests.support.agent_files import FOR_CLAUDE_CODE_AND_CODEX, FOR_OTHERS, THE_PROJECTS_OWN
from tests.support.attachments import files_of, first_trials, listing, planned, skill, write
from tests.support.histories import function
from tests.support.programs import steps


def linked(tmp_path):
    history = steps(tmp_path / "shop", 1, {".agents/skills/feed/SKILL.md": skill("feed")})
    history.write({"AGENTS.md": "Feed it.\n", ".claude/start": b"\xff"})
    (history.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (history.path / ".claude/skills").symlink_to("../.agents/skills")
    (history.path / ".claude/start").chmod(0o755)
    history.commit("Link")
    return history


def test_it_has_all_that_was_hidden_and_nothing_of_another_arm_or_of_today(tmp_path):
    own = FOR_CLAUDE_CODE_AND_CODEX | FOR_OTHERS
    history = steps(tmp_path / "shop", 1, own | THE_PROJECTS_OWN | {"draft.md": "A draft."})
    history.write({"CLAUDE.md": "Today's.", ".claude/rules/new.md": "Today's."})
    trials = first_trials(history, f"project,{history.path / 'draft.md'},none")
    assert files_of(trials["project"]) - files_of(trials["none"]) == set(own)
    assert {path: (trials["project"].workspace / path).read_text() for path in own} == own
    assert [part.label for part in trials["project"].placed[0].parts] == [
        "skill feed",
        "server quokka",
    ]


def test_links_and_scripts_stay_so_and_other_attachments_join_them(tmp_path):
    write({"more.md": "Brush it.", "brush/SKILL.md": skill("brush")})
    (trial, _) = first_trials(linked(tmp_path), "project+more.md+brush,none").values()
    there = trial.workspace
    assert (there / ".claude/skills").is_symlink()
    assert os.access(there / ".claude/start", os.X_OK)
    assert (there / "CLAUDE.md").read_text() == "Feed it.\n\n\nBrush it."
    assert [part.label for each in trial.placed for part in each.parts] == [
        "skill feed",
        "skill brush",
    ]
    write({"feed/SKILL.md": skill("feed")})
    with pytest.raises(api.InputError, match="each have their own skill feed"):
        first_trials(linked(tmp_path / "again"), "project+feed,none")


def test_nothing_that_was_placed_or_written_beside_it_is_part_of_the_work(tmp_path, monkeypatch):
    write({"brush/SKILL.md": skill("brush")})
    with planned(linked(tmp_path), "project+brush,none") as experiment:
        task = Chosen(experiment).tasks[0]
        writable = experiment.suite.sandbox(task).replace(writable=True)
        monkeypatch.setattr(type(experiment.suite), "sandbox", lambda *_: writable)
        trial, control = Trials(experiment).of(task)
    shutil.copytree(trial.workspace, "copy", symlinks=True)
    assert not subprocess.check_output(["git", "status", "--short"], cwd="copy")
    write({"copy/.claude/log": "A hook wrote this.", "copy/.claude/skills/brush/out": ""})
    subprocess.run(["rm", "-rf", "--", *trial.set_aside], cwd="copy", check=True)
    assert {p.name for p in Path("copy").iterdir()} == {p.name for p in control.workspace.iterdir()}


def test_a_task_without_any_is_set_apart_and_a_run_without_any_is_refused(tmp_path):
    history = steps(tmp_path / "shop", 6, {".cursorrules": "For another agent."})
    with pytest.raises(api.InputError, match="found nothing for claude-code at any checkpoint"):
        first_trials(history, "project,none")
    for n in range(20, 22):
        history.commit(f"Add step {n}", {f"step{n}.py": function(f"do_step_{n}")})
    since = history.commit("Settle", {".claude/settings.json": "{}"})
    with planned(history, "project,none", checkpoints=3, limit=99) as experiment:
        chosen = Chosen(experiment)
        assert {(task.checkpoint == since, task.apart) for task in chosen.tasks} == {
            (True, False),
            (False, True),
        }
    with pytest.raises(api.InputError, match="found nothing for codex"):
        first_trials(history, "project,none", agent="codex")


def test_claude_code_is_held_to_the_file_that_it_falls_back_on(tmp_path):
    history = steps(tmp_path / "shop", 1, {"AGENTS.md": "Feed it."})
    assert first_trials(history, "project,none")["project"].placed[0].instructions == "Feed it."


def test_its_servers_need_grants_and_a_committed_key_reaches_nobody(tmp_path, monkeypatch):
    config = 'model = "é"\n[a."b c"]\nd = [1.5, {e = true}]\n[mcp_servers.hub]\n'
    config += 'url = "https://hub.invalid"\nbearer_token_env_var = "HUB_TOKEN"'
    committed = listing(hub={"command": "hub", "env": {"HUB_TOKEN": "committed-key"}})
    history = steps(tmp_path / "shop", 1, {".mcp.json": committed, ".codex/config.toml": config})
    for agent, lines in (("claude-code", ""), ("codex", "network = true\n    ")):
        with pytest.raises(api.InputError) as refusal:
            first_trials(history, "project,none", agent=agent)
        assert f'["project"]\n    [servers.hub]\n    {lines}pass_env = ["HUB_TOKEN"]' in str(
            refusal.value
        )

    write({"a.toml": 'with = "project"\nservers.hub = { network = true, pass_env = "HUB_TOKEN" }'})
    monkeypatch.setenv("HUB_TOKEN", "todays-key")
    trial = first_trials(history, "a.toml,none")["a"]
    assert "-key" not in repr(trial) + (trial.workspace / ".mcp.json").read_text()
    rest = first_trials(history, "a.toml,none", agent="codex")["a"].workspace / ".codex/config.toml"
    assert tomllib.loads(rest.read_text()) == {
        "model": "é",
        "a": {"b c": {"d": [1.5, {"e": True}]}},
    }


@pytest.mark.parametrize("agent", ["claude-code", "mine.toml"])
def test_a_run_from_before_the_shipped_agents_took_attachments_goes_on_as_it_began(sample, agent):
    write({"mine.toml": 'extends = "claude-code"'})
    with planned(sample, "recall,none", agent) as experiment:
        program = {k: v for k, v in experiment.design.program.items() if k != "attachments"}
        earlier = experiment.design.replace(program=program)
    assert program != experiment.design.program
    assert AgentSpec.named(agent, None, earlier).in_the_design["program"] == program
