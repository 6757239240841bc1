"""Checks an entry of a ledger against itself."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.first_method import comparisons_by_the_first_method
from outcome_bench.analysis.results import FIRST_METHOD, METHOD, Comparison, OracleShare, Report
from outcome_bench.analysis.splits import splits
from outcome_bench.errors import InputError
from outcome_bench.publishing.looks import look_problems
from outcome_bench.results.reporting import report, terms_of
from outcome_bench.store import redaction
from outcome_bench.store.ledger import edits
from outcome_bench.store.run_dir import RunDir, read_json
from outcome_bench.suites.registry import scorer_of

_Figures = Comparison | OracleShare


class Audit(NamedTuple):
    problems: tuple[str, ...]
    """What shows that an entry was edited: its checksums, its scores, or its figures."""
    rereading: str | None = None


def audit(entry: RunDir) -> Audit:
    problems = list(edits(entry.path))
    try:
        problems += _rescored(entry)
        problems += look_problems(entry)
        stated, found = read_json(entry.report_path("json"), Report), report(entry.path)
        problems += _of_the_report(entry, stated, found)
    except InputError as error:
        return Audit((*problems, str(error)))
    return Audit(tuple(problems), _rereading(stated, found))


def rereading(entry: RunDir) -> str | None:
    """What an entry's trials show today, if the report that it was published with says otherwise."""
    stated = read_json(entry.report_path("json"), Report)
    return None if stated.method == METHOD else _rereading(stated, report(entry.path))


def _rereading(stated: Report, found: Report) -> str | None:
    differs = stated.method != METHOD and any(_recomputed(stated.comparisons, found.comparisons))
    return found.summary if differs else None


def _of_the_report(entry: RunDir, stated: Report, found: Report) -> Iterator[str]:
    yield from _recomputed(stated.comparisons, _by_its_method(entry, stated, found))
    if found.ablation:
        yield from _of_an_ablation(entry, stated, found)
    yield from _recomputed(stated.oracle_shares, found.oracle_shares)


def _of_an_ablation(entry: RunDir, stated: Report, found: Report) -> Iterator[str]:
    design, trials = entry.manifest().design, entry.trials()
    assert found.ablation
    drawn = splits(trials, len(found.ablation.sections), design.task_set.seed)
    for trial in (each for each in trials if each.sections_given != drawn[each.task, each.arm]):
        yield f"the trial {trial.slot} does not have the sections that the seed gives it"
    yield from _recomputed(stated.claims, found.claims)
    was, now = (
        [(each.name, each.tokens, each.advice) for each in ablation.sections] if ablation else []
        for ablation in (stated.ablation, found.ablation)
    )
    if was != now:
        yield "report.json does not have the verdicts on the sections that the trials give"


def _rescored(entry: RunDir) -> Iterator[str]:
    tasks = {task.id: task for task in entry.tasks()}
    score = scorer_of(entry.manifest().design).score
    for trial in (trial for trial in entry.trials() if trial.correct is not None):
        if not (task := tasks.get(trial.task)):
            yield f"the trial {trial.slot} has no task"
            continue
        answer = trial.answer or {}
        open_fields = [
            n for n, key in task.key.items() if not redaction.is_hashed([key, answer.get(n)])
        ]
        # Work is published either whole or not at all, and has no answer fields.
        again = score(task, trial.answer) if task.key else None
        graded = again.fields if again else {}
        fields = trial.fields | {
            n: right for n, right in graded.items() if n in open_fields or not task.fields
        }
        is_reviewed = not again or (again.conventions, again.misled) == (
            trial.conventions,
            trial.misled,
        )
        if (fields, all(fields.values())) != (trial.fields, trial.correct) or not is_reviewed:
            yield f"the trial {trial.slot} is not scored as its answer deserves"


def _by_its_method(entry: RunDir, stated: Report, today: Report) -> Sequence[Comparison]:
    if stated.method != FIRST_METHOD:
        return today.comparisons
    with Database.open() as database:
        database.load_journal(entry.journal_path)
        found = list(comparisons_by_the_first_method(database, terms_of(entry)))
    if entry.manifest().checks is not None or len(found) != len(stated.comparisons):
        return found
    return [  # It may be older than the sign test.
        now.replace(p=None, verdict="inconclusive") if not now.interval and was.p is None else now
        for was, now in zip(stated.comparisons, found, strict=True)
    ]


def _recomputed(stated: Sequence[_Figures], found: Sequence[_Figures]) -> Iterator[str]:
    def close(one: object, other: object) -> bool:
        if isinstance(one, tuple) and isinstance(other, tuple):
            return all(map(close, one, other))
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9)
        return one == other

    if len(stated) != len(found):
        yield "report.json does not have the comparisons that the trials give"
    for was, now in zip(stated, found, strict=False):
        if differing := [
            name for name, value in was if name != "reason" and not close(value, getattr(now, name))
        ]:
            what = was.metric if isinstance(was, Comparison) else "share of the oracle's gain"
            yield (
                f"report.json: {was.arm}'s {what} does not follow from the trials "
                f"({', '.join(differing)})"
            )
