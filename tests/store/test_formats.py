"""What a released version stored must always open. The files in format-1 are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.store.run_dir import RunDir
from outcome_bench.store.spending import standing_charges
from outcome_bench.suites.tasks.files import read_tasks
from tests.support.command import run as run_again


@pytest.fixture
def stored():
    return Path(shutil.copytree(Path(__file__).with_name("format-1"), "stored"))


def test_a_run_opens_whole(stored):
    run = RunDir(stored / "run")
    assert read_tasks(run.tasks_path) == run.tasks()
    assert [len(found) for found in (run.tasks(), run.trials(), run.ingestions())] == [3, 6, 1]
    assert len(standing_charges(run.spend_path)) == 3
    assert all(run.transcript(trial).conversation.steps for trial in run.trials())
    assert [arm.accuracy for arm in api.report(run.path, rescore=True).arms] == [1, 1]
    assert api.page(run.path).exists()


def test_a_ledger_verifies_and_takes_another_entry(stored, sample):
    (entry,) = (path for path in (stored / "ledger").iterdir() if path.is_dir())
    assert api.verify(entry).problems == ()
    api.publish(run_again(sample, limit=1).path, stored / "ledger")
    assert "2 runs published" in (stored / "ledger/README.md").read_text()


def test_a_later_format_is_refused_with_advice(stored):
    manifest = stored / "run/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2, "new": 1}))
    with pytest.raises(InputError, match="reads format 1, not 2; upgrade outcome-bench"):
        api.report(stored / "run")
