"""Whatever a repository has committed for any agent is out of every arm, and nothing else is."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.corpus.agent_files import committed
from outcome_bench.corpus.history.workspace import objects_outside
from outcome_bench.experiment.resolve import resolved
from outcome_bench.records.episodes import Episode
from tests.support.agent_files import FOR_CLAUDE_CODE_AND_CODEX, FOR_OTHERS, THE_PROJECTS_OWN
from tests.support.command import bench, flags, lines, options, run
from tests.support.histories import History, function
from tests.support.hosted import Hosted
from tests.support.programs import Saying, against, bash_agent
from tests.support.provider import Raw, give_up
from tests.support.release import using
from tests.support.till import RECENTLY
from tests.support.workspaces import SMALL, git, workspace_of

HOOK = "import json\n\n\n" + function("greet_quokka")


@pytest.fixture(scope="module")
def equipped(tmp_path_factory, scrubbed_environment):
    shop = History.started(tmp_path_factory.mktemp("equipped") / "shop")
    shop.commit(
        "Note", {".goosehints": "A quokka that was deleted.\n", "old.md": "Moved quokka.\n"}
    )
    shop.commit("Move", {".goosehints": None, "old.md": None, "QWEN.md": "Moved quokka.\n"})
    (shop.path / "web").mkdir()
    (shop.path / "web/.claude").symlink_to("../shared")
    (shop.path / "web/AGENTS.md").symlink_to("../README")
    linked = {"shared/settings.json": '["quokka", "linked.md"]', "web/linked.md": "Far quokka.\n"}
    (shop.path / "web/GEMINI.md").symlink_to("../hop/far.md")
    (shop.path / "hop").symlink_to("docs")
    linked["docs/far.md"] = "A quokka behind two links.\n"
    alike = {".claude/hooks/__init__.py": "", ".claude/skills/feed/LICENSE": "Free.\n"}
    alike[".qwen/settings.json"] = "{}\n"
    files = FOR_CLAUDE_CODE_AND_CODEX | FOR_OTHERS | THE_PROJECTS_OWN | linked | alike
    shop.commit("Equip", files | {"shop.py": function("open_till")})
    shop.commit("Greet", {".claude/hooks/greet.py": HOOK})
    shop.append("Add a step", "shop.py", function("close_till"))
    shop.commit("Rest")
    return shop


@pytest.mark.parametrize("history", ["full", "none"])
def test_a_run_that_measures_no_file_has_none_of_it_and_all_of_the_project(equipped, history):
    folder = workspace_of(equipped, arms="recall,none", history=history)
    everything = git(folder, "--no-replace-objects", "cat-file", "--batch-all-objects", "--batch")
    assert "quokka" not in everything
    ever = git(folder, "log", "--format=", "--name-only").split()
    assert set(ever) == set(git(folder, "ls-files").split())
    assert set(ever) == {"README", "hop", "shop.py", *THE_PROJECTS_OWN}
    assert ".claude" not in git(folder, "ls-tree", "-rt", "HEAD")
    assert git(folder, "rev-parse", "HEAD").strip() == equipped.head
    assert not objects_outside(folder, equipped.head)


def test_no_memory_is_filled_with_it_and_the_report_says_so(equipped, provider):
    given = SMALL | {"arms": "full-context,none", "context_tokens": 100_000, "limit": 20}
    notes = " ".join(run(equipped, provider, **given).report.notes)
    pushes = [str(each).partition("your memory")[2] for each in provider.requests]
    assert "+def close_till" in "".join(pushes)
    assert "quokka" not in "".join(pushes)
    for said in (".claude/ (10)", ".mcp.json", "GEMINI.md", "16 files of instructions under other"):
        assert said in notes
    assert "lore" not in notes

    about = {task["id"]: task["subject"]["name"] for task in lines("run/tasks.jsonl")}
    assert {about[t["task"]] for t in lines("run/trials.jsonl") if t["apart"]} == {"greet_quokka"}
    assert "1 of 3 tasks, because the question is about a hidden file" in notes


def test_a_session_loses_a_hooks_own_lines_and_keeps_common_ones(equipped):
    read = Episode(id="s", kind="session", time=datetime.now(UTC), message="Look", detail=HOOK)
    with resolved(options(equipped)) as experiment:
        shown = experiment.agent_files.withheld["shop"].from_session(read).detail
    assert shown.startswith("import json\n\n\n[withheld]\n")


def test_a_change_to_a_hooks_code_or_to_settings_alone_is_no_work_on_the_project(equipped):
    with resolved(options(equipped)) as experiment:
        hidden = committed.in_history(experiment.suite.repositories.corpora["shop"].repository)
    assert committed.is_work_on(hidden, ["shop.py", "scripts/recall.py"])
    assert committed.is_work_on(hidden, [".mcp.json"])
    assert not committed.is_work_on(hidden, ["shop.py", ".mcp.json"])


def test_a_repository_without_any_keeps_the_fingerprints_of_its_runs(sample, equipped):
    with resolved(options(sample)) as plain, resolved(options(equipped)) as other:
        assert (plain.design.hides_setup, other.design.hides_setup) == (None, True)


@pytest.mark.parametrize("arms", ["full-context,none", "full-context,new.md"])
def test_a_run_of_the_last_release_goes_on_as_it_began(equipped, provider, latest, arms):
    Path("new.md").write_text("Read (@more.md)")  # Which that release imported.
    Path("more.md").write_text("Be brief.")
    given = SMALL | {"arms": arms, "context_tokens": 100_000, "limit": 1, "repeats": 2, "jobs": 1}
    provider.script = lambda call: Raw({}, 401) if provider.requests[2:] else give_up(call)
    release = using(latest)
    bench(*flags(equipped, provider, **given), status=3, env=release)
    before = {json.dumps(each["messages"]) for each in provider.requests}
    assert "SessionStart" in str(before)

    provider.requests.clear()
    provider.script = give_up
    run(equipped, provider, **given)
    assert {json.dumps(each["messages"]) for each in provider.requests} == before
    assert len(lines("run/trials.jsonl")) == 4


WORKS = r"""
ask "" "" "\"$(cat NOTES.md docs/style.md README.md | tr '\n' ' ') $(git status --short) $(ls -A | xargs)\""
sed -i 's/^LIMIT = 1/LIMIT = 2/' till/limit.py
mkdir -p docs; echo Mine | tee -a NOTES.md docs/style.md CLAUDE.md
git add -Af . && git commit -qm Done
"""


@pytest.mark.timeout(1200)
def test_a_change_is_scored_beside_the_hidden_files_and_without_an_arms_own(engine, monkeypatch):
    till = History(Path("till").absolute())
    till.clock = RECENTLY
    test = "from till.limit import LIMIT\n\n\ndef test_limit():\n    assert LIMIT == {}\n"
    reads = "def test_guide():\n    assert 'quokka' in open('CLAUDE.md').read()\n"
    till.commit(
        "Start",
        {
            "pyproject.toml": '[project]\nname = "till"\nversion = "1"\n',
            "README.md": "Old words.\n",
            "CLAUDE.md": "A quokka.\n",
            "till/__init__.py": "",
            "till/limit.py": "LIMIT = 1\n",
            "tests/test_limit.py": test.format(1),
            "tests/test_guide.py": reads,
        },
    )
    fix = {"till/limit.py": "LIMIT = 2\n", "tests/test_limit.py": test.format(2)}
    fix["AGENTS.md"] = "No test reads of this quokka.\n"
    said = "Allow two customers at a till\n\nThe limit was one, which kept the second waiting."
    till.commit(said, fix | {"CLAUDE.md": "A quokka. @README.md @docs/style.md\n"})
    till.commit("Describe", {"README.md": "Later words.\n", "docs/style.md": "Keep `LIMIT = 2`.\n"})
    agent = bash_agent(WORKS, 'instructions = { file = "NOTES.md", imports = true }')
    with Hosted(Saying()) as hosted:
        given = {"suite": "changes", "sandbox": "docker", "agent": agent, "repeats": 1}
        given |= against(hosted, monkeypatch) | {"arms": f"{till.path}/CLAUDE.md,none"}
        with pytest.raises(api.BenchError, match=r"CLAUDE\.md already holds the answer"):
            run(till, **given)
        till.write({"docs/style.md": "Mind the `LIMIT`.\n"})
        run(till, **given | {"out": Path("again")})

    without, told = sorted((each["messages"][0]["content"] for each in hosted.requests), key=len)
    assert "quokka" not in without
    assert "CLAUDE.md" not in without
    assert "Mind the `LIMIT`. Old words. .git NOTES.md" in " ".join(told.split())
    trials = {trial["arm"]: trial for trial in lines("again/trials.jsonl")}
    assert [(t["correct"], t["apart"]) for t in trials.values()] == [(True, False)] * 2
    assert trials["CLAUDE.md"]["answer"]["patch"].count("diff --git") == 1
    with resolved(options(till, **given)) as experiment:
        (task,) = experiment.suite.tasks()
        assert "tests/test_guide.py::test_guide" in task.key["pass_to_pass"]
        assert ("quokka" in task.key["patch"], "quokka" in experiment.suite.solution(task)) == (
            True,
            False,
        )
