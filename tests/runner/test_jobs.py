"""How many pairs run at once."""

import pytest

from outcome_bench.experiment.resolve import resolved
from tests.support.command import options


@pytest.mark.parametrize(
    ("cores", "is_paid", "given", "jobs"),
    [(2, False, {}, 2), (16, False, {}, 3), (16, False, {"jobs": 1}, 1), (16, True, {}, 1)],
)
def test_only_a_script_takes_more_than_one_unasked(
    sample, provider, monkeypatch, cores, is_paid, given, jobs
):
    monkeypatch.setattr("outcome_bench.setup.setup.usable_cores", lambda: cores)
    with resolved(options(sample, provider if is_paid else None, **given)) as experiment:
        assert experiment.jobs == jobs
