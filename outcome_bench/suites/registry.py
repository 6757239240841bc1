"""The suites that `--suite` can name."""

from outcome_bench.registry import Registry
from outcome_bench.suites.protocol import Suite

SUITES: Registry[Suite] = Registry(
    "suite",
    "outcome_bench.suites",
    Suite,
    {
        "git": "outcome_bench.suites.git.suite:GitSuite",
        "continuity": "outcome_bench.suites.continuity.suite:ContinuitySuite",
        "locomo": "outcome_bench.suites.locomo.suite:LocomoSuite",
    },
)
