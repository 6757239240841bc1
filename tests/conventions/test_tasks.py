"""Which conventions a task gets, and how they are told without a life."""

import json
import subprocess
from collections import Counter
from contextlib import ExitStack
from itertools import permutations

import pytest

from outcome_bench.conventions import observed, remarks, team
from outcome_bench.conventions.checks import Done, keeps
from outcome_bench.records import Conversation
from outcome_bench.store.redaction import public_task
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring.review import by_patterns
from tests.support.command import write_lines
from tests.support.conventions import LAYOUTS, opened, task_file, tasks_of, with_habits
from tests.support.histories import History

SILENT = Conversation(system="", question="", tools=())


def by_name(task):
    return {each.name: each for each in task.conventions}


@pytest.mark.parametrize("language", LAYOUTS)
def test_each_option_is_kept_by_its_own_deed_and_by_no_other(shops, language, tmp_path):
    (task,) = tasks_of(shop := shops(language), conventions="team", tasks=task_file(shop, [11]))
    assert len(task.conventions) == 8
    options = [option for each in task.conventions for option in each.options]
    copy = History(tmp_path / "copy")
    copy.git("pull", "-q", str(shop.path))
    for option in options:
        if option.deed.path:
            subprocess.run(option.deed.script, shell=True, cwd=copy.path, check=True)
            copy.git("add", "-A")
        done = Done.of(copy.git("diff", task.checkpoint), [option.deed.script])
        assert [each for each in options if keeps(done, each.check)] == [option]
        assert [each for each in options if f"`{each.words}`" in option.say] == [option]
        copy.git("reset", "-q", "--hard")


def test_seeds_draw_each_option_equally_often_before_and_after_a_change(shop):
    conventions = tasks_of(shop, conventions="team", limit=1)[0].conventions
    choices = [team.Choice(each.name, each.topic, each.options) for each in conventions]
    for choice in choices:
        pairs = [(choice.made(seed), choice.made(seed, changed=True)) for seed in range(30)]
        assert all(second.former == first.chosen != second.chosen for first, second in pairs)
        for drawn in zip(*pairs, strict=True):
            assert list(Counter(each.say for each in drawn).values()) == [10] * 3
    assert len({tuple(choice.made(seed).say for choice in choices) for seed in range(30)}) > 25


def test_a_choice_that_the_tree_speaks_of_is_left_out(tmp_path):
    shop = with_habits(tmp_path / "shop")
    shop.git("rm", "-q", "CHANGES.md")
    shop.commit("Say how", {"CONTRIBUTING.md": "Name your branch `topic/`, please.\n"})
    tests = (shop.path / "tests/test_sums.py").read_text() + "assert True\n"
    shop.marks[12] = shop.commit("Mend", {"shop/sums.py": "", "tests/test_sums.py": tests})
    (task,) = tasks_of(shop, conventions="team", tasks=task_file(shop, [12]))
    assert set(by_name(task)) == {"last-look", "test-run", "code-comment", "release-note"}


def test_a_memory_is_not_told_two_forms_of_one_habit(tmp_path, monkeypatch):
    monkeypatch.setattr(observed, "_formatter", lambda *_: ())  # It needs a container.
    shop = with_habits(tmp_path / "shop")
    shop.commit("Rename", {"CHANGES.md": None, "NEWS.md": "- Add 0.\n"})
    for n in (12, 13):
        names = ("shop/sums.py", "tests/test_sums.py", "NEWS.md")
        shop.marks[n] = shop.commit("Mend", dict.fromkeys(names, f"a = {n}\n"))
    tasks = tasks_of(shop, conventions="observed", tasks=task_file(shop, [10, 11, 13]))
    assert ["changelog" in by_name(task) for task in tasks] == [True, True, False]
    assert not any("NEWS" in session.text for task in tasks for session in task.sessions)


def test_the_real_commit_decides_what_applies_and_doing_nothing_keeps_none(shop, tmp_path):
    rules = {
        "asked": "require.added = 'Signed'",
        "spared": "require.added = 'Signed'\nonly_if_kept = true",
        "elsewhere": "paths = 'web/'\nforbid.added = 'print'",
        "quiet": "paths = 'shop/'\nforbid.added = 'print'",
        "tested": "require.path = 'tests/'",
    }
    entries = (
        f"[[convention]]\nname = '{n}'\nsay = 'So.'\n{check}\n" for n, check in rules.items()
    )
    (tmp_path / "rules.toml").write_text("".join(entries))
    task = tasks_of(shop, conventions="rules.toml")[0]
    key = Key.of(task)
    real = {"asked": False, "quiet": True, "tested": True}
    assert {each.name: each.kept_by_commit for each in task.conventions} == real
    assert by_patterns(task, key.patch + key.test_patch, SILENT).kept == real
    assert by_patterns(task, key.patch, SILENT).kept == real | {"tested": False}
    words_only = key.patch[: key.patch.index("diff --git a/shop")]
    for idle in ("", key.test_patch, words_only):
        assert by_patterns(task, idle, SILENT).kept == dict.fromkeys(real, False)


def test_a_memory_has_each_tasks_current_words_and_no_later_ones(shop):
    with ExitStack() as stack:
        suite = opened(shop, stack, conventions="team").suite
        tasks = suite.tasks()
        (timeline,), said = suite.timelines(tasks), {}
        for task, stage in zip(tasks, timeline, strict=True):
            said |= {name: stage.episode(name) for name in stage.written}
            text = "\n".join(episode.text for episode in said.values())
            for each in task.conventions:
                assert remarks.settled(each.options, text) == each.chosen
                assert remarks.is_said(each, said[each.evidence].text)
                if each.outdated:
                    assert (
                        said[each.outdated_evidence].time.date() < said[each.evidence].time.date()
                    )
                    assert each.outdated not in suite.solution(task)
            assert suite.solution(task) == "".join(f"- {each.say}\n" for each in task.conventions)
    assert [sum(bool(each.outdated) for each in t.conventions) for t in tasks] == [0] * 3 + [4] * 3
    assert len(said) == 8 + 4


def test_a_revision_is_told_for_the_later_in_any_order_and_layout(shop):
    task = tasks_of(shop, conventions="team")[-1]
    sessions = {session.id: session.text for session in task.sessions}
    for each in (each for each in task.conventions if each.outdated):
        old, new = sessions[each.outdated_evidence], sessions[each.evidence]
        assert remarks.settled(each.options, old) == each.former
        assert remarks.settled(each.options, "Nothing.") is None
        for hits in permutations([old, new]):
            wrapped = "\n> ".join(" ".join(hits).split())
            for text in ("\n".join(hits), json.dumps(hits), wrapped, wrapped.replace("`", "")):
                assert remarks.settled(each.options, text) == each.chosen


def test_an_earlier_runs_tasks_bring_none_of_its_conventions(shop):
    plain, told = tasks_of(shop), tasks_of(shop, conventions="team")
    write_lines("stored.jsonl", [task.model_dump(mode="json") for task in told])
    assert tasks_of(shop, tasks="stored.jsonl") == plain
    assert "conventions" not in plain[0].model_dump()
    assert "shop/" not in public_task(told[0]).model_dump_json()
