"""What a task that changes code keeps from the agent, and how such tasks are read from a file."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, JsonValue

from outcome_bench.base.record import ONLY_IF_SET, Record, validated
from outcome_bench.conventions.telling import without_conventions
from outcome_bench.environments.registry import runner_of
from outcome_bench.environments.reports import Results
from outcome_bench.errors import InputError
from outcome_bench.records import Task
from outcome_bench.suites.changes.scoring import judging
from outcome_bench.suites.changes.scoring.exam import Exam
from outcome_bench.suites.tasks.files import json_entries

ORDINARY, PRECEDENT, REGRESSION = FAMILIES = ("ordinary", "precedent", "regression")
DECISION = "decision"
"""The family of every task that has one. --decisions finds those, and no others."""
BY_RULE, BY_THE_USER = "rule", "user"


class Key(Record):
    commit: str
    """Empty for a SWE-bench instance, which has only the patch."""
    fail_to_pass: Annotated[tuple[str, ...], Field(min_length=1)]
    pass_to_pass: tuple[str, ...]
    old_bug_tests: tuple[str, ...] = ()
    """Of a regression: the tests that its cause made pass. Undoing that commit fails them."""
    patch: str
    test_patch: str
    runner: dict[str, JsonValue]
    files: tuple[str, ...] = ()
    """The test files that are run. Without any, all are."""
    plant_in: str | None = None
    left_out: Annotated[tuple[str, ...] | None, ONLY_IF_SET] = None
    """Tests that are not run, since a right patch may fail them and they could spoil others."""
    unscored: Annotated[tuple[str, ...] | None, ONLY_IF_SET] = None
    """The other tests that are in neither list. If they are not known, no id may change."""
    rounds: Annotated[Annotated[int, Field(ge=1)] | None, ONLY_IF_SET] = None
    """How many times a patch must pass, if more than once."""
    environment: str
    """A hash of the one in which it was validated."""
    statement_by: str = BY_RULE
    """Or BY_THE_USER, or the name of a model."""
    begun: Annotated[str | None, ONLY_IF_SET] = None
    """An earlier agent's unfinished patch, which the checkout starts with."""
    alternatives: Annotated[dict[str, str] | None, ONLY_IF_SET] = None
    """With a decision: both patches under each other option and the original. Each of them fails."""

    @classmethod
    def of(cls, task: Task) -> Self:
        return validated(cls, task.key, f"the key of {task.id}")

    def change_with(self, option: str) -> str:
        """The whole change, its tests too, under any option of the task's decision."""
        return (self.alternatives or {}).get(option, self.patch + self.test_patch)

    @property
    def exam(self) -> Exam:
        runner = runner_of(self.runner)
        return Exam(runner, self.test_patch, self.files, self.plant_in, self.left_out or ())

    @property
    def others(self) -> tuple[str, ...]:
        return *(self.left_out or ()), *(self.unscored or ())

    @property
    def kinship(self) -> tuple[str, ...]:
        return () if self.unscored is None else runner_of(self.runner).kinship

    def outcomes(self, results: Results) -> dict[str, str]:
        """Of the fail-to-pass and pass-to-pass tests."""
        required = (*self.fail_to_pass, *self.pass_to_pass)
        return judging.matched(results.outcomes, required, self.others, self.kinship)


def restated(task: Task, statement: str, by: str) -> Task:
    return task.replace(question=statement, key=task.key | {"statement_by": by})


def is_change(entry: object) -> bool:
    key = entry.get("key") if isinstance(entry, dict) else None
    return isinstance(key, dict) and "fail_to_pass" in key


def read_changes(path: Path) -> list[Task]:
    tasks: dict[str, Task] = {}
    for where, entry in json_entries(path):
        if not is_change(entry):
            raise InputError(
                f"{where} is no task of the changes suite. Make some with `mine --suite changes`."
            )
        task = validated(Task, entry, where)
        runner_of(validated(Key, task.key, f"{where}: key").runner)
        if task.id in tasks:
            raise InputError(f"{where}: the task {task.id} is there twice. Give each its own id.")
        if not task.question.strip():
            raise InputError(f"{where}: the question is empty. Say what is wrong or wanted.")
        tasks[task.id] = without_conventions(task)
    if not tasks:
        raise InputError(f"{path} has no tasks. Make some with `mine --suite changes`.")
    return list(tasks.values())
