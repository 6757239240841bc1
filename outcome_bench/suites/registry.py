"""The suites that `--suite` can name."""

from pathlib import Path

from outcome_bench.registry import Registry
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.task_file import json_entries

SUITES: Registry[Suite] = Registry(
    "suite",
    "outcome_bench.suites",
    Suite,
    {
        "git": "outcome_bench.suites.git.suite:GitSuite",
        "changes": "outcome_bench.suites.changes.suite:ChangesSuite",
        "continuity": "outcome_bench.suites.continuity.suite:ContinuitySuite",
        "locomo": "outcome_bench.suites.locomo.suite:LocomoSuite",
    },
)


def owner_of(task_file: Path) -> str | None:
    """The suite that alone can run the first task of a file, if there is one."""
    if task_file.suffix.lower() == ".toml" or not task_file.is_file():
        return None
    _, entry = next(json_entries(task_file), ("", None))
    return next((name for name in SUITES.shipped if SUITES.load(name).owns(entry)), None)
