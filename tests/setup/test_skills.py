"""A folder of skills."""

import os
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.corpus.agent_files import on_disk
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.setup.loading import load_arm
from tests.support.attachments import files_of, first_trials, planned, seen, skill, write
from tests.support.command import run
from tests.support.programs import steps

TWO = {"mine/pdf/SKILL.md": skill("fill"), "mine/pdf-forms/SKILL.md": skill("pdf-forms")}


def test_however_it_is_named_or_saved_it_is_the_same_skill():
    text = skill("fill")
    write({"a/pdf/SKILL.md": text, "b+c/pdf/SKILL.md": "\ufeff" + text.replace("\n", "\r\n")})
    write({"b+c/pdf/.env": "KEY=1", "b+c/pdf/__pycache__/a.pyc": "", "b+c/.DS_Store": ""})
    Path(".d").mkdir()
    Path(".d/pdf").symlink_to("../a/pdf")
    arms = [load_arm(each) for each in ("a", "a/", "./a/pdf", "a/pdf/", "b+c", ".d")]
    assert [arm.name for arm in arms] == ["a", "a", "pdf", "pdf", "b+c", "d"]
    assert len({arm.sha256 for arm in arms}) == 1
    write({"a/pdf/form.bin": b"\xff"})
    assert load_arm("a").sha256 != arms[0].sha256


@pytest.mark.parametrize(
    ("agent", "folder"), [("claude-code", ".claude/skills"), ("codex", ".agents/skills")]
)
def test_its_files_are_where_the_agent_looks_as_they_were(sample, agent, folder):
    write(TWO | {"mine/pdf/run": "true", "mine/pdf/font": b"\xff\0", "mine/pdf/dos": "a\r\n"})
    Path("mine/pdf/run").chmod(0o700)
    Path("mine/pdf-forms/shared").symlink_to("../pdf/font")
    trials = first_trials(sample, "mine,none", agent=agent)
    there = trials["mine"].workspace / folder
    assert len(files_of(trials["mine"]) - files_of(trials["none"])) == 6
    assert [(there / "pdf" / name).stat().st_mode & 0o777 for name in ("run", "font")] == [
        0o755,
        0o644,
    ]
    assert [(there / n).read_bytes() for n in ("pdf/dos", "pdf-forms/shared")] == [
        b"a\r\n",
        b"\xff\0",
    ]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../../id_rsa", "no part of the skill"),
        (".env", "no part of"),
        ("gone", "nowhere"),
        ("..", "circle"),
    ],
)
def test_a_link_brings_nothing_from_elsewhere(target, cause):
    write(TWO | {"id_rsa": "private", "mine/pdf/.env": "private"})
    Path("mine/pdf/link").symlink_to(target)
    with pytest.raises(api.InputError, match=cause):
        load_arm("mine")


def test_a_folder_without_a_skill_or_past_the_limit_is_refused():
    write(TWO | {"docs/skill.txt": "", "mine/pdf/large": ""})
    os.truncate("mine/pdf/large", on_disk.MAX_BYTES)
    for entry, cause in (("docs", "has no SKILL.md"), ("gone/", "has no SKILL"), ("mine", "20 MB")):
        with pytest.raises(api.InputError, match=cause):
            load_arm(entry)


@pytest.mark.parametrize("arm", ["mine", "project", "list.json"])
@pytest.mark.parametrize(
    ("agent", "why"), [("builtin", "it is not a program"), ("mini-swe-agent", "its file has no")]
)
def test_an_agent_that_cannot_take_it_says_why_before_any_call(sample, provider, arm, agent, why):
    write(TWO | {"list.json": '{"mcpServers": {"a": {"command": "a"}}}'})
    with pytest.raises(api.InputError, match=f"{agent} takes no .*: {why}"):
        run(sample, provider, arms=f"{arm},none", agent=agent)
    assert (provider.requests, Path("run").exists()) == ([], False)


def test_it_is_proven_by_the_agents_own_rules_and_each_load_counts(sample):
    write(TWO | {"mine/ship/SKILL.md": skill("ship", "disable-model-invocation: true\n")})
    trial = first_trials(sample, "mine,none")["mine"]
    (skills,) = trial.arm.attachments
    assert list(skills.missing(seen(trial, "- pdf (fill): A.\n- pdf-forms: B."))) == []
    assert ["skill pdf-forms" in each for each in skills.missing(seen(trial, "- pdf: A."))] == [
        True
    ]
    calls = [
        ("Skill", {"skill": "fill"}, ""),
        ("Skill", {"skill": "ship"}, "error"),
        ("Bash", {"command": "cd .claude/skills/pdf-forms && cat SKILL.md"}, ""),
        ("Bash", {"command": "ls .claude/skills/ship"}, ""),
        ("Read", {"file_path": "/repo/.claude/skills/pdf/SKILL.md"}, ""),
    ]
    counts = {"skill pdf": 2, "skill pdf-forms": 1, "skill ship": 0}
    assert skills.use(seen(trial, calls=calls)) == counts
    with pytest.raises(api.InputError, match="would tell its model of no skill"):
        first_trials(sample, "mine/ship,none")


def test_a_committed_folder_is_hidden_from_the_others_and_a_later_edit_is_searched(tmp_path):
    history = steps(tmp_path / "shop", 2, TWO | {"mine/pdf/fill.py": "pass\n", "mine/a.md": "A."})
    arms = f"{history.path / 'mine'},none"
    assert not [p for p in files_of(first_trials(history, arms)["none"]) if "mine" in p]
    with planned(history, arms) as experiment:
        assert Chosen(experiment).why_apart == {}
    history.write({"mine/pdf/notes.md": f"do_step_11 came in {history.git('rev-parse', 'HEAD~')}"})
    with planned(history, arms) as experiment:
        assert list(Chosen(experiment).why_apart.values()) == ["mine already holds the answer"]


def test_the_repository_itself_is_no_skill(tmp_path):
    history = steps(tmp_path / "shop", 1, {"SKILL.md": skill("shop")})
    with pytest.raises(api.InputError, match="holds the repository as it is today"):
        first_trials(history, f"{history.path},none")
