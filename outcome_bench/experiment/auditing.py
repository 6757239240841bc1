"""Checks an entry of a ledger against itself."""

import math
from collections.abc import Iterator

from outcome_bench.analysis.results import Report
from outcome_bench.errors import InputError
from outcome_bench.experiment.reporting import report
from outcome_bench.store import redaction
from outcome_bench.store.ledger import edits
from outcome_bench.store.run_dir import RunDir, read_json
from outcome_bench.suites.registry import scorer_of


def entry_problems(entry: RunDir) -> Iterator[str]:
    """What shows that an entry was edited: its checksums, its scores, or its figures."""
    yield from edits(entry.path)
    try:
        yield from _rescored(entry)
        stated = read_json(entry.report_path("json"), Report)
        yield from _recomputed(stated, report(entry.path), entry.manifest().checks is None)
    except InputError as error:
        yield str(error)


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
        graded = score(task, trial.answer).fields if task.key else {}
        fields = trial.fields | {
            n: right for n, right in graded.items() if n in open_fields or not task.fields
        }
        if (fields, all(fields.values())) != (trial.fields, trial.correct):
            yield f"the trial {trial.slot} is not scored as its answer deserves"


def _recomputed(stated: Report, found: Report, older_than_the_sign_test: bool) -> Iterator[str]:
    def close(one: object, other: object) -> bool:
        if isinstance(one, tuple) and isinstance(other, tuple):
            return all(map(close, one, other))
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9)
        return one == other

    if len(stated.comparisons) != len(found.comparisons):
        yield "report.json does not have the comparisons that the trials give"
    for was, now in zip(stated.comparisons, found.comparisons, strict=False):
        if older_than_the_sign_test and not now.interval and was.p is None:
            now = now.replace(p=None, verdict="inconclusive")
        if differing := [
            name for name, value in was if name != "reason" and not close(value, getattr(now, name))
        ]:
            yield (
                f"report.json: {was.arm}'s {was.metric} does not follow from the trials "
                f"({', '.join(differing)})"
            )
