"""A small Python project whose commits invent a name, a message and a value."""

from outcome_bench.records import Subject, Task
from outcome_bench.suites.changes.decisions.drawing import Drawing, likely_kinds
from outcome_bench.suites.changes.decisions.proof import with_decision
from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.wording.statement import Statement
from tests.support.commits import PYTHON, newest

CODE, TESTS = "shop/price.py", "tests/test_price.py"
OLD_TEST = (
    "import pytest\n\nfrom shop import price\n\n\n"
    "def test_sum():\n    assert price.total([1, 2]) == 3\n"
)
BEFORE = PYTHON | {CODE: "def total(prices):\n    return sum(prices)\n", TESTS: OLD_TEST}


def with_test(name, *body):
    return f"{OLD_TEST}\n\ndef test_{name}():\n" + "".join(f"    {line}\n" for line in body)


NAME = (
    "Add a `skip_refunds` parameter to leave out negative prices",
    {
        CODE: (
            "def total(prices, skip_refunds: bool = False):\n"
            "    return sum(p for p in prices if p > 0 or not skip_refunds)\n"
        ),
        TESTS: with_test("skip_refunds", "assert price.total([5, -2], skip_refunds=True) == 5"),
        "CHANGES.md": "- `total(skip_refunds=True)` ignores what is paid back.\n",
    },
)
MESSAGE = (
    "Refuse a basket without any prices",
    {
        CODE: (
            "def total(prices):\n    if not prices:\n"
            '        raise ValueError("A basket cannot be empty. Add a price.")\n'
            "    return sum(prices)\n"
        ),
        TESTS: with_test(
            "basket",
            'with pytest.raises(ValueError, match="basket cannot be"):',
            "    price.total([])",
        ),
    },
)
VALUE = (
    "Count only the first 40 prices of a long basket",
    {
        CODE: "def total(prices, limit=40):\n    return sum(prices[:limit])\n",
        TESTS: with_test("long_basket", "limit = 40", "assert price.total([1] * 900) == limit"),
    },
)


def drafted(history, seed=0, validation=None):
    """The newest commit's task, as if its first draft had been proven."""
    with newest(history) as (repository, found):
        statement = Statement(repository, found, Validation(), hinted=False)
        kinds = likely_kinds(repository, found.commit.id)
        draft = Drawing(repository, seed).drafts(statement, kinds)[0]
        if validation:
            statement = Statement(repository, found, validation, hinted=True)
        key = Validation(fail_to_pass=("a test",)).key(draft.found)
        task = Task(
            id="change",
            family="ordinary",
            corpus="shop",
            checkpoint=found.checkpoint,
            cluster="change",
            question=statement.text,
            subject=Subject(name="change"),
            fields=(),
            key=key.model_dump(mode="json"),
        )
        return with_decision(task, draft)
