"""Finds the tests that a commit makes pass, by running them before and after it, repeatedly."""

import functools
import itertools
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass

from outcome_bench.base.text import shorten, whole
from outcome_bench.environments.reports import FAILED, MISSING, PASSED, name_of
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Skip
from outcome_bench.suites.changes.scoring import judging, scorer
from outcome_bench.suites.changes.scoring.exam import Exam, Sitting
from outcome_bench.suites.changes.validation import pollution, survey
from outcome_bench.suites.changes.validation.bench import HALF_TIME, Bench
from outcome_bench.suites.changes.validation.result import Validation

VERSION = 2
"""Raise this when validation or a runner changes, so that cached validations are not used."""
ROUNDS, MOST_ROUNDS = 5, 8
"""How many times a patch must pass. It is more than ROUNDS if they fit in _QUICK_SECONDS."""
DO_NOT_RUN = "its tests do not run in the environment"
NOT_AS_AN_AGENTS = "its own change is scored as wrong when an agent makes it"

_NONE_FAILS = "no test fails before it and passes after it"
_TOO_SLOW = f"its tests take over {HALF_TIME:.0f} seconds"
_QUICK_SECONDS = 15
_MESSAGE_CHARACTERS = 2000


@dataclass(frozen=True)
class _Roll:
    """The tests by the ids that they had in one run with the real change."""

    known: set[str]
    kinship: tuple[str, ...]

    def outcomes(self, sitting: Sitting, tests: Collection[str]) -> dict[str, str]:
        others = self.known.difference(tests)
        return judging.matched(sitting.results.outcomes, tests, others, self.kinship)

    def passing(self, sitting: Sitting, tests: Collection[str]) -> set[str]:
        return {test for test, end in self.outcomes(sitting, tests).items() if end == PASSED}

    def failing(self, sitting: Sitting, tests: Collection[str]) -> set[str]:
        """A missing test has failed if something did not load. JUnit calls that a failed test."""
        results = sitting.results
        broke = results.errors or not results.tests or results.that(FAILED) - self.known
        ends = (FAILED, MISSING) if broke else (FAILED,)
        return {test for test, end in self.outcomes(sitting, tests).items() if end in ends}

    def thinned(self, tests: set[str], before: Sitting) -> set[str]:
        """With only one of the cases that the real change put in the place of others.

        Another fix may make fewer. The rest are in no list, so any that fails still fails its kin.
        """
        if not self.kinship:
            return tests
        kin = functools.partial(judging.kin_of, pattern=self.kinship[0])
        replaced = set(map(kin, before.results.tests.keys() - self.known))
        new = {test for test in tests - before.results.tests.keys() if kin(test) in replaced}
        return tests - new | set({kin(test): test for test in sorted(new)}.values())


@dataclass(frozen=True)
class _After:
    """What repeated runs with the real change have shown."""

    exam: Exam
    roll: _Roll
    steady: set[str]
    rounds: int


def validate(bench: Bench, *, whole_suite: bool = True) -> Validation:
    """Cheap runs of the changed files come first, since most commits go no further."""
    changed = tuple(bench.candidate.test_files)
    before = bench.run("", changed)
    if before.results.tests and not (before.results.that(FAILED) or before.results.errors):
        return Validation(skipped=_NONE_FAILS)
    if (after := bench.run(bench.candidate.patch, changed)).timed_out:
        return Validation(skipped=_TOO_SLOW)
    if not (passing := after.results.that(PASSED)):
        first = [*after.results.errors, *after.results.tests.values()][:1]
        said = [
            f"{each.test or each.file or 'The tests'}: {each.message}"
            for each in first
            if each.message
        ]
        return Validation(skipped=DO_NOT_RUN, log="\n".join([after.log, *said]))
    roll = _Roll(set(after.results.tests), bench.runner.kinship)
    if not (mended := roll.failing(before, passing)):
        return Validation(skipped=_NONE_FAILS)

    plant_in = after.results.tests[min(mended)].file
    choice = survey.chosen(bench) if whole_suite else None
    is_slow = bool(choice and choice.last.timed_out)
    # The project's usual command may also pass the changed files by.
    if not choice or is_slow or not _reaches(choice.last, after, mended):
        choice = survey.chosen(bench, survey.quick_files(bench))
    exam = bench.exam(
        choice.files, choice.left_out, plant_in if plant_in in changed else changed[0]
    )
    try:
        validation = _sorted_out(bench, before, after, _repeated(bench, exam))
    except Skip as skip:
        validation = Validation(skipped=str(skip))
    return validation.replace(is_slow=is_slow)


def _reaches(suite: Sitting, changed: Sitting, mended: set[str]) -> bool:
    files = {changed.results.tests[test].file for test in mended}
    ran = {each.file for each in suite.results.tests.values()}
    return files <= ran and len(suite.results.tests) >= len(mended)


