"""Keeps what became of each candidate, so that a checkpoint which stays put is examined once."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import outcome_bench
from outcome_bench.files import file_sha256
from outcome_bench.records import Subject, Task, digest
from outcome_bench.suites.git.past import Past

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

    def as_data(_: str) -> Any:
        task, cause = examine(past, subject)
        return task and task.model_dump(mode="json"), cause

    corpus = past.sources.corpus.model_dump(mode="json", include={"name", "url", "exclude"})
    name = digest(kind.__name__, corpus, past.checkpoint, subject.model_dump())
    task, cause = past.sources.repository.notes.of(f"examined {_code()}", [name], as_data)[name]
    return task and Task.model_validate(task), cause


@functools.cache
def _code() -> str:
    return digest(*map(file_sha256, sorted(Path(outcome_bench.__file__).parent.rglob("*.py"))))[:16]
