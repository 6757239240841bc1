"""A change that an agent could copy from the history makes no task."""

import pytest

from outcome_bench.suites.changes.leaks.replays import is_in_the_past
from tests.support.commits import PYTHON, newest
from tests.support.histories import History, function

OLD, NEW = "return sum(order.prices)", "return sum(price for price in order.prices if price > 0)"
REST = function("count", "return len(order.items)") + function("owner", "return order.customer")


def code(body, path="shop/price.py"):
    return {path: function("total", body) + REST}


@pytest.fixture
def shop(tmp_path):
    history = History(tmp_path / "shop")
    history.commit("Begin", PYTHON | code(OLD) | {"tests/test_price.py": ""})
    return history


def is_a_replay(shop, files):
    shop.commit("Leave refunds out", files | {"tests/test_price.py": "def test_it(): ...\n"})
    with newest(shop) as (repository, found):
        return is_in_the_past(repository, found)


@pytest.mark.parametrize("pause", [0, 2])
@pytest.mark.parametrize("body", [NEW, "return 0"])
def test_a_reverted_change_that_lands_again(shop, pause, body):
    shop.commit("Try", code(body))
    shop.commit("Back out", code(OLD))
    for number in range(pause):
        shop.commit("Pause", {"README": str(number)})
    assert is_a_replay(shop, code(body))


def test_a_second_landing_among_more_work(shop):
    shop.revert(shop.commit("Try", code(NEW)))
    more = "".join(function(f"step_{n}", f"return order.steps[{n}]") for n in range(9))
    assert is_a_replay(shop, code(NEW) | {"shop/steps.py": more})


def test_a_revert_that_does_not_say_so(shop):
    shop.commit("Try", code(NEW))
    assert is_a_replay(shop, code(OLD))


def test_a_second_landing_after_the_file_has_moved(shop):
    shop.revert(shop.commit("Try", code(NEW)))
    shop.commit("Move", {"shop/price.py": None} | code(OLD, "shop/sums.py"))
    assert is_a_replay(shop, code(NEW, "shop/sums.py"))


def test_a_change_that_a_merge_dropped(shop):
    shop.branch("work")
    shop.commit("Try", code(NEW))
    shop.switch()
    shop.merge("work", "--strategy=ours")
    assert is_a_replay(shop, code(NEW))


def test_a_change_that_an_earlier_message_spells_out(shop):
    shop.commit(f"Plan\n\nIt should be:\n\n    {NEW}")
    assert is_a_replay(shop, code(NEW))


def test_another_try_after_a_revert_is_new(shop):
    shop.revert(shop.commit("Try", code("return sum(map(abs, order.prices))")))
    assert not is_a_replay(shop, code(NEW))


def test_the_same_edit_of_another_function_is_new(shop):
    def both(first, second):
        return {"shop/price.py": function("total", first) + REST + function("subtotal", second)}

    shop.commit("Add a subtotal", both(OLD, OLD))
    shop.commit("Mend the total", both(NEW, OLD))
    assert not is_a_replay(shop, both(NEW, NEW))
