"""Validates stored tasks again, trusting nothing that was cached."""

from collections.abc import Iterator, Mapping, Sequence

from outcome_bench.base.progress import track
from outcome_bench.base.text import count
from outcome_bench.environments.reports import PASSED
from outcome_bench.records import Task
from outcome_bench.suites.changes.commits.candidates import Skip
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.decisions.kinds import alternatives, as_stored, with_option
from outcome_bench.suites.changes.decisions.proof import unfairness
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.mining.laboratory import Laboratory
from outcome_bench.suites.changes.scoring import judging
from outcome_bench.suites.changes.validation.result import Validation


def mismatch(task: Task, laboratory: Laboratory) -> str | None:
    """How a key differs from its commit. This runs no test."""
    key = Key.of(task)
    if key.commit not in laboratory.repository.commits:
        return f"{task.id}: {task.corpus} has no commit {key.commit}"
    try:
        found = laboratory.stored(key)
    except Skip as skip:
        return f"{task.id}: its commit makes no task ({skip})"
    others = None
    if decision := task.decision:
        parsed = Parsed(laboratory.repository, found)
        found = with_option(parsed, decision, decision.settled)
        others = as_stored(alternatives(parsed, decision))
    parts = {
        "checkpoint": task.checkpoint == found.checkpoint,
        "patch": key.patch == found.patch,
        "test_patch": key.test_patch == found.test_patch,
        "alternatives": key.alternatives == others,
        "runner": key.exam.runner == found.project.runner,
        "files": not key.files or set(found.test_files) <= set(key.files),
        "plant_in": key.plant_in in (None, *found.test_files),
    }
    wrong = [name for name, right in parts.items() if not right]
    return f"{task.id}: its {wrong[0]} is not what {key.commit[:7]} gives" if wrong else None


def discrepancies(tasks: Sequence[Task], laboratories: Mapping[str, Laboratory]) -> Iterator[str]:
    def problem(task: Task) -> str | None:
        laboratory = laboratories[task.corpus]
        if why := unfair[task.id]:
            return f"{task.id}: {why}"
        return mismatch(task, laboratory) or _outcomes(task, laboratory)

    unfair = {task.id: unfairness(task, laboratories[task.corpus].repository) for task in tasks}
    containers = next(iter(laboratories.values())).containers
    with containers.threads() as pool, track("Validating again", len(tasks)) as advance:
        for found in pool.map(problem, tasks):
            advance()
            yield from filter(None, [found])


def _outcomes(task: Task, laboratory: Laboratory) -> str | None:
    """A test that was left out as flaky may be steady this time, which is no fault."""
    key = Key.of(task)
    validation = laboratory.validated_again(key)
    if validation.skipped:
        return f"{task.id}: it does not validate ({validation.skipped})"
    for name, tests in _differing(key, validation).items():
        if tests:
            return f"{task.id}: {name} differs in {count(len(tests), 'test')}, such as {min(tests)}"
    return None


def _differing(key: Key, validation: Validation) -> dict[str, set[str]]:
    """Ids may differ from run to run. An earlier release also drew the line between the lists elsewhere."""

    def lacking(stored: Sequence[str], found: Sequence[str], others: Sequence[str]) -> set[str]:
        outcomes = judging.matched(dict.fromkeys(found, PASSED), stored, others, key.kinship)
        return {test for test in stored if outcomes[test] != PASSED}

    passing = (*validation.fail_to_pass, *validation.pass_to_pass)
    gone = lacking((*key.fail_to_pass, *key.pass_to_pass), passing, key.others)
    if key.unscored is None and not set(key.fail_to_pass).isdisjoint(validation.fail_to_pass):
        moved = set()
    else:
        moved = lacking(key.fail_to_pass, validation.fail_to_pass, key.pass_to_pass)
        moved |= lacking(validation.fail_to_pass, key.fail_to_pass, validation.pass_to_pass)
    return {"fail_to_pass": moved | gone.intersection(key.fail_to_pass), "pass_to_pass": gone}
