"""Validates stored tasks again, trusting nothing that was cached."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from outcome_bench.progress import track
from outcome_bench.records import Task
from outcome_bench.suites.changes.candidates import Candidate, Skip
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.laboratory import Laboratory
from outcome_bench.text import count


def mismatch(task: Task, laboratory: Laboratory) -> str | None:
    """How a key differs from its commit. This runs no test."""
    key = Key.of(task)
    if key.commit not in laboratory.repository.commits:
        return f"{task.id}: {task.corpus} has no commit {key.commit}"
    try:
        found = laboratory.candidate(key.commit)
    except Skip as skip:
        return f"{task.id}: its commit makes no task ({skip})"
    parts = {
        "checkpoint": task.checkpoint == found.checkpoint,
        "patch": key.patch == found.patch,
        "test_patch": key.test_patch == found.test_patch,
        "runner": key.exam.runner == found.project.runner,
        "files": list(key.files) in ([], found.test_files),
        "plant_in": key.plant_in in (None, *found.test_files),
    }
    wrong = [name for name, right in parts.items() if not right]
    return f"{task.id}: its {wrong[0]} is not what {key.commit[:7]} gives" if wrong else None


def discrepancies(tasks: Sequence[Task], laboratories: Mapping[str, Laboratory]) -> Iterator[str]:
    def problem(task: Task) -> str | None:
        laboratory = laboratories[task.corpus]
        return mismatch(task, laboratory) or _outcomes(
            task, laboratory, laboratory.candidate(Key.of(task).commit)
        )

    pool = ThreadPoolExecutor(next(iter(laboratories.values())).containers.jobs)
    try:
        with track("Validating again", len(tasks)) as advance:
            for found in pool.map(problem, tasks):
                advance()
                yield from filter(None, [found])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _outcomes(task: Task, laboratory: Laboratory, found: Candidate) -> str | None:
    """A test that was left out as flaky may be steady this time, which is no fault."""
    key = Key.of(task)
    verdict = laboratory.verdict_again(found, whole_suite=not key.files)
    if verdict.skipped:
        return f"{task.id}: it does not validate ({verdict.skipped})"
    differing = {
        "fail_to_pass": set(key.fail_to_pass) ^ set(verdict.fail_to_pass),
        "pass_to_pass": set(key.pass_to_pass) - set(verdict.pass_to_pass),
    }
    for name, tests in differing.items():
        if tests:
            return f"{task.id}: {name} differs in {count(len(tests), 'test')}, such as {min(tests)}"
    return None
