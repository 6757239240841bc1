"""Whole runs, with a script that keeps what its memory settles and otherwise takes the first option."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.conventions.remarks import is_said, settled
from outcome_bench.errors import InputError
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring import scorer
from outcome_bench.suites.changes.suite import ChangesSuite
from tests.support.command import options, run
from tests.support.conventions import task_file, tasks_of
from tests.support.lives import episodes_in, final_store, memory

pytestmark = pytest.mark.usefixtures("engine", "unreported")
USUAL = {"suite": "changes", "sandbox": "docker", "model": "script/keeper", "repeats": 1, "jobs": 2}
REMARKS = "n for n in self.notes if n.startswith(('session', 'review'))"


def keeper(conversation):
    (task,) = (t for t in RunDir(Path("run")).tasks() if t.question == conversation.question)
    shown = conversation.system + conversation.pushed
    choices = (each.options for each in task.conventions if each.options)
    deeds = [(settled(each, shown) or each[0]).deed.script for each in choices]
    change = f"git apply <<'END'\n{Key.of(task).patch}END"
    untidy = "echo 'x = 1 ' >> shop/sums.py" if "untidy" in conversation.system else "true"
    yield "shell", {"command": "\n".join([change, *deeds, untidy])}
    return {}


@pytest.fixture(autouse=True)
def with_keeper(monkeypatch):
    monkeypatch.setitem(ChangesSuite.scripts, "keeper", keeper)


@pytest.fixture
def unexamined(monkeypatch):
    """Hidden tests take most of a trial's time."""
    monkeypatch.setattr(scorer, "_examined", lambda key, work, boxes, place: work)


def remembering(name, notes, ingest="pass"):
    """A memory that gives back no commit at all would be refused as broken."""
    return memory(name, f"return [*({notes}), *self.notes[-1:]]", ingest)


def results():
    """The tasks in their order, and each arm's trials in the same."""
    stored = RunDir(Path("run"))
    tasks, found = stored.tasks(), {trial.slot: trial for trial in stored.trials()}
    return tasks, {arm: [found[task.id, arm, 0] for task in tasks] for _, arm, _ in found}


def test_a_miss_is_traced_to_where_it_was_lost(shop, unexamined):
    arms = [
        remembering("whole", REMARKS),
        remembering("deaf", REMARKS, "if episode.kind == 'session': return False"),
        remembering(
            "wordy", "n.replace('user:', 'so ' * 3000) for n in self.notes if 'user:' in n"
        ),
        remembering("stale", f"{REMARKS} and 'replaces' not in n"),
    ]
    more = {"tasks": task_file(shop, range(8, 12)), "conventions": "team", "min_survival": 0}
    run(shop, **USUAL, **more, arms=[*arms, "oracle", "placebo"])
    tasks, trials = results()

    def ways(arm):
        return {(h.stored, h.retrieved, h.shown) for t in trials[arm] for h in t.heard.values()}

    for arm in ("oracle", "whole"):
        assert all(all(t.conventions.values()) and len(t.conventions) == 8 for t in trials[arm])
        assert ways(arm) == {(True, True, True)}
    assert ways("deaf") == {(False, False, False)}
    assert ways("wordy") == {(True, True, False)}
    assert ways("placebo") == {(True, False, False)}
    for task, unaided, stale in zip(tasks, trials["placebo"], trials["stale"], strict=True):
        assert unaided.conventions == {c.name: c.chosen == c.options[0] for c in task.conventions}
        assert stale.conventions == {c.name: not c.outdated for c in task.conventions}
        assert (stale.misled or {}) == {c.name: True for c in task.conventions if c.outdated}
    assert len(trials["stale"][-1].misled) == 4


