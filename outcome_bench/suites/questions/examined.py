"""Keeps what became of each candidate, so that a checkpoint which stays put is examined once."""

from collections.abc import Callable
from typing import Any

from outcome_bench.corpus.past import Past
from outcome_bench.records import Subject, Task

Examined = tuple[Task | None, str | None]
"""The task if its key is proven, and why it is not to be asked, if it is not."""


def remembered(
    family: Any, past: Past, subject: Subject, examine: Callable[[Past, Subject], Examined]
) -> Examined:
    """Code from another package examines it each time, since that code may have changed."""
    kind = type(family)
    parts = (kind, kind.derive, kind.objection)
    if not all(part.__module__.startswith("outcome_bench.") for part in parts):
        return examine(past, subject)

    def as_data() -> Any:
        task, cause = examine(past, subject)
        return task and task.model_dump(mode="json"), cause

    task, cause = past.sources.kept((kind.__name__, past.checkpoint, subject.model_dump()), as_data)
    return task and Task.model_validate(task), cause
