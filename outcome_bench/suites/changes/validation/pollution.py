"""Tells the tests that fail by themselves from those that only follow one which left a mess."""

import re
from collections import defaultdict
from collections.abc import Collection

from outcome_bench.environments.reports import FAILED, PASSED, Result, Results
from outcome_bench.suites.changes.scoring.judging import kin_of
from outcome_bench.suites.changes.validation.bench import Bench

_RUNS, _RUNS_ONCE_FOUND, _SECONDS = 5, 20, 60
_WAITED = re.compile(r"did not end within|timed out|Timeout of \d|Exceeded timeout")


def victims(bench: Bench, patch: str, results: Results, left_out: Collection[str] = ()) -> set[str]:
    """The tests that failed in `results`, and pass when the failing ones before them are left out.

    The first to fail in a run has no excuse. The rest are run without it, and then by halves.
    """
    failed, tests = results.that(FAILED), defaultdict[str, list[Result]](list)
    for each in results.tests.values():  # In the order in which they ran.
        if each.test in failed:
            tests[kin_of(each.test, bench.runner.cases)].append(each)
    suspects = [cases for cases in list(tests.values())[1:] if not _WAITED.search(cases[0].message)]
    batches = [suspects] if suspects and bench.runner.can_leave_out else []
    found: set[str] = set()
    for made in range(_RUNS_ONCE_FOUND):
        if not batches or (made >= _RUNS and not found):
            break
        batch = batches.pop(0)
        tried = {case.test for cases in batch for case in cases}
        files = sorted({case.file for cases in batch for case in cases})
        sitting = bench.run(patch, files, {*left_out, *(failed - tried)}, _SECONDS)
        found |= tried & sitting.results.that(PASSED)
        if sitting.timed_out:
            break
        rest = [cases for cases in batch if any(case.test not in found for case in cases)][1:]
        batches += filter(None, [rest[len(rest) // 2 :], rest[: len(rest) // 2]])
    return found
