"""The suites that `--suite` can name."""

from pathlib import Path

from outcome_bench.base.registry import Registry
from outcome_bench.records import FIRST_RULES, Design, Task
from outcome_bench.suites.parts import AddsToReport, HasLives, HasOwnTasks, Tutor
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.scoring.protocol import Scorer
from outcome_bench.suites.scoring.typed_fields import TypedFields
from outcome_bench.suites.tasks.files import json_entries, read_tasks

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


def suite_of(design: Design) -> type[Suite]:
    """A run can be read without the package that brought its suite, only not by the suite's parts."""
    return SUITES.load(design.suite) if design.suite in SUITES.names() else Suite


def report_part_of(design: Design) -> type[AddsToReport]:
    suite = suite_of(design)
    return suite if issubclass(suite, AddsToReport) else AddsToReport


def tutor_of(design: Design) -> Tutor:
    suite = SUITES.load(design.suite)
    assert issubclass(suite, HasLives)
    return suite.tutor


def owner_of(task_file: Path) -> str | None:
    """The suite that alone can run the first task of a file, if there is one."""
    if task_file.suffix.lower() == ".toml" or not task_file.is_file():
        return None
    _, entry = next(json_entries(task_file), ("", None))
    suites = {name: SUITES.load(name) for name in SUITES.shipped}
    return next(
        (n for n, s in suites.items() if issubclass(s, HasOwnTasks) and s.owns(entry)), None
    )


def tasks_in(task_file: Path) -> list[Task]:
    """Of any suite."""
    owner = SUITES.load(name) if (name := owner_of(task_file)) else Suite
    return (owner.read_tasks if issubclass(owner, HasOwnTasks) else read_tasks)(task_file)


def scorer_of(design: Design) -> Scorer:
    """As it grades under the rules of a run."""
    scorer = SUITES.load(design.suite).scorer
    return scorer.under(design.rules or FIRST_RULES) if isinstance(scorer, TypedFields) else scorer
