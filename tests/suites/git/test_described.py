"""Questions in the words of a changelog."""

import pytest

from outcome_bench import api
from outcome_bench.corpus.messages import changelogs, numbers
from tests.support.command import lines, run
from tests.support.histories import function

WORDS = "Tills now open without the long wait."
LINK = "https://example.org/acme/repo"
FORMS = {
    "CHANGELOG.md": f"# Changes\n\n## 1.1\n\n### Fixed\n\n* {WORDS} (#12)\n",
    "History.md": f"1.1\n===\n\n  * {WORDS} - by [@ann]({LINK}) in [#12]({LINK}/pull/12)\n",
    "docs/release-notes.md": "- Tills now open without\n  the long wait. {pr}`12`\n",
    "CHANGES.rst": "1.1\n---\n\n-   Tills now open without the long\n    wait. :issue:`9`, :pr:`12`\n",
    "docs/changelog.rst": f"- {WORDS} (`#12`_)\n\n.. _#12: {LINK}/pull/12\n",
    "docs/whatsnew/1.1.rst": f"* {WORDS} `#12 <{LINK}/issues/12>`__\n",
    "NEWS": f"Version 1.1\n\n{WORDS} Closes #12\nAnother line about #99\n",
    "RELEASE_NOTES.txt": f"1. GH-12: {WORDS}\n",
    "ChangeLog": f"\ufeff2020-01-01\r\n\r\n\t* {WORDS} [#12]\r\n",
}


def changed(history, message="Keep the drawer's state (#12)"):
    commit = history.append(message, "till.py", function("keep_drawer"))
    history.append("Count (#13)", "stock.py", function("count_stock"))
    return commit


def released(history, entry=f"* {WORDS} (#12)\n"):
    history.append("Release", "CHANGELOG.md", entry)
    return history.mined("described")


@pytest.mark.parametrize("path", FORMS)
def test_each_form_of_changelog_gives_the_same_task(history, path):
    commit, before = changed(history), history.head
    history.commit("Release", {path: FORMS[path]})
    (task,) = history.mined("described")[0].values()
    assert (task.subject.name, task.key, task.checkpoint) == (WORDS, {"commit": commit}, before)
    assert f"\n> {WORDS}\n" in task.question
    assert "12" not in task.question


@pytest.mark.parametrize(
    "message",
    ["Keep state\n\nFixes #12.", "Keep state, closes #12", f"Keep state\n\nPR-URL: {LINK}/pull/12"],
)
def test_a_commit_may_close_the_number(history, message):
    commit = changed(history, message)
    assert released(history)[0][WORDS].key == {"commit": commit}


@pytest.mark.parametrize("commits", [1, 2])
def test_a_merged_pull_request_counts_only_if_it_has_one_commit(history, commits):
    history.branch("topic")
    made = [history.append("Work", "till.py", function(f"step_{n}")) for n in range(commits)]
    history.switch()
    history.git("merge", "--no-ff", "-m", "Merge pull request #12 from a/topic", "topic")
    history.commit("Pause")
    tasks, skipped = released(history)
    assert [task.key["commit"] for task in tasks.values()] == made * (commits == 1)
    assert ("several commits" in skipped) == (commits == 2)


@pytest.mark.parametrize(
    ("message", "entry", "cause"),
    [
        ("Keep state\n\nSee #12.", f"{WORDS} (#12)", "no commit says"),
        ("Follow-up to #12", f"{WORDS} (#12)", "no commit says"),
        ("Keep state (#12)", f"{WORDS} (other/project#12, #40)", "no commit says"),
        ("Keep state (#12)", f"{WORDS} (#12, #13)", "several commits"),
        ("Finish the drawer (#12)", f"{WORDS} (#12)", "one step"),
        ("Open without the wait (#12)", f"{WORDS} (#12)", "one search"),
        ("Keep state (#12)", "The till calls `keep_drawer` at once. (#12)", "one search"),
        ("Keep state (#12)", "Speed up `print_label` for parcels. (#12)", "none of the names"),
        ("Keep state (#12)", "Faster. (#12)", "too short"),
    ],
)
def test_a_tie_that_is_in_doubt_is_skipped_and_counted(history, message, entry, cause):
    changed(history, message)
    tasks, skipped = released(history, f"* {entry}\n")
    assert not tasks
    assert cause in skipped


