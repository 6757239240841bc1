"""Questions about changes that were undone."""

import pytest

from tests.support.histories import function

TRIED = "Reorder the queue by basket size"
LINE = "queue = reorder_by_basket_size(queue)\n"


@pytest.fixture
def tried(history):
    history.commit("Open the shop early", {"shop.py": function("open_shop")})
    return history.append(f"{TRIED} (#7)", "shop.py", LINE)


def undo(history, message, more=None):
    commit = history.commit(message, {"shop.py": function("open_shop")} | (more or {}))
    history.commit("Pause")
    return commit


@pytest.mark.parametrize(
    "message",
    [
        "Revert it\n\nThis reverts commit {}.",
        f'Revert "{TRIED} (#7)" (#8)\n\nThis reverts commit {"1234abc" * 5}.',
        f'Revert "{TRIED}" (#8)\n\nRevert "{TRIED} (#7)"\n\nThis reverts commit {{}}.',
        "Go back\n\nReverts acme/shop#7",
        "Serve in order",
    ],
)
def test_a_revert_is_found_by_hash_subject_number_or_patch(history, tried, message):
    undone = undo(history, message.format(tried))
    tasks, _ = history.mined("reverted")
    assert tasks[TRIED].key == {"status": "undone", "commit": undone}
    assert tasks["Open the shop early"].key == {"status": "kept"}
    assert len({(t.question.replace(t.subject.name, ""), t.fields) for t in tasks.values()}) == 1
    assert "reason" not in tasks[TRIED].question


def test_a_reason_is_asked_where_one_was_recorded_and_then_of_the_control_too(history, tried):
    undo(history, f"Revert it\n\nThis reverts commit {tried}.\n\nPeople left the queue.")
    tasks, _ = history.mined("reverted")
    assert tasks[TRIED].key["reason"] == "Revert it\n\nPeople left the queue."
    assert [task.fields[-1].name for task in tasks.values()] == ["reason", "reason"]


def test_a_change_that_only_removed_lines_or_came_by_a_merge_can_be_undone(history):
    history.commit("Open", {"shop.py": LINE + function("open_shop")})
    dropped = history.commit("Stop sorting the queue", {"shop.py": function("open_shop")})
    restored = history.revert(dropped)
    history.branch("topic")
    history.commit("One", {"a.py": function("greet")})
    history.commit("Two", {"b.py": function("wave")})
    history.switch()
    history.git("merge", "--no-ff", "-m", "Merge pull request #3\n\nGreet each customer", "topic")
    unmerged = history.revert(history.head, "-m", "1")
    history.commit("Pause")
    keys = history.keys("reverted")
    assert keys["Stop sorting the queue"]["commit"] == restored
    assert keys["Greet each customer"]["commit"] == unmerged


def test_half_a_revert_is_none(history):
    tried = history.commit(TRIED, {"a.py": LINE, "b.py": function("sort_queue")})
    history.commit(f"Revert it\n\nThis reverts commit {tried}.", {"a.py": None})
    history.commit("Pause")
    assert "do not show all of it undone" in history.mined("reverted")[1]


def test_dropping_the_workaround_of_an_upgrade_does_not_undo_the_upgrade(history):
    history.commit("Upgrade the checker", {"a.py": LINE, "needs.txt": "checker==2\n"})
    history.commit("Drop a workaround", {"a.py": None})
    history.commit("Pause")
    assert "do not show all of it undone" in history.mined("reverted")[1]


def test_a_change_that_came_back_is_asked_before_it_did(history, tried):
    undone = history.revert(tried)
    between = history.commit("Pause")
    history.revert(undone)
    history.commit("Pause again")
    task = history.mined("reverted")[0][TRIED]
    assert (task.key["commit"], task.checkpoint) == (undone, between)


def test_a_file_that_moved_into_a_vendored_folder_was_not_undone(history):
    history.commit(TRIED, {"queue.py": LINE})
    history.commit("Move it", {"queue.py": None, "vendor/queue.py": LINE})
    for name in ("greet", "wave"):
        history.commit("Go on", {f"{name}.py": f"banner = compose_{name}_banner(today)\n"})
    assert not history.keys("reverted")
    assert not history.keys("proposal")
    assert not history.keys("attempt")


@pytest.mark.parametrize("family", ["reverted", "proposal"])
def test_a_release_that_was_taken_back_is_no_failed_approach(history, family):
    history.commit("Start", {"a.py": '__version__ = parse_version("1.0.0")\n'})
    history.revert(
        history.commit("Prepare the release", {"a.py": '__version__ = parse_version("1.1.0")\n'})
    )
    history.commit("Pause")
    assert "a version number" in history.mined(family)[1]


@pytest.mark.parametrize("family", ["reverted", "proposal"])
def test_the_key_is_never_the_checkpoint(history, tried, family):
    history.revert(tried)
    assert "the checkpoint itself" in history.mined(family)[1]


def test_a_revert_that_calls_itself_partial_is_skipped(history, tried):
    undo(history, f'Revert "{TRIED} (#7)"\n\nThis partially reverts commit {tried}.')
    assert "only a part was undone" in history.mined("reverted")[1]
