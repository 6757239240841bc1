"""An entry that was published by the first method still verifies, and is shown as it reads today."""

import json
import shutil

import pytest

from outcome_bench import api
from outcome_bench.store.ledger import seal
from tests.support.release import STORED_LIFE


def test_verify_says_how_an_entry_reads_today_as_its_ledger_does():
    found = api.verify(STORED_LIFE)
    assert (found.problems, "no verdict" in found.rereading) == ((), True)
    assert found.rereading in (STORED_LIFE.parent / "README.md").read_text()


@pytest.mark.parametrize(
    "forge",
    [
        lambda report: report["comparisons"][0].update(verdict="helps"),
        lambda report: report["comparisons"].pop(),
        lambda report: report.update(method=2),
    ],
    ids=["a verdict", "a comparison left out", "the method"],
)
def test_its_report_cannot_be_changed_even_under_new_checksums(forge, tmp_path):
    entry = shutil.copytree(STORED_LIFE, tmp_path / "entry")
    report = json.loads((entry / "report.json").read_text())
    forge(report)
    (entry / "report.json").write_text(json.dumps(report))
    seal(entry)
    assert api.verify(entry).problems[0].startswith("report.json")
