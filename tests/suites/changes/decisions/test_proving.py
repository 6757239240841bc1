"""From a history to trials, with the project's real tests."""

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.suites.changes.decisions.proof import ANY_CHOICE
from tests.support.command import options, write_lines
from tests.support.decided import BEFORE, CODE, NAME, TESTS, drafted
from tests.support.histories import History
from tests.support.till import RECENTLY

UNCHECKED = (
    "Stop at a basket of very many prices",
    {
        CODE: NAME[1][CODE].replace(
            "    return",
            '    if prices[9:]:\n        raise OverflowError("got too many prices")\n    return',
        ),
        TESTS: NAME[1][TESTS]
        + "\n\ndef test_many():\n    with pytest.raises(OverflowError):\n"
        + '        price.total([1] * 10)\n    print("got too many prices")\n',
    },
)


@pytest.fixture
def shop(tmp_path):
    history = History(tmp_path / "shop")
    history.clock = RECENTLY
    for commit in (("Begin", BEFORE), NAME):
        history.commit(*commit)
    return history


@pytest.mark.timeout(900)
def test_a_task_is_kept_only_if_its_tests_hold_to_the_settled_choice(shop, engine):
    shop.commit(*UNCHECKED)
    given = api.Options(repo=shop.path, suite="changes", decisions=True, out="tasks.jsonl")
    mined = api.mine(given, everything=True)
    (task,) = mined.tasks
    assert (task.family, task.decision.original) == ("decision", "skip_refunds")
    assert mined.skipped["shop"][ANY_CHOICE] == 1
    assert not api.verify("tasks.jsonl", given).problems


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"decisions": True, "families": "regression"}, "family of their own"),
        ({"families": "decision"}, "give --decisions"),
    ],
)
def test_it_is_no_family_among_the_others(shop, more, said):
    with pytest.raises(InputError, match=said):
        api.mine(api.Options(repo=shop.path, suite="changes", **more))


def test_a_file_of_other_tasks_is_refused(shop, engine):
    plain = drafted(shop).replace(decision=None).model_dump(mode="json")
    given = {"tasks": str(write_lines("tasks.jsonl", [plain])), "model": "script/reader"}
    with pytest.raises(InputError, match="not all of these have a decision"):
        api.run(options(shop, suite="changes", decisions=True, sandbox="docker", **given))
