"""The suites that `--suite` can name."""

from pathlib import Path

from outcome_bench.base.registry import Registry
from outcome_bench.records.design import Design
from outcome_bench.records.tasks import FIRST_RULES
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.scoring.protocol import Scorer
from outcome_bench.suites.scoring.typed_fields import TypedFields
from outcome_bench.suites.tasks.files import json_entries

SUITES: Registry[Suite] = Registry(
    "suite",
    "outcome_bench.suites",
    Suite,
    {
        "git": "outcome_bench.suites.git.suite:GitSuite",
        "changes": "outcome_bench.suites.changes.suite:ChangesSuite",
        "continuity": "outcome_bench.suites.continuity.suite:ContinuitySuite",
        "takeover": "outcome_bench.suites.changes.takeover:TakeoverSuite",
        "locomo": "outcome_bench.suites.locomo.suite:LocomoSuite",
    },
)


def owner_of(task_file: Path) -> str | None:
    """The suite that alone can run the first task of a file, if there is one."""
    if task_file.suffix.lower() == ".toml" or not task_file.is_file():
        return None
    _, entry = next(json_entries(task_file), ("", None))
    return next((name for name in SUITES.shipped if SUITES.load(name).owns(entry)), None)


def scorer_of(design: Design) -> Scorer:
    """As it grades under the rules of a run."""
    scorer = SUITES.load(design.suite).scorer
    return scorer.under(design.rules or FIRST_RULES) if isinstance(scorer, TypedFields) else scorer
