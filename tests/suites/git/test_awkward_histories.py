"""Histories that break naive miners. Each must give a right key, a counted skip, or a refusal."""

import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.support.histories import DAY, History, function

LINE = "queue = reorder_by_basket_size(queue)"
OTHER_LINE = "total = apply_weekend_discount(total)"


def mine(path, **options):
    return api.mine(api.Options(repo=path, **options), everything=True).tasks


def test_01_a_shallow_clone_is_refused_with_the_command_that_completes_it(history, tmp_path):
    history.commit("Add", {"a.py": function("open_till")})
    history.git("clone", "-q", "--depth=1", f"file://{history.path}", str(tmp_path / "shallow"))
    with pytest.raises(InputError, match="git fetch --unshallow"):
        mine(tmp_path / "shallow")


def test_01_grafts_and_replacements_are_ignored(history):
    root = history.head
    added = history.commit("Add", {"a.py": function("open_till")})
    later = history.commit("Other", {"b.txt": "b"})
    history.git("replace", "--graft", later, root)
    (history.path / ".git/info").mkdir(exist_ok=True)
    (history.path / ".git/info/grafts").write_text(f"{added}\n")
    assert history.keys("introduced") == {"open_till": {"commit": added}}


def test_02_a_missing_object_is_an_error_and_not_a_shorter_history(history):
    history.commit("Add", {"a.py": function("open_till")})
    blob = history.git("rev-parse", "HEAD:a.py")
    history.append("More", "a.py", function("close_till"))
    history.commit("Most", {"b.py": function("count_stock")})
    (history.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    for _ in range(2):  # The second time, part of the history is in the cache.
        with pytest.raises(InputError, match="lacks part of its history"):
            mine(history.path)


def test_02_a_partial_clone_is_refused_and_nothing_is_fetched(history, tmp_path):
    history.commit("Add", {"a.py": function("open_till")})
    history.append("More", "a.py", function("close_till"))
    history.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "partial"
    history.git("clone", "-q", "--filter=blob:none", f"file://{history.path}", str(clone))
    before = sorted(clone.rglob("*.pack"))
    with pytest.raises(InputError, match="without --filter"):
        mine(clone)
    assert sorted(clone.rglob("*.pack")) == before


def test_03_a_change_made_only_in_a_merge_is_skipped(history):
    history.commit("Limit", {"s.py": "MAX_ITEMS = 1\n"})
    history.branch("side")
    history.commit("Side", {"side.txt": "x"})
    history.switch()
    history.merge("side", files={"a.py": function("open_till"), "s.py": "MAX_ITEMS = 2\n"})
    history.append("Use it", "a.py", "open_till(1)\n")
    for family in ("introduced", "constant"):
        tasks, skipped = history.mined(family)
        assert not tasks
        assert "only in a merge" in skipped


def test_04_a_discarded_branch_is_never_a_key(history):
    history.commit("Limit", {"s.py": "MAX_ITEMS = 1\n"})
    history.branch("side")
    history.commit("Try", {"a.py": function("open_till"), "s.py": "MAX_ITEMS = 2\n"})
    history.commit("Back", {"s.py": "MAX_ITEMS = 1\n"})
    history.switch()
    history.merge("side", "-s", "ours")
    history.commit("Really add", {"a.py": function("open_till")})
    for family in ("introduced", "constant"):
        tasks, skipped = history.mined(family)
        assert not tasks
        assert "not kept by the merge" in skipped


def test_05_a_patch_picked_on_two_branches_is_skipped(history):
    history.commit("Limit", {"s.py": "MAX_ITEMS = 1\n"})
    history.branch("side")
    picked = history.commit("Add", {"a.py": function("open_till"), "s.py": "MAX_ITEMS = 2\n"})
    history.switch()
    history.commit("Other", {"b.txt": "b"})
    history.git("cherry-pick", picked)
    history.merge("side")
    for family in ("introduced", "constant"):
        tasks, skipped = history.mined(family)
        assert not tasks
        assert "parallel branches" in skipped


def test_06_a_trailer_naming_a_rebased_commit_is_found_by_its_patch(history):
    history.commit("Base", {"a.py": "x = 1\n"})
    history.append("Try", "a.py", f"{LINE}\n")
    undone = history.commit(f"Undo\n\nThis reverts commit {'ab' * 20}.", {"a.py": "x = 1\n"})
    assert history.keys("attempt")[LINE] == {"status": "removed", "commit": undone}


def test_06_a_trailer_inside_a_squash_message_undoes_nothing(history):
    history.commit("Base", {"a.py": "x = 1\n"})
    tried = history.append("Try", "a.py", f"{LINE}\n")
    history.append(
        f"Squashed\n\n* Revert\n\nThis reverts commit {tried}.\n\n* Redo", "a.py", "y = 2\n"
    )
    assert all(key["status"] != "removed" for key in history.keys("attempt").values())
    assert not history.keys("proposal")


def test_07_each_step_of_a_revert_war_has_its_own_status(history):
    history.commit("Base", {"a.py": "x = 1\n"})
    tried = history.append("Try", "a.py", f"{LINE}\n")
    first = history.revert(tried, reason="Too slow.")
    again = history.revert(first)
    second = history.revert(again, reason="Still too slow.")
    assert LINE not in history.keys("attempt", tried)
    assert history.keys("attempt", first)[LINE]["commit"] == first
    assert "the tree still mentions it" in history.mined("attempt", again)[1]
    assert history.keys("attempt", second)[LINE]["commit"] == second


def test_07_a_relanding_on_a_parallel_branch_is_not_taken_for_removed(history):
    base = history.commit("Base", {"a.py": "x = 1\n"})
    history.revert(history.append("Try", "a.py", f"{LINE}\n"))
    history.branch("side", base)
    history.commit("Try elsewhere", {"b.py": f"{LINE}\n"})
    history.switch()
    history.merge("side")
    tasks, skipped = history.mined("attempt")
    assert (LINE in tasks, "the tree still mentions it" in skipped) == (False, True)


def test_08_reverting_a_merge(history):
    history.commit("Base", {"a.py": "x = 1\n"})
    history.branch("side")
    history.append("One", "a.py", f"{LINE}\n")
    history.append("Two", "a.py", "y = 2\n")
    history.switch()
    merge = history.merge("side")
    history.commit("Other", {"b.py": "z = 3\n"})
    undone = history.revert(merge, "-m", "1")
    assert history.keys("attempt")[LINE]["commit"] == undone


def test_08_several_commits_undone_at_once(history):
    history.commit("Base", {"a.py": "x = 1\n"})
    history.append("One", "a.py", f"{LINE}\n")
    history.append("Two", "a.py", "y = 2\n")
    undone = history.commit("Start over", {"a.py": "x = 1\n"})
    assert history.keys("attempt")[LINE]["commit"] == undone


def test_08_of_half_a_revert_only_that_half_is_removed(history):
    history.commit("Base", {"a.py": "x = 1\n"})
    both = history.append("Both", "a.py", f"{LINE}\n{OTHER_LINE}\n")
    half = history.commit(
        f"Half\n\nThis reverts commit {both}.", {"a.py": f"x = 1\n{OTHER_LINE}\n"}
    )
    history.append("Later", "a.py", "banner = compose_welcome_banner(today)\n")
    keys = history.keys("attempt")
    assert keys[LINE]["commit"] == half
    assert keys.get(OTHER_LINE, {"status": "in_place"}) == {"status": "in_place"}
    assert not history.keys("proposal")


def test_09_renames_and_splits_keep_the_first_commit(history):
    added = history.commit("Add", {"a.py": "MAX_ITEMS = 1\n" + function("open_till")})
    raised = history.commit("Raise", {"a.py": "MAX_ITEMS = 2\n" + function("open_till")})
    history.git("mv", "a.py", "b.py")
    history.commit("Rename")
    history.commit("Split", {"b.py": function("open_till"), "c.py": "MAX_ITEMS = 2\n"})
    assert history.keys("introduced") == {"open_till": {"commit": added}}
    assert history.keys("constant") == {"MAX_ITEMS": {"value": 2, "commit": raised, "previous": 1}}
    assert not history.keys("attempt")


def test_09_deleted_and_added_again(history):
    history.commit("Add", {"a.py": "MAX_ITEMS = 1\n" + function("open_till")})
    history.commit("Delete", {"a.py": None})
    history.commit("Again", {"b.py": "MAX_ITEMS = 2\n" + function("open_till")})
    assert not history.keys("introduced")  # Either commit could be meant.
    assert history.keys("attempt").get("open_till", {"status": "in_place"}) == {
        "status": "in_place"
    }
    assert "existed earlier" in history.mined("constant")[1]


def test_10_one_name_in_two_files(history):
    history.commit("A", {"a.py": "MAX_ITEMS = 1\n" + function("open_till")})
    history.commit("B", {"b.py": "MAX_ITEMS = 5\n" + function("open_till")})
    raised = history.commit("Raise B", {"b.py": "MAX_ITEMS = 6\n" + function("open_till")})
    assert "not in exactly one place" in history.mined("introduced")[1]
    keys = {task.subject.path: task.key for task in mine(history.path, families="constant")}
    assert keys["b.py"] == {"value": 6, "commit": raised, "previous": 5}
    assert (keys["a.py"]["value"], keys["a.py"]["previous"]) == (1, None)


def test_10_a_respelling_or_an_annotation_is_no_change(history):
    decided = history.commit("Set", {"a.py": "MAX_ITEMS = 4\n"})
    history.commit("Respell", {"a.py": "MAX_ITEMS = (1 << 2)\n"})
    history.commit("Annotate", {"a.py": "MAX_ITEMS: int = (1 << 2)\n"})
    assert history.keys("constant") == {
        "MAX_ITEMS": {"value": 4, "commit": decided, "previous": None}
    }


def test_10_a_value_that_comes_back_was_set_by_the_last_commit(history):
    *_, back = (history.commit("Set", {"a.py": f"MAX_ITEMS = {n}\n"}) for n in (1, 2, 1))
    task = history.mined("constant")[0]["MAX_ITEMS"]
    assert task.key == {"value": 1, "commit": back, "previous": 2}
    assert task.superseded == {"value": (2,)}


def test_11_dates_decide_nothing(history):
    added = history.commit("Add", {"a.py": function("open_till")})
    history.clock -= 400 * DAY
    history.append("Use it, dated earlier", "a.py", "open_till(1)\n")
    task = history.mined("introduced")[0]["open_till"]
    assert (task.key, task.age_days) == ({"commit": added}, 0)


def test_11_an_old_branch_is_no_part_of_the_past_until_it_is_merged(history):
    history.branch("old")
    added = history.commit("Add", {"a.py": function("open_till")})
    history.switch()
    before = history.commit("Other", {"b.py": function("count_stock")})
    history.merge("old")
    assert "open_till" not in history.keys("introduced", before)
    assert history.keys("introduced")["open_till"] == {"commit": added}


def test_11_no_root_is_a_key(history):
    history.git("checkout", "-q", "--orphan", "import")
    history.commit("Import", {"README": None, "a.py": function("open_till")})
    added = history.append("More", "a.py", function("close_till"))
    history.switch()
    history.merge("import", "--allow-unrelated-histories")
    tasks, skipped = history.mined("introduced")
    assert {name: task.key for name, task in tasks.items()} == {"close_till": {"commit": added}}
    assert "first commit" in skipped


def test_12_odd_content_paths_attributes_and_encodings(history):
    fake = "diff --git a/z.py b/z.py\n++ b/z.py\n-- a/z.py\n@@ -0,0 +1 @@\n\0def count_things(x):\n"
    history.commit(
        "Notes", {"notes.txt": "x" * 9000 + "\n" + fake, ".gitattributes": "*.py -diff\n"}
    )
    spaced = history.commit("Add", {'mes "café" é/a b.py': function("open_till")})
    crlf = history.commit("Add", {"w.py": "MAX_ITEMS = 3\r\ndef close_till(x):\r\n    pass\r\n"})
    history.commit("Try", {"t.py": function("cache_prices")})
    history.write({"t.py": None, "../message": b"Drop it\n\nThe caf\xe9 has closed for good."})
    history.git("-c", "i18n.commitEncoding=latin1", "commit", "-qa", "-F", "../message")
    assert history.keys("introduced") == {
        "open_till": {"commit": spaced},
        "close_till": {"commit": crlf},
    }
    assert history.keys("constant") == {"MAX_ITEMS": {"value": 3, "commit": crlf, "previous": None}}
    assert history.keys("attempt")["cache_prices"]["reason"].endswith("café has closed for good.")


def test_12_the_users_configuration_changes_nothing_and_runs_nothing(sample, tmp_path, monkeypatch):
    expected = mine(sample.path)
    copy = shutil.copytree(sample.path, tmp_path / "shop")
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    settings = (
        f"[diff]\nnoprefix = true\nexternal = {program}\nalgorithm = patience\n[color]\nui = always\n"
        f'[diff "x"]\ntextconv = {program}\n[log]\nshowSignature = true\nshowRoot = false\n'
        f"[gpg]\nprogram = {program}\n[core]\nfsmonitor = {program}\npager = {program}\n"
    )
    for path in (copy / ".git/config", tmp_path / ".gitconfig"):
        path.write_text((path.read_text() if path.exists() else "") + settings)
    (copy / ".gitattributes").write_text("* diff=x\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", str(program))
    assert mine(copy) == expected
    assert not (tmp_path / "ran").exists()


def test_13_too_little_history_says_what_was_found_and_what_to_try(tmp_path):
    young = History(tmp_path / "young")
    with pytest.raises(InputError, match="has no commits"):
        mine(young.path)
    young.commit("All at once", {"a.py": function("open_till")})
    with pytest.raises(
        InputError, match=r"in 1 commit \(1 skipped: there from the first commit.*Try"
    ):
        mine(young.path)


def test_14_bare_worktree_subfolder_and_detached_head_agree(history, tmp_path):
    history.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib.py")
    history.git("commit", "-qm", "Add a submodule")
    (history.path / "lib.py").mkdir()
    added = history.commit("Add", {"src/a.py": function("open_till")})
    history.git("clone", "-q", "--bare", ".", str(tmp_path / "bare.git"))
    history.git("worktree", "add", "-q", "--detach", str(tmp_path / "tree"))
    for place in (history.path / "src", Path("bare.git"), Path("tree"), history.path / ".git"):
        assert [task.key for task in mine(place)] == [{"commit": added}]


def test_14_sha256_objects_run_end_to_end(tmp_path):
    history = History.started(tmp_path / "wide", "--object-format=sha256")
    added = history.commit("Add", {"a.py": function("open_till")})
    assert history.keys("introduced") == {"open_till": {"commit": added}}
    done = api.run(api.Options(repo=history.path, model="script/git", sandbox="host"))
    assert [arm.accuracy for arm in done.report.arms] == [1, 1]
