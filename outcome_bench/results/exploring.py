"""`show` and `sql`: a run's details."""

from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from outcome_bench.analysis.database import Database
from outcome_bench.errors import InputError, unknown
from outcome_bench.records import Task
from outcome_bench.report import detail
from outcome_bench.report.causes import tallies_in
from outcome_bench.results.explaining import explained
from outcome_bench.results.reporting import terms_of
from outcome_bench.store.run_dir import RunDir


class Shown(NamedTuple):
    task: Task
    attempts: list[detail.TrialDetail]


class Rows(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


def load_paired(database: Database, run: RunDir) -> None:
    database.load_run(run)
    database.pair(terms_of(run))


def show(run: str | Path, task: str | None = None, step: int | None = None) -> Shown:
    """One task, by its id, a unique part of its id, or its subject; or by its step in a life."""
    directory = RunDir.existing(Path(run))
    tasks = directory.tasks() if step is None else _at_step(directory, step)
    if task is None and (step is None or len(tasks) > 1):
        raise InputError(_name_one(tasks, step))
    task = task or tasks[0].id
    found = [t for t in tasks if t.id == task] or [
        t for t in tasks if task in t.id or task == t.subject.name
    ]
    if len(found) != 1:
        raise unknown(
            "task" if not found else "or ambiguous task", task, [t.id for t in (found or tasks)[:8]]
        )
    terms = terms_of(directory)
    with Database.open() as database:
        load_paired(database, directory)
        tallies = tallies_in(database, (a for a in terms.arms if terms.setup(a).attachments == ()))
    trials = [trial for trial in directory.trials() if trial.task == found[0].id]
    attempts = detail.of_trials(directory, found[0], trials, terms.arms, tallies, explained)
    return Shown(found[0], attempts)


def _name_one(tasks: list[Task], step: int | None) -> str:
    if step is None:
        return f"Name a task, such as {tasks[0].id}."
    return f"Each stretch has a step {step}. Name a task: {', '.join(task.id for task in tasks)}."


def _at_step(run: RunDir, step: int) -> list[Task]:
    """One for each stretch."""
    steps = {trial.task: trial.step for trial in run.trials() if trial.step is not None}
    if step not in steps.values():
        has = f"has steps 0 to {max(steps.values())}" if steps else "has no lives"
        raise InputError(f"There is no step {step}: {run.path} {has}.")
    return [task for task in run.tasks() if steps.get(task.id) == step]


def sql(run: str | Path, query: str) -> Rows:
    """Query a copy of the run in memory. The query can reach no file."""
    with Database.open() as database:
        load_paired(database, RunDir.existing(Path(run)))
        database.connection.execute(
            "SET enable_external_access = false; SET lock_configuration = true"
        )
        try:
            result = database.connection.execute(query)
            return Rows([column[0] for column in result.description or ()], result.fetchall())
        except (duckdb.Error, AttributeError) as error:
            reason = str(error).partition("\n")[0] if query.strip() else "It is empty."
            raise InputError(f"The query failed: {reason} `SHOW TABLES` lists the views.") from None