def test_a_link_to_another_repository_ties_nothing(history):
    changed(history)
    other = "https://example.org/some/library/issues/12"
    assert "another repository" in released(history, f"* {WORDS} {other}\n* B ({LINK}/pull/2)\n")[1]


def test_a_mistyped_number_is_noticed_if_another_commit_has_the_words(history):
    history.append("Let tills open without a long wait (#21)", "till.py", function("hurry"))
    changed(history)
    assert "fits its words better" in released(history)[1]


def test_an_entry_that_came_with_the_change_or_right_after_it_is_no_task(history):
    history.commit(
        "Keep (#12)", {"a.py": function("keep"), "NEWS": "- Drawers stay as they were. #12\n"}
    )
    history.append("Wait less (#14)", "a.py", function("hurry"))
    tasks, skipped = released(history, f"* {WORDS} (#14)\n")
    assert not tasks
    assert "came with the change" in skipped
    assert "the checkpoint itself" in skipped


def test_a_change_to_tests_alone_is_no_key(history):
    history.commit("Test it. Closes #12", {"tests/test_a.py": function("test_it")})
    history.commit("Pause")
    assert "no source file" in released(history)[1]


def test_the_changelog_of_a_copied_library_is_not_read(history):
    changed(history)
    history.commit("Update", {"vendor/lib/CHANGELOG.md": f"* {WORDS} (#12)\n"})
    assert "third-party" in history.mined("described")[1]


def test_it_verifies_and_only_a_memory_that_shows_the_commit_answers_it(history):
    changed(history)
    released(history)
    options = api.Options(repo=history.path, families="described", out="tasks.jsonl")
    api.mine(options)
    assert api.verify("tasks.jsonl", options.replace(rev="HEAD~3")).problems == ()
    run(history, tasks="tasks.jsonl", model="script/reader", arms="oracle,none", repeats=1)
    assert {t["arm"]: t["correct"] for t in lines("run/trials.jsonl")} == {
        "oracle": True,
        "none": False,
    }


def test_code_in_a_changelog_is_no_entry():
    text = "* One (#1)\n\n  ```\n  * not one (#2)\n  ```\n## 2.0 (#3)\n* Two &#38; #4\n"
    assert [numbers.named_in(entry) for entry in changelogs.entries(text)] == [["1"], ["4"]]


def test_an_entry_of_two_changes_needs_a_commit_for_each_number(history):
    changed(history)
    tasks, skipped = released(history, "* Tills open sooner and close later. #11 #12\n")
    assert (tasks, "lists several things" in skipped) == ({}, True)


@pytest.mark.parametrize("ending", [" (fix #12)", "; fix #12", " (#12)"])
def test_nothing_of_a_reference_is_left_in_the_words(ending):
    assert changelogs.description(f"Open sooner{ending}") == "Open sooner"


def test_the_changelog_of_a_project_that_was_merged_into_a_folder_is_not_ours(history):
    changed(history)
    history.git("checkout", "-q", "--orphan", "theirs")
    history.git("rm", "-rqf", ".")
    history.commit("Their release", {"CHANGELOG.md": f"* {WORDS} (#12)\n"})
    history.switch()
    history.git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "theirs")
    history.git("read-tree", "--prefix=lib/", "-u", "theirs")
    history.commit("Take in a library")
    assert history.mined("described")[0] == {}


def test_a_commit_from_years_before_the_entry_is_not_its_key(history):
    changed(history)
    history.clock += 4 * 365 * 86_400
    assert "years older" in released(history)[1]