def _repeated(bench: Bench, exam: Exam) -> _After:
    """Where one test proves flaky there may be more, so the count of runs then starts anew."""
    how = bench.candidate.patch, bench.boxes, bench.place, HALF_TIME
    with closing(exam.sittings(*how)) as in_one_container:
        first, second = _sound(next(in_one_container)), next(in_one_container)
        roll = _Roll({*first.results.tests, *exam.left_out}, bench.runner.kinship)
        rounds = max(ROUNDS, min(MOST_ROUNDS, int(_QUICK_SECONDS / max(first.seconds, 1))))
        steady, alike = first.results.that(PASSED), 1
        runs: Iterator[Sitting] = itertools.chain([second], in_one_container)
        if roll.passing(second, steady) != steady:  # The first run may have left files behind.
            runs = exam.fresh_sittings(*how)
        for _ in range(4 * rounds):
            still = roll.passing(_sound(next(runs)), steady)
            steady, alike = still, alike + 1 if still == steady else 0
            if alike >= rounds - 1:
                break
    return _After(exam if first.planted else exam._replace(plant_in=None), roll, steady, rounds)


def _sound(sitting: Sitting) -> Sitting:
    if sitting.timed_out:
        raise Skip(_TOO_SLOW)
    if sitting.is_rigged:
        raise Skip("a planted test did not fail")
    return sitting


def _sorted_out(bench: Bench, before: Sitting, changed: Sitting, after: _After) -> Validation:
    """`before` and `changed` are runs of the changed files, without and with the real change."""
    exam, roll, steady = after.exam, after.roll, after.steady
    again = bench.run("", exam.files, exam.left_out)
    own = roll.passing(changed, steady)
    passed = roll.passing(again, steady) | roll.passing(before, own)
    failing = roll.failing(before, own) & roll.failing(again, steady)
    if not failing:
        raise Skip("its tests are flaky")
    passed |= steady & pollution.victims(bench, "", before.results)

    # A test is no part of the change if it only went down with another, or with its file.
    unedited = _unedited(failing - passed, bench.candidate.test_patch)
    if unedited and bench.runner.can_leave_out:
        others = {*exam.left_out, *(failing - passed - unedited)}
        passed |= roll.passing(bench.run("", bench.candidate.test_files, others), unedited)
    failed = failing - passed
    bystanders = failed - again.results.tests.keys() if again.results.errors else set()
    if not bench.runner.can_leave_out:
        bystanders |= unedited
    if bystanders or steady - passed - failed:
        at_checkpoint = roll.passing(bench.untouched(exam.files, exam.left_out), steady)
        passed |= at_checkpoint - (failed - bystanders)

    # Tests of other files may fail at the checkpoint too. No statement asks to mend those.
    if unasked := (steady - passed - failed) & again.results.that(FAILED):
        if not bench.runner.can_leave_out:
            raise Skip("it mends tests that it does not change, which may spoil others")
        passed |= unasked & pollution.victims(bench, "", again.results, exam.left_out)
        exam = exam._replace(left_out=sorted({*exam.left_out, *(unasked - passed)}))
    if not (fail_to_pass := failed - passed):
        raise Skip(_NONE_FAILS)
    if exam.files and not passed:
        raise Skip("its suite cannot be run whole, and no other test would notice a break")
    unscored = roll.known.difference(fail_to_pass, passed, exam.left_out)
    fail_to_pass, passed = roll.thinned(fail_to_pass, again), roll.thinned(passed, again)
    said = before.results
    return Validation(
        fail_to_pass=tuple(sorted(fail_to_pass)),
        pass_to_pass=tuple(sorted(passed)),
        left_out=tuple(exam.left_out),
        unscored=tuple(sorted(unscored)),
        rounds=after.rounds,
        files=tuple(exam.files),
        plant_in=exam.plant_in,
        failures={
            test: shorten(said.tests[test].message, _MESSAGE_CHARACTERS)
            for test in sorted(fail_to_pass & said.tests.keys())
        },
        errors=tuple(shorten(error.message, _MESSAGE_CHARACTERS) for error in said.errors),
    )


def _unedited(tests: set[str], test_patch: str) -> set[str]:
    """Those whose names the commit's changes to tests do not show. None, if that is all of them."""
    found = {test for test in tests if not whole(name_of(test)).search(test_patch)}
    return set() if found == tests else found


def rehearse(
    bench: Bench, validation: Validation, patch: str, workplace: SandboxSpec
) -> Validation:
    """Sends `patch` the way of an agent's work: written in its checkout, taken out, and scored."""
    key = validation.key(bench.candidate)
    # Only in more than one round can a flaky test be told from a broken one.
    for rounds in (1, validation.rounds):
        is_right, work = scorer.rehearsed(key.replace(rounds=rounds), patch, bench.boxes, workplace)
        if is_right:
            return validation
    lost = sorted(set(patches.paths(key.patch)) - set(patches.paths(work.patch)))
    cause = work.problem or (f"an agent cannot hand in {lost[0]}" if lost else "a test fails")
    return Validation(skipped=f"{NOT_AS_AN_AGENTS}: {cause}", is_slow=validation.is_slow)
