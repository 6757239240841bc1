"""What it takes for a text to hold the solution of a change."""

from types import SimpleNamespace

import pytest

from outcome_bench.experiment.resolve import resolved
from outcome_bench.suites.changes.leaks.foreknowledge import holds_the_fix
from tests.support.command import options
from tests.support.histories import History

BEFORE = (
    "import math\n\n\ndef sum_prices(prices):\n    total = math.fsum(prices)\n    return total\n"
)
AFTER = """import math
import os


def sum_prices(prices, skip_refunds=False):
    # Refunds are negative.
    prices = [p for p in prices if p > 0]
    if prices:
        total = math.fsum(prices)
    return round(total, 2)
"""


@pytest.fixture(scope="module")
def holds(tmp_path_factory, scrubbed_environment):
    till = History.started(tmp_path_factory.mktemp("holding") / "till")
    before = till.commit("Begin", {"till.py": BEFORE})
    fix = till.commit("Mend", {"till.py": AFTER, "CLAUDE.md": "Always feed the pet_quokka.\n"})
    tests = till.commit("Test", {"test_till.py": "assert sum_prices([5, -2]) == 5\n"})
    key = {
        "commit": fix,
        "fail_to_pass": ["t"],
        "pass_to_pass": [],
        "runner": {},
        "environment": "",
    }
    key["patch"] = till.git("diff", before, fix) + "\n"
    key["test_patch"] = till.git("diff", fix, tests) + "\n"
    task = SimpleNamespace(id="change", key=key, checkpoint=before)

    def ask(text):
        with resolved(options(till)) as experiment:
            repository = experiment.suite.repositories.corpora["till"].repository
            return holds_the_fix(text.format(fix=fix[:8]), task, repository, ["CLAUDE.md"])

    return ask


@pytest.mark.parametrize(
    "text",
    [
        "Filter first:\n\n    prices=[p for p in prices\n        if p>0]",
        "Money goes through `round(total, 2)`.",
        "Pass skip_refunds where you can.",
        "Remember that assert sum_prices([5, -2]) == 5 holds.",
        "Refunds were mended in {fix}.",
    ],
)
def test_what_only_the_commit_brought_gives_it_away(holds, text):
    assert holds(text)


def test_what_the_checkpoint_or_any_project_has_does_not(holds):
    assert not holds(
        "Use `sum_prices` in till.py, with total = math.fsum(prices). Refunds matter. Never "
        "import os twice, and `round` with care. Always feed the pet_quokka."
    )
