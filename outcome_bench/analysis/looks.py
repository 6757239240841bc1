"""The analysis of trials at planned looks. Each look is the usual one, of the trials up to it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Self

from pydantic import Field, model_validator

from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.bounds import Look
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Comparison, LookSummary, LookTaken, Report, Saved
from outcome_bench.analysis.terms import Terms
from outcome_bench.base.record import Record
from outcome_bench.errors import InputError
from outcome_bench.store.looks import MOST_LOOKS, Looks

_SETTLING = ("helps", "hurts", "equivalent")


class Progress(Record):
    """How far a run with looks has come."""

    planned: int = Field(ge=2, le=MOST_LOOKS)
    reached: int = Field(ge=0)
    """Its last whole look."""
    planned_tasks: int
    has_ended: bool

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.reached > self.planned:
            raise ValueError("has reached more looks than were planned")
        return self


def progress_of(database: Database, terms: Terms, looks: Looks) -> Progress:
    """It also loads the looks."""
    assert terms.planned
    database.load_looks(looks)
    tasks = len(looks.up_to(looks.planned))
    sizes, of_a_task = database.rows("look_sizes"), terms.planned // tasks
    whole = list(takewhile(lambda row: row["trials"] >= row["tasks"] * of_a_task, sizes))
    reached = min(len(whole), looks.last)
    return Progress(
        planned=looks.planned, reached=reached, planned_tasks=tasks, has_ended=reached == looks.last
    )


def at_the_last_whole_look(database: Database, terms: Terms, progress: Progress) -> Report:
    """The trials of a look that is not whole yet are left out. The looks are loaded already."""
    number, planned = progress.reached, progress.planned
    sizes = database.rows("look_sizes")
    summary = LookSummary(
        planned=planned,
        reached=number,
        tasks=sum(row["tasks"] for row in sizes if row["look"] <= number),
        planned_tasks=progress.planned_tasks,
        history=(),
    )
    if not number:
        return analyse(database, terms).replace(looks=summary)
    history = [taken(database, terms, Look(n, planned)) for n in range(1, number)]
    found = _analysed(database, terms, Look(number, planned))
    summary = summary.replace(
        history=(*history, _read(found, terms, number)),
        waiting=sum(row["trials"] for row in sizes if row["look"] > number),
    )
    if not progress.has_ended:
        return found.replace(looks=summary, planned=terms.planned, finished=False, predictions=())
    if number < planned and terms.planned:
        summary = summary.replace(saved=_likely(database, terms.planned - found.trials))
    return found.replace(looks=summary, planned=terms.planned)


def replayed(database: Database, terms: Terms, planned: int | None, seed: int = 0) -> Report:
    """Of recorded trials: what a run with so many looks would have reported."""
    if not planned or planned == 1:
        return analyse(database, terms)
    if terms.ablation:
        raise InputError(f"{terms.source} is an ablation, which takes no looks. Leave out --looks.")
    if terms.living:
        raise InputError(
            f"{terms.source} has lives, which take no looks: each step depends on those before "
            "it. Leave out --looks."
        )
    with database.tentatively():
        with_all = analyse(database, terms)
        if not with_all.finished:
            raise InputError(f"{terms.source} is unfinished. Finish it, or leave out --looks.")
        counting = set(database.column("SELECT DISTINCT cluster FROM counted"))
    tasks = database.column("SELECT DISTINCT [task, cluster] FROM attempts")
    looks = Looks.cut(tasks, counting, planned, seed)
    database.load_looks(looks)
    history = list(_until_settled(database, terms, planned))
    number = min(planned, len(history) + (not history[-1].is_settled))
    later = database.rows("look_sizes")[number:]
    found = _analysed(database, terms, Look(number, planned))
    summary = LookSummary(
        planned=planned,
        reached=number,
        tasks=len(looks.up_to(number)),
        planned_tasks=len(tasks),
        history=(*history[: number - 1], _read(found, terms, number)),
        is_replay=True,
        with_all=tuple(_claims(with_all, terms)),
        saved=_recorded(later) if later else None,
    )
    return found.replace(looks=summary, planned=with_all.trials)


def taken(database: Database, terms: Terms, look: Look) -> LookTaken:
    """It leaves the database as it was. The looks are loaded already."""
    with database.tentatively():
        try:
            return _read(_analysed(database, terms, look), terms, look.number)
        except InputError:  # Some arm has no scored task beside its control yet.
            return LookTaken(number=look.number, comparisons=(), is_settled=False)


def _until_settled(database: Database, terms: Terms, planned: int) -> Iterator[LookTaken]:
    for number in range(1, planned):
        yield (found := taken(database, terms, Look(number, planned)))
        if found.is_settled:
            return


def _analysed(database: Database, terms: Terms, look: Look) -> Report:
    database.drop_trials_after(look.number)
    return analyse(database, replace(terms, look=look, planned=None))


def _read(report: Report, terms: Terms, number: int) -> LookTaken:
    claims = list(_claims(report, terms))
    shaky = {(each.arm, each.control) for each in report.losses if not each.verdict_survives}
    is_settled = len(claims) == len(terms.claiming) and all(
        each.verdict in _SETTLING
        and not (each.metric == "correct" and (each.arm, each.control) in shaky)
        for each in claims
    )
    return LookTaken(number=number, comparisons=tuple(claims), is_settled=is_settled)


def _claims(report: Report, terms: Terms) -> Iterator[Comparison]:
    return filter(None, (report.comparison(arm, report.primary) for arm in terms.claiming))


def _likely(database: Database, trials: int) -> Saved:
    """If the trials that were not run are like those that were."""
    means = database.column("SELECT unnest([avg(tokens), avg(cost)]) FROM scored")
    tokens, cost = (mean and trials * mean for mean in means)
    return Saved(trials=trials, tokens=tokens, cost=cost)


def _recorded(later: list[dict[str, int]]) -> Saved:
    """From rows of look_sizes.sql."""
    trials, tokens, cost = (
        sum(row[name] or 0 for row in later) for name in ("trials", "tokens", "cost")
    )
    return Saved(trials=trials, tokens=tokens or None, cost=cost or None)
