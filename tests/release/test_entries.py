"""What a release published still verifies."""

import json
from pathlib import Path

import pytest

from outcome_bench import api
from tests.conftest import CHECKOUT
from tests.support.command import bench, flags, write_lines
from tests.support.provider import chat
from tests.support.release import using


@pytest.mark.parametrize(
    "entry", sorted(CHECKOUT.glob("analysis/results/2*")), ids=lambda path: path.name
)
def test_an_entry_of_our_own_ledger(entry):
    found = api.verify(entry)
    assert (found.is_entry, found.problems) == (True, ())


def test_an_entry_whose_constant_saving_was_called_inconclusive(release, sample, provider):
    provider.script = lambda r: chat("answer", {"value": "1"}, (500 - 50 * len(r["tools"]), 10))
    tasks = write_lines(
        "own.jsonl", [{"question": f"{n}?", "key": {"value": 1}} for n in "abcdefgh"]
    )
    bench(*flags(sample, provider, tasks=tasks, repeats=1), env=using(release))
    bench("publish", "run", env=using(release))
    (entry,) = Path("analysis/results").glob("2*")
    assert json.loads((entry / "report.json").read_text())["comparisons"][2]["p"] is None
    assert api.verify(entry).problems == ()
    assert api.report(entry).comparison("recall", "tokens").verdict == "helps"
