"""Which commits could be tasks."""

import pytest

from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Skip
from tests.support.commits import PYTHON, newest


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"shop.py": "A = 1\n"}, "changes no test"),
        ({"tests/test_a.py": "A = 1\n", "docs/conf.py": "A = 1\n"}, "but no code"),
        ({"tests/test_a.py": "A = 1\n", "shop.py": "A = 1\n" * 301}, "over 300 lines"),
    ],
)
def test_a_commit_needs_a_little_code_and_a_test(history, files, cause):
    history.commit("Begin", PYTHON | {"tests/test_a.py": ""})
    history.commit("Change", files)
    with pytest.raises(Skip, match=cause), newest(history):
        pass


@pytest.mark.parametrize("is_split", [True, False])
def test_a_merge_is_one_change_only_if_none_of_its_commits_is(history, is_split):
    start = history.commit("Begin", PYTHON | {"tests/test_a.py": ""})
    history.branch("work")
    history.commit("Count from one", {"shop.py": "A = 1\n"})
    history.commit("Test it", {"tests/test_a.py": "A = 1\n"} | ({} if is_split else {"b.py": ""}))
    history.switch()
    history.merge("work")
    if is_split:
        with newest(history) as (_, found):
            assert (found.checkpoint, patches.paths(found.patch)) == (start, ["shop.py"])
            assert "Count from one" in found.message
    else:
        with pytest.raises(Skip, match="one by one"), newest(history):
            pass
