"""Where a memory could matter."""

import pytest

from outcome_bench.suites.changes.mining import marks
from tests.support.commits import PYTHON, newest


@pytest.mark.parametrize(
    ("beside", "counts"),
    [
        ({"tests/test_a.py": "A = 1\n"}, True),
        ({"tests/test_a.py": "A = 1\n", "too_long_for_a_task.py": "A = 1\n" * 400}, True),
        ({"README": "No test."}, False),
    ],
)
def test_a_precedent_is_any_change_of_code_and_tests_that_wrote_the_lines(history, beside, counts):
    history.commit("Begin", PYTHON | {"tests/test_a.py": ""})
    earlier = history.commit("Count from one", {"shop.py": "A = 1\n"} | beside)
    history.commit("Count from two", {"shop.py": "A = 2\n", "tests/test_a.py": "A = 2\n"})
    with newest(history) as (repository, found):
        assert marks.precedents(repository, found) == (earlier,) * counts
