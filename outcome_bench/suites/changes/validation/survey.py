"""Chooses the tests that a task runs: all that can pass, however slow the suite is as it stands."""

import posixpath
import time
from collections.abc import Iterator
from typing import NamedTuple

from outcome_bench.environments.protocol import Role
from outcome_bench.environments.reports import FAILED, PASSED
from outcome_bench.suites.changes.scoring.exam import Sitting
from outcome_bench.suites.changes.scoring.judging import kin_of
from outcome_bench.suites.changes.validation import pollution
from outcome_bench.suites.changes.validation.bench import Bench

_FILES_SECONDS, _FILE_SECONDS = 180, 30


class Choice(NamedTuple):
    files: tuple[str, ...]
    """Without any, all are run."""
    left_out: frozenset[str]
    """Tests that fail with the real change. They prove nothing, and may hang or spoil others."""
    last: Sitting
    """The last run that was tried."""


def chosen(bench: Bench, files: tuple[str, ...] = ()) -> Choice:
    """A run that ends too late is tried again without the tests that it has seen fail."""
    fix, left_out = bench.candidate.patch, frozenset[str]()
    while True:
        sitting = bench.run(fix, files, left_out)
        hopeless = _hopeless(bench, sitting, left_out) - left_out
        left_out |= hopeless
        if not (sitting.timed_out and hopeless):
            return Choice(files, left_out, sitting)


def _hopeless(bench: Bench, sitting: Sitting, left_out: frozenset[str]) -> set[str]:
    if not bench.runner.can_leave_out:
        return set()
    results = sitting.results
    passing = results.that(PASSED) | pollution.victims(
        bench, bench.candidate.patch, results, left_out
    )
    # To leave out a test is to leave out its subtests.
    parents = {kin_of(test, bench.runner.cases) for test in passing}
    parents |= {test.rpartition(" > ")[0] for test in passing}
    return results.that(FAILED) - passing - parents


def quick_files(bench: Bench) -> tuple[str, ...]:
    """Of a suite that cannot be run whole: the changed files, and the nearest that end in time."""
    changed = bench.candidate.test_files

    def distance(file: str) -> tuple[int, str]:
        return -max(len(posixpath.commonpath([file, each])) for each in changed), file

    others = (p for p in bench.paths if bench.runner.role(p) is Role.TEST and p not in changed)
    return tuple(sorted([*changed, *_in_time(bench, sorted(others, key=distance))]))


def _in_time(bench: Bench, files: list[str]) -> Iterator[str]:
    tried, spent = set[str](), 0.0
    for file in files:
        if spent > _FILES_SECONDS:
            return
        if file not in tried:  # Go runs a file with the rest of its package.
            started = time.monotonic()
            sitting = bench.run(bench.candidate.patch, [file], seconds=_FILE_SECONDS)
            tried.update(each.file for each in sitting.results.tests.values())
            if not sitting.timed_out:
                spent += time.monotonic() - started
                yield from [file] * bool(sitting.results.that(PASSED))