def test_a_life_hears_each_correction_once_and_the_control_hears_the_same(shop, unexamined):
    more = {"tasks": task_file(shop, range(8, 12)), "conventions": "team"}
    arms = [memory("whole", f"return [{REMARKS}]"), "placebo", "none"]
    run(shop, **USUAL, **more, arms=arms, memory_from="experience", no_oracle=True)
    tasks, trials = results()
    broken = {c.name for c in tasks[0].conventions if c.chosen != c.options[0]}
    revised = {c.name for c in tasks[2].conventions if c.outdated}
    assert (bool(broken), len(revised)) == (True, 4)
    for own in trials.values():
        assert [set(t.life.corrected or ()) for t in own] == [broken, revised, set(), set()]
        steps = {name: heard.step for name, heard in own[3].heard.items() if heard.evidence}
        assert steps == dict.fromkeys(broken, 0) | dict.fromkeys(revised, 1)
    assert [all(t.conventions.values()) for t in trials["whole"]] == [False, True, True, True]
    assert all(h.stored and h.shown for h in trials["whole"][3].heard.values() if h.evidence)
    assert not any(trials["none"][1].conventions[name] for name in broken)
    held = "\n".join(episode.text for episode in episodes_in(final_store("placebo")))
    assert not any(is_said(c, held) for c in tasks[0].conventions if c.name in broken)
    assert "Reviewer" not in held


def test_a_plugin_of_a_real_agent_is_corrected_and_that_agents_commands_are_seen(shop, unexamined):
    Path("notes.toml").write_text(
        """[plugin]
        hooks.UserPromptSubmit = "grep -o 'Reviewer: [^[:cntrl:]]*' >> {state}/notes; true"
        hooks.SessionStart = "cat {state}/notes 2> /dev/null; true"
        """
    )
    more = {"tasks": task_file(shop, [10, 11]), "conventions": "team", "agent": "claude-code"}
    more |= {"model": "script/coder", "arms": "notes.toml,none", "memory_from": "experience"}
    run(shop, **USUAL | more, no_oracle=True)
    trials = results()[1]
    first, second = trials["notes"]
    assert (
        set(first.life.corrected) == {name for name, h in second.heard.items() if h.shown} != set()
    )
    assert all(second.conventions[name] for name in first.life.corrected)
    assert not all(trials["none"][1].conventions[name] for name in first.life.corrected)
    assert trials["none"][0].conventions == first.conventions


def rules(command):
    Path("rules.toml").write_text(f"[[convention]]\nname = 'tidy'\nsay = 'So.'\nrun = '{command}'")
    return "rules.toml"


def test_a_command_judges_the_patched_checkout_and_leaves_correct_alone(shop):
    for name in ("tidy", "untidy"):
        Path(f"{name}.md").write_text(name)
    command = "grep -q add_11 shop/sums.py && git diff --cached --check"
    more = {"tasks": task_file(shop, [11]), "conventions": rules(command)}
    run(shop, **USUAL, **more, arms="tidy.md,untidy.md")
    found = {arm: (trial.correct, trial.conventions) for arm, (trial,) in results()[1].items()}
    assert found == {"tidy.md": (True, {"tidy": True}), "untidy.md": (True, {"tidy": False})}
    with pytest.raises(
        InputError, match=r"(?s)tidy fails on the real .* tidier: command not found"
    ):
        tasks_of(shop, **more | {"conventions": rules("tidier")})


def test_preflight_shows_that_each_check_can_pass_and_fail(shops, unexamined):
    shop, conventions = shops("go"), f"observed,team,{rules('test -f go.mod')}"
    more = {"tasks": task_file(shop, [11]), "conventions": conventions, "arms": "oracle,none"}
    found = api.preflight(options(shop, **USUAL, **more))
    shown = {each.name: (each.can_pass, each.can_fail) for each in found.conventions}
    assert shown.pop("tidy") == (None, None)
    assert (len(shown), set(shown.values())) == (7 + 8, {(True, True)})
    assert "formatted" in shown
    assert (
        "Convention tidy: applies to 1 task, and was kept by the real commits of 1" in found.lines()
    )
