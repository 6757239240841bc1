"""Finds the tests that a commit makes pass, by running them before and after it, repeatedly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from outcome_bench.files import scratch
from outcome_bench.history.repository import Repository
from outcome_bench.history.workspace import check_out
from outcome_bench.records import Record
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.suites.changes.candidates import Candidate
from outcome_bench.suites.changes.exam import SECONDS, Exam, Sitting
from outcome_bench.suites.changes.reports import FAILED, MISSING, PASSED
from outcome_bench.text import shorten

VERSION = 1
"""Raise this when validation or a runner changes, so that cached verdicts are not used."""
WHOLE_SUITE_SECONDS = 60
"""Of a suite that takes longer, only the files that the commit changed are run."""
DO_NOT_RUN = "its tests do not run in the environment"

_NONE_FAILS = "no test fails before it and passes after it"
_MESSAGE_CHARACTERS = 2000


class Verdict(Record):
    skipped: str | None = None
    """Why the commit makes no task."""
    log: str = ""
    """Of tests that did not run."""
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    is_slow: bool = False
    """Whether the whole suite ran out of time."""
    plant_in: str | None = None
    failures: dict[str, str] = {}
    """What each fail-to-pass test said before the commit, if it ran."""
    errors: tuple[str, ...] = ()
    """What the files that did not load said."""


@dataclass(frozen=True)
class Bench:
    """Runs a candidate's tests, each time in a new container on its checkpoint."""

    candidate: Candidate
    boxes: Sandboxes
    place: SandboxSpec

    def run(
        self,
        patch: str,
        files: Sequence[str],
        plant_in: str | None = None,
        seconds: float = SECONDS,
    ) -> Sitting:
        exam = Exam(self.candidate.project.runner, self.candidate.test_patch, files, plant_in)
        return exam.sit(patch, self.boxes, self.place, seconds)

    def untouched(self, files: Sequence[str]) -> Sitting:
        """The checkpoint, with its own tests."""
        present = [file for file in files if (self.place.workspace / file).exists()]
        return Exam(self.candidate.project.runner, "", present or files).sit(
            "", self.boxes, self.place
        )


@contextmanager
def bench(repository: Repository, candidate: Candidate, boxes: Sandboxes) -> Iterator[Bench]:
    """Without history, so that a test which is kept passes under either --history."""
    with scratch("checkout") as folder:
        check_out(repository, candidate.checkpoint, folder, full_history=False)
        yield Bench(candidate, boxes, candidate.project.environment.around(Path(folder)))


def validate(bench: Bench, whole_suite_seconds: float = WHOLE_SUITE_SECONDS) -> Verdict:
    """Cheap runs of the changed files come first, since most commits go no further."""
    fix, changed = bench.candidate.patch, tuple(bench.candidate.test_files)
    before = [bench.run("", changed, seconds=SECONDS / 2)]
    if before[0].results.tests and not (before[0].results.that(FAILED) or _broke(before[0])):
        return Verdict(skipped=_NONE_FAILS)
    after = [bench.run(fix, changed, seconds=SECONDS / 2)]
    if after[0].timed_out:
        return Verdict(skipped=f"its tests take over {SECONDS / 2:.0f} seconds")
    if not after[0].results.that(PASSED):
        said = [error.message for error in after[0].results.errors[:1]]
        return Verdict(skipped=DO_NOT_RUN, log="\n".join([*said, after[0].log]))
    if not (mended := _mended(before, after)):
        return Verdict(skipped=_NONE_FAILS)

    files, plant_in = changed, after[0].results.tests[min(mended)].file
    plant_in = plant_in if plant_in in changed else changed[0]
    is_slow = False
    if whole_suite_seconds:
        whole = bench.run(fix, (), plant_in, whole_suite_seconds)
        if not (is_slow := whole.timed_out) and mended <= whole.results.that(PASSED):
            files, after = (), [*after, whole]
    before.append(bench.run("", files))
    after += [bench.run(fix, files, plant_in) for _ in range(3 - len(after))]
    if any(sitting.is_rigged for sitting in after):
        return Verdict(skipped="a planted test did not fail")

    # A file that does not load or build takes tests with it that have nothing to do with the change.
    passed_before = before[-1].results.that(PASSED)
    if _broke(before[-1]):
        own = bench.untouched(files).results.that(PASSED)
        passed_before |= own - before[-1].results.tests.keys()
    if not (fail_to_pass := sorted(_mended(before, after) - passed_before)):
        return Verdict(skipped=_NONE_FAILS if mended <= passed_before else "its tests are flaky")
    varied = {test for sitting in (*before, *after) for test in sitting.results.that(FAILED)}
    steady = passed_before & after[1].results.that(PASSED) & after[2].results.that(PASSED)
    first = before[0].results
    return Verdict(
        fail_to_pass=tuple(fail_to_pass),
        pass_to_pass=tuple(sorted(steady - varied)),
        files=files,
        is_slow=is_slow,
        plant_in=plant_in if after[-1].planted else None,
        failures={
            test: shorten(first.tests[test].message, _MESSAGE_CHARACTERS)
            for test in fail_to_pass
            if test in first.tests
        },
        errors=tuple(shorten(error.message, _MESSAGE_CHARACTERS) for error in first.errors),
    )


def _broke(sitting: Sitting) -> bool:
    return bool(sitting.results.errors) or not sitting.results.tests


def _mended(before: Sequence[Sitting], after: Sequence[Sitting]) -> set[str]:
    """The tests that fail in every sitting before, and pass in every one after."""

    def fails(test: str, sitting: Sitting) -> bool:
        outcome = sitting.results.outcome(test)
        return outcome == FAILED or (outcome == MISSING and _broke(sitting))

    passing = set.intersection(*(sitting.results.that(PASSED) for sitting in after))
    return {test for test in passing if all(fails(test, sitting) for sitting in before)}
