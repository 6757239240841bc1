"""What an exported table says of the run that it came from, so that it gives the same verdicts."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.looks import Progress, progress_of
from outcome_bench.analysis.tables.files import TableFile
from outcome_bench.analysis.terms import Terms
from outcome_bench.base.record import Record
from outcome_bench.errors import InputError
from outcome_bench.records import Metric, Registration
from outcome_bench.store.looks import Looks

_OR_IGNORE = "To take the rows as one run of a fixed size, give --columns run_plan="


class RunPlan(Record):
    """The column `run_plan`. Its defaults are what is assumed of any other table."""

    registration: Registration = Registration()
    trials: int | None = None
    """Those that were planned, where it has fewer."""
    checks: tuple[str, ...] | None = None
    """Where their names do not show which arms they are."""
    looks: Progress | None = None
    """The column `run_look` then has the look that adds each task."""

    @classmethod
    def of_run(cls, database: Database, terms: Terms, looks: Looks | None) -> Self:
        """Its trials are loaded and paired. This loads its looks."""
        (tried,) = database.column("SELECT count(*) FROM trials")
        by_name = replace(terms, checks=None).checking
        return cls(
            registration=terms.registration,
            trials=terms.planned if looks or tried < (terms.planned or 0) else None,
            checks=None if set(terms.checking) == set(by_name) else terms.checking,
            looks=progress_of(database, terms, looks) if looks else None,
        )

    def terms(self, terms: Terms, primary: Metric | None) -> Terms:
        """A margin and a prediction are about the run's own primary metric."""
        registration = self.registration
        if primary not in (None, registration.primary):
            registration = Registration(primary=primary)
        return replace(terms, registration=registration, planned=self.trials, checks=self.checks)


def load_plan(database: Database, path: Path, file: TableFile) -> RunPlan:
    """From the table `given`. If the plan has looks, this loads them."""
    if "run_plan" not in file.names:
        return RunPlan()
    cells = database.column("SELECT DISTINCT run_plan FROM given LIMIT 2")
    if len(cells) > 1:
        raise InputError(
            f"{path}: its rows differ in run_plan, so they come from runs that were planned or "
            f"ended differently. Report each by itself. {_OR_IGNORE}"
        )
    try:
        plan = RunPlan.model_validate_json(next(filter(None, cells), "{}"))
    except ValidationError:
        raise InputError(
            f"{path}: run_plan is not as `export` wrote it. Export the run again. {_OR_IGNORE}"
        ) from None
    if plan.looks:
        look = "try_cast(ordinal(run_look) AS INTEGER)" if "run_look" in file.names else "NULL"
        database.connection.execute(
            f"CREATE TABLE looks AS SELECT DISTINCT {look} AS look, task FROM given"
        )
        if database.column(
            "SELECT task FROM looks GROUP BY task "
            "HAVING count(*) > 1 OR NOT coalesce(min(look) BETWEEN 1 AND ?, false) LIMIT 1",
            plan.looks.planned,
        ):
            raise InputError(
                f"{path} is of a run with looks, and run_look does not give each task one of "
                f"them. Export the run again. {_OR_IGNORE}"
            )
    return plan
