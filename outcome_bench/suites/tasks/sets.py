"""From --tasks, and the flags that override it, to a task set."""

from pathlib import Path

from outcome_bench.base import catalog
from outcome_bench.base.record import validated
from outcome_bench.errors import InputError
from outcome_bench.records.design import Design, TaskSet
from outcome_bench.records.tasks import FIRST_RULES
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.tasks.files import is_task_set

_UNDER_THE_FIRST_RULES = {"standard": "lookups"}


def task_source(options: RunOptions, default: str) -> Path:
    """The file that --tasks names: a task set, or tasks."""
    name = options.tasks or default
    if options.rules == FIRST_RULES:
        name = _UNDER_THE_FIRST_RULES.get(name, name)
    return Path(name) if Path(name).suffix or Path(name).is_file() else catalog.find("tasks", name)


def chosen_task_set(options: RunOptions, path: Path) -> TaskSet:
    """The task set at `path` under the flags that override it."""
    if not is_task_set(path):
        raise InputError(f"{path} holds tasks already. Give a task set, such as standard.")
    flags = options.model_dump(include={"repeats", "checkpoints", "seed"}, exclude_none=True)
    flags |= {"count": options.limit} if options.limit else {}
    flags |= {"families": options.families} if options.families else {}
    task_set = validated(TaskSet, catalog.read_toml(path) | flags, path)
    return task_set.replace(description="", families=tuple(dict.fromkeys(task_set.families)))


def as_begun(source: Path, earlier: Design | None) -> TaskSet | None:
    """A shipped task set may change with a release, which must not strand a run."""
    return earlier.task_set if earlier and source.parent == catalog.shipped("tasks") else None
