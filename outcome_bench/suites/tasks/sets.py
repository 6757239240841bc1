"""From --tasks, and the flags that override it, to a task set."""

from pathlib import Path

from outcome_bench.base import catalog
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import validated
from outcome_bench.errors import InputError
from outcome_bench.records import Design, TaskSet
from outcome_bench.suites.choices import TaskChoice
from outcome_bench.suites.tasks.files import is_task_set


def task_source(name: str) -> Path:
    """The file that --tasks names: a task set, or tasks."""
    return Path(name) if Path(name).suffix or Path(name).is_file() else catalog.find("tasks", name)


def chosen_task_set(choice: TaskChoice, path: Path) -> TaskSet:
    """The task set at `path` under the flags that override it."""
    if not is_task_set(path):
        raise InputError(f"{path} holds tasks already. Give a task set, such as standard.")
    flags = {
        "count": choice.limit,
        "families": choice.families or None,
        "repeats": choice.repeats,
        "checkpoints": choice.checkpoints,
        "seed": choice.seed,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    task_set = validated(TaskSet, read_toml(path) | given, path)
    return task_set.replace(description="", families=tuple(dict.fromkeys(task_set.families)))


def as_begun(source: Path, earlier: Design | None) -> TaskSet | None:
    """A shipped task set may change with a release, which must not strand a run."""
    return earlier.task_set if earlier and _is_shipped(source) else None


def has_own_repeats(choice: TaskChoice) -> bool:
    """By the flag, or in a task set of the user's. Those of a shipped one are only a default."""
    if choice.repeats or not choice.name:
        return bool(choice.repeats)
    source = task_source(choice.name)
    return not _is_shipped(source) and is_task_set(source) and "repeats" in read_toml(source)


def _is_shipped(source: Path) -> bool:
    return source.parent == catalog.shipped("tasks")
